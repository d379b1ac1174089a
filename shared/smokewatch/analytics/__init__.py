"""Figures for analysts: roll-ups of the posts, and what is read from them."""

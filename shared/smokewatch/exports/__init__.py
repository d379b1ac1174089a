"""Rows of the store as files."""

"""Finds the items and health conditions that a claim could join."""

from smokewatch.claims.pairs import Mention, Pair, find_pairs

__all__ = ["Mention", "Pair", "find_pairs"]

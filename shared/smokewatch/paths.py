"""Tells a path that is missing from one that is out of reach."""

from pathlib import Path


def mode_of(path: Path) -> int:
    """The mode, or 0 if nothing is there. `Path.exists` and `is_file` would hide other errors."""
    try:
        return path.stat().st_mode
    except FileNotFoundError, NotADirectoryError:
        return 0

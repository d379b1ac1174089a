"""Reads a correction from a row of a file, or from a record of the feedback topic."""

from collections.abc import Mapping

from smokewatch.errors import UserError
from smokewatch.events import Correction
from smokewatch.labels import HEADS, Head
from smokewatch.platforms.base import name_of
from smokewatch.platforms.columns import ColumnChoice, find_columns, normalise
from smokewatch.platforms.plain import text_of

NO_LABEL = f"Give at least one of: {', '.join(HEADS)}."


def correction_of(row: object) -> Correction:
    """Takes a `Correction` event or a flat row. Names and labels may be in any case."""
    if not isinstance(row, Mapping):
        raise UserError("A correction is a JSON object.")
    cells = {normalise(str(name)): cell for name, cell in row.items()}
    if isinstance(nested := cells.get("labels"), Mapping):
        cells |= {normalise(str(name)): cell for name, cell in nested.items()}
    labels = {head: label for head in HEADS if (label := _label(head, cells.get(head)))}
    if not labels:
        raise UserError(NO_LABEL)
    columns = find_columns(tuple(cells), ColumnChoice())
    try:
        text = text_of(cells, columns) if columns.text else None
    except TypeError:
        raise UserError("The text is a list or an object.") from None
    # `export posts` gives both, and only the key is sure to name one post.
    id_ = name_of(cells.get(columns.id or "")) or name_of(cells.get("key"))
    if (key := name_of(cells.get("key"))) and ":" in key:
        id_ = key
    return Correction(text=text or None, id=id_, labels=labels, by=name_of(cells.get("by")))


def _label(head: Head, cell: object) -> str | None:
    """None for a blank, or for a placeholder such as NaN that is not one of the head's labels."""
    label = normalise(str(cell))
    if cell is not None and (label in HEADS[head] or isinstance(cell, bool | dict | list)):
        return label
    return name_of(cell) and label

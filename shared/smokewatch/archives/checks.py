"""Questions about a file as a whole, which no single record can answer."""

from collections.abc import Iterable
from itertools import islice

from smokewatch.archives.chunk import Chunk
from smokewatch.archives.scan import items
from smokewatch.archives.tables import NoHeader, check_choice
from smokewatch.errors import UserError
from smokewatch.platforms.columns import ColumnChoice, find_columns
from smokewatch.platforms.plain import time_of
from smokewatch.platforms.times import shows_day_first
from smokewatch.records import Reject

PASS_ORDER = "Pass --day-first or --month-first."


def check_fields(chunk: Chunk, choice: ColumnChoice) -> None:
    """Refuse JSON whose first objects all lack a text, or a field that the user named."""
    names: dict[str, None] = {}
    for _, value, parse in islice(items(chunk), 200):
        if parse:
            return
        if not isinstance(value, Reject):
            names |= dict.fromkeys(value)
    if names:
        columns = find_columns(tuple(names), choice)
        if not columns.text:
            raise NoHeader(choice)
        check_choice(columns, choice)


def settle_day_first(chunks: Iterable[Chunk], choice: ColumnChoice) -> bool:
    """Whether the day comes first, judged by every date in the column."""
    proof: dict[bool | None, int] = {}
    for chunk in chunks:
        for line, row, parse in items(chunk):
            if not parse and not isinstance(row, Reject):
                written = time_of(row, find_columns(tuple(row), choice))
                proof.setdefault(shows_day_first(written), line)
        if True in proof and False in proof:
            raise UserError(
                f"The date on line {proof[True]} has the day first, but the one on line "
                f"{proof[False]} has the month first. Mend the column. Or, for the dates that "
                f"could be either: {PASS_ORDER}"
            )
    if True not in proof and False not in proof:
        raise UserError(
            "The dates are ambiguous: each could have the day or the month first, "
            f"as in 03/04/2024. {PASS_ORDER}"
        )
    return True in proof

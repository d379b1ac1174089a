"""What a user may say about a file that its content does not."""

from dataclasses import dataclass
from functools import cached_property

from smokewatch.platforms.columns import ColumnChoice


@dataclass(frozen=True)
class ReadOptions:
    text_column: str | None = None
    id_column: str | None = None
    author_column: str | None = None
    time_column: str | None = None
    day_first: bool | None = None  # None: let the column settle it
    encoding: str | None = None
    languages: tuple[str, ...] = ()  # empty: all
    keep_skipped: bool = (
        False  # also yield empty and opted-out posts, for a listing that stores none
    )

    @cached_property
    def columns(self) -> ColumnChoice:
        return ColumnChoice(self.text_column, self.id_column, self.author_column, self.time_column)

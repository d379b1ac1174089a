"""What a run did with each of its sources."""

from collections import Counter
from datetime import date, datetime

from pydantic import BaseModel, Field

from smokewatch.records import Batch, Platform
from smokewatch.store.sources import day_of

SHOWN_REJECTS = 5


class SourceSummary(BaseModel):
    name: str
    read: int = 0
    matched: int = 0
    with_terms: int = 0  # differs from `matched` only when the filter is off
    duplicates: int = 0  # matched, but stored already or given twice
    barred: int = 0  # matched, but deleted or forgotten earlier
    deletions: int = 0
    rejected: int = 0
    first_rejects: list[str] = []
    skipped: Counter[str] = Field(default_factory=Counter)
    undated: int = 0
    first_day: date | None = None
    last_day: date | None = None
    authors_dropped: set[Platform] = set()  # by the platform's policy
    authors_kept: bool = False
    resumed: bool = False
    reread_from: datetime | None = None  # when a pass with other flags than the last one began

    def count(self, batch: Batch) -> None:
        self.read += batch.seen.total() + batch.skipped.total()
        self.skipped += batch.skipped
        self.undated += batch.seen[None]
        if hours := [hour for hour in batch.seen if hour is not None]:
            self.first_day = min(day_of(min(hours)), self.first_day or date.max)
            self.last_day = max(day_of(max(hours)), self.last_day or date.min)

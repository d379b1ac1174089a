"""Arithmetic on days. A file may hold any date, so none of it overflows."""

from datetime import UTC, date, datetime, time
from typing import Literal

# The day under which undated posts are rolled up, since a key cannot be null.
UNDATED = date.min

Step = Literal["day", "week", "month"]


def shift(day: date, days: int) -> date:
    return date.fromordinal(min(max(day.toordinal() + days, 2), date.max.toordinal()))


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def period_of(day: date, step: Step) -> date:
    """The first day of its week or month."""
    if day == UNDATED:
        return day
    if step == "week":
        return shift(day, -day.weekday())
    return shift(day.replace(day=1), 0) if step == "month" else day

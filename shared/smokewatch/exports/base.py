"""What an export is, and what can be asked of one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from types import NoneType, UnionType
from typing import Any, get_args

from smokewatch.analytics.days import Step
from smokewatch.analytics.filters import Filters
from smokewatch.work import Context


@dataclass(frozen=True)
class Export:
    columns: dict[str, type]  # `object` stands for a nested value
    rows: Iterable[Mapping[Any, Any]]


@dataclass(frozen=True)
class Request:
    filters: Filters = field(default_factory=Filters)
    context: Context | None = None  # needed for `sources`
    by: str | None = None
    step: Step = "day"
    query: str = ""
    series: str | None = None
    item: str | None = None
    condition: str | None = None
    relation: str | None = None
    moderator: bool = False


def column_type(annotation: Any) -> type:
    if isinstance(annotation, UnionType):
        (annotation,) = set(get_args(annotation)) - {NoneType}
    return annotation if annotation in (str, int, float, bool, date, datetime) else object

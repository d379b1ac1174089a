"""What a figure is narrowed to, and the conditions that this puts on each kind of table."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from sqlalchemy import ColumnElement, Connection, Select, Table, select

from smokewatch.analytics import text_index
from smokewatch.analytics.days import UNDATED, shift
from smokewatch.analytics.entries import Standing, ids_between
from smokewatch.analytics.query import Every, Query, tagged
from smokewatch.analytics.topics import plain_name, topics
from smokewatch.errors import UserError, describe
from smokewatch.labels import Category, Product, as_label
from smokewatch.store import sources
from smokewatch.store.analytics_schema import daily_versions, entries, post_search

type Conditions = list[ColumnElement[bool]]
PRINTABLE = r"^[^\x00]*$"  # PostgreSQL refuses a query that holds a NUL


class Filters(BaseModel):
    model_config = ConfigDict(frozen=True)

    start: date | None = None
    end: date | None = None  # inclusive
    source: str | None = Field(default=None, pattern=PRINTABLE)
    category: Category | None = None
    product: Product | None = None
    topic: str | None = Field(default=None, pattern=PRINTABLE)
    distinct: bool = False  # count a message once a day, however often it is copied

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in values.items() if value not in ("", None)}
        given |= {name: as_label(given[name]) for name in given.keys() & {"category", "product"}}
        if isinstance(text := given.get("topic"), str):
            given["topic"] = plain_name(text)
        for name in ("start", "end"):
            # Left to itself, pydantic would read a row of digits as a Unix time.
            if isinstance(text := given.get(name), str):
                try:
                    given[name] = date.fromisoformat(text.strip())
                except ValueError:
                    raise ValueError(f"write the {name} date as in 2026-03-31") from None
        return given

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("the start date is after the end date")
        return self

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            reason = describe(error)
            raise UserError(f"Invalid filter: {reason}.") from None

    def check(self, db: Connection) -> None:
        """A mistyped name must not pass for a quiet period."""
        if self.source and self.source not in (known := source_names(db)):
            raise UserError(f"No source has this name. The sources are: {_listed(known)}.")
        if self.topic and self.topic not in (known := [topic.name for topic in topics(db)]):
            raise UserError(f"No topic has this name. The topics are: {_listed(known)}.")

    @property
    def dated(self) -> bool:
        return bool(self.start or self.end)

    @property
    def days(self) -> tuple[date, date]:
        return shift(self.start or UNDATED, 0), self.end or date.max

    @property
    def labels(self) -> list[str]:
        """The series that it asks for."""
        given = {"category": self.category, "product": self.product, "topic": self.topic}
        return [f"{kind}:{name}" for kind, name in given.items() if name]

    @property
    def message_standing(self) -> int:
        """The highest standing that counts as a distinct message."""
        return (Standing.IN_SOURCE if self.source else Standing.MESSAGE).value

    def on(self, table: Table, *, undated: bool = False) -> Conditions:
        """Conditions on whichever of the filters' columns the table has.

        With `undated`, posts without a date pass unless a date was asked for.
        """
        c = table.c
        conditions: Conditions = [
            c[name] == value
            for name in ("source", "category", "product")
            if name in c and (value := getattr(self, name))
        ]
        if "day" in c and (self.dated or not undated):
            conditions.append(c.day.between(*self.days))
        if "topic" in c:
            conditions.append(c.topic == (self.topic or ""))
        if "topics" in c and self.topic:
            conditions.append(c.topics.contains(f" {self.topic} ", autoescape=True))
        if "standing" in c and self.distinct:
            conditions.append(c.standing <= self.message_standing)
        return conditions

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def found(db: Connection, filters: Filters, wanted: Iterable[Query] = ()) -> Select[Any]:
    """The ids of the entries that meet the filters and the queries, by way of the search index."""
    labels = [*filters.labels, *([f"source:{filters.source}"] if filters.source else [])]
    parts = [*wanted, *tagged(*labels)] or tagged(text_index.ANY_POST)
    query = (
        select(post_search.c.rowid)
        .join_from(post_search, entries, entries.c.id == post_search.c.rowid)
        .where(text_index.matching(db, Every(tuple(parts))))
        .where(*Filters(distinct=filters.distinct, source=filters.source).on(entries, undated=True))
    )
    if filters.dated:
        within = post_search.c.rowid.between(*ids_between(*filters.days))
        return query.where(within, entries.c.day.between(*filters.days))
    return query


def source_names(db: Connection) -> list[str]:
    return sorted({*sources.names(db), *db.scalars(select(daily_versions.c.source).distinct())})


def _listed(names: list[str]) -> str:
    return ", ".join(names) or "none"

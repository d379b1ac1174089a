"""Decides which of a day's posts stand for their message and for their author."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from sqlalchemy import Column, Connection, Select, bindparam, case, func, select, tuple_

from smokewatch.analytics.entries import Entry, Standing
from smokewatch.store.analytics_schema import entries
from smokewatch.store.sql import chunks

# The messages of one author's day that count towards a signal: fewer than any signal needs.
AUTHOR_QUOTA = 3


def settle(db: Connection, touched: list[Entry]) -> dict[int, tuple[int, int]]:
    """Decide again around entries that came or went. Returns old and new standings, by id."""
    c = entries.c
    moves: dict[int, tuple[int, int]] = {}
    authors = {(entry.author, entry.day) for entry in touched if entry.author}

    def decide(query: Select[Any], group: Column[Any], keys: Iterable[tuple[Any, date]]) -> None:
        for some in chunks(sorted(keys)):
            days = [day for _, day in some]
            ranked = (
                query.add_columns(c.id, c.standing, c.author, c.day)
                .where(
                    group.in_({value for value, _ in some}),
                    c.day.between(min(days), max(days)),
                    tuple_(group, c.day).in_(some),
                )
                .subquery()
            )
            moved = db.execute(select(ranked).where(ranked.c.due != ranked.c.standing)).all()
            for row in moved:
                moves[row.id] = moves.get(row.id, [row.standing])[0], row.due
                if row.author:
                    authors.add((row.author, row.day))
            if moved:
                db.execute(
                    entries.update()
                    .where(c.id == bindparam("entry"))
                    .values(standing=bindparam("due")),
                    [{"entry": row.id, "due": row.due} for row in moved],
                )

    def place(*within: Column[Any], order: Column[Any]) -> Any:
        return func.row_number().over(partition_by=[*within, c.day], order_by=order)

    # One that newly stands for its message is independent until its author's turn, below.
    stands = case(
        (c.standing <= Standing.MESSAGE.value, c.standing), else_=Standing.INDEPENDENT.value
    )
    by_message = case(
        (place(c.message, order=c.precedence) == 1, stands),
        (place(c.message, c.source, order=c.precedence) == 1, Standing.IN_SOURCE.value),
        else_=Standing.COPY.value,
    )
    decide(select(by_message.label("due")), c.message, {(e.message, e.day) for e in touched})

    # Fingerprints are hashes, so this takes a fair sample of the day and not just its morning.
    by_author = case(
        (place(c.author, order=c.message) <= AUTHOR_QUOTA, Standing.INDEPENDENT.value),
        else_=Standing.MESSAGE.value,
    )
    query = select(by_author.label("due")).where(c.standing <= Standing.MESSAGE.value)
    decide(query, c.author, set(authors))
    return moves

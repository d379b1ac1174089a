"""Leases, so that one replica at a time runs each timed job."""

from datetime import datetime

from sqlalchemy import Connection, select

from smokewatch.store.schema import leases
from smokewatch.store.sql import upsert


def is_free(db: Connection, job: str, holder: str, now: datetime) -> bool:
    other = (leases.c.job == job) & (leases.c.holder != holder) & (leases.c.until > now)
    return db.scalar(select(leases.c.job).where(other)) is None


def take(db: Connection, job: str, holder: str, now: datetime, until: datetime) -> bool:
    if not is_free(db, job, holder, now):
        return False
    upsert(db, leases, [{"job": job, "holder": holder, "until": until}])
    return True


def release(db: Connection, holder: str) -> None:
    db.execute(leases.delete().where(leases.c.holder == holder))

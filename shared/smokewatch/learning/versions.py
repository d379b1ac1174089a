"""The list of versions: whether it is up to date, adding to it, and going back."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from smokewatch.errors import UserError
from smokewatch.labels import Head
from smokewatch.learning import reports
from smokewatch.learning.reports import Version
from smokewatch.store.learning_schema import corrections, model_versions


def in_force(db: Connection) -> Version | None:
    return next(iter(reports.versions(db, 1)), None)


def weights_of(db: Connection, version: Version) -> bytes | None:
    query = select(model_versions.c.weights).where(model_versions.c.number == version.number)
    weights: bytes | None = db.scalar(query)
    return weights


def rebuild_cause(db: Connection, version: Version | None, base: str | None) -> str | None:
    """Why the version in force is not the replay of the learned corrections, if it is not."""
    if version is None:
        return None
    if version.undone:
        return "rollback"
    # Nothing but a purge takes a learned row away without a new version.
    if reports.count(db, "learned") != version.labels:
        return "forgetting"
    return "new_model" if version.labels and base and base != version.base else None


def publish(
    db: Connection,
    number: int,
    base: str,
    cause: str,
    *,
    labels: int,
    added: int,
    points: Mapping[Head, float],
    weights: bytes,
    now: datetime,
) -> None:
    """Earlier weights are erased, since they may hold the words of a post since forgotten."""
    held = model_versions.c.weights.is_not(None)
    db.execute(model_versions.update().where(held).values(weights=None))
    row = {"number": number, "base": base, "at": now, "cause": cause, "undone": False}
    row |= {"labels": labels, "added": added, "weights": weights if labels else None}
    reference = {head: round(gain, 2) for head, gain in points.items()}
    db.execute(model_versions.insert(), row | {"reference": reference})


def roll_back(db: Connection, name: str | None = None) -> int:
    """Set aside what was learned after a version, or else last, and say how many labels that is.

    The learner then replays the rest. Version 0 is the bundled model.
    """
    standing = [version for version in reports.versions(db) if not version.undone]
    number = _number(standing, name)
    if not standing or standing[0].number == number:
        return 0
    later, update = corrections.c.learned_in > number, corrections.update()
    undone = db.execute(
        update.where(later, corrections.c.state == "learned").values(state="rolled_back")
    ).rowcount
    replaced = corrections.c.state == "replaced"
    db.execute(update.where(later, replaced).values(state="rolled_back"))
    restored = replaced & (corrections.c.replaced_in > number) & ~later
    db.execute(update.where(restored).values(state="learned", replaced_in=None))
    db.execute(model_versions.update().where(model_versions.c.number > number).values(undone=True))
    return undone


def _number(standing: Sequence[Version], name: str | None) -> int:
    if name is None:
        for version in standing:
            if version.cause == "corrections":
                return version.number - 1
        raise UserError("Nothing has been learned, so there is nothing to roll back.")
    if name == "0" or any(name == version.base for version in standing):
        return 0
    for version in standing:
        if name in (str(version.number), version.name):
            return version.number
    raise UserError(
        "There is no such version, or it has been rolled back. "
        "`smokewatch models list` shows the versions."
    )

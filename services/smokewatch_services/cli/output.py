"""Where `export` and `report` write."""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, select

from smokewatch.archives.inputs import FileInput
from smokewatch.errors import UserError
from smokewatch.store.schema import sources


def check_ending(path: Path | None, endings: Collection[str]) -> None:
    """Excel cannot open a .xlsx that holds JSON, nor a PDF reader a web page."""
    if path and path.suffix and path.suffix[1:].lower() not in endings:
        known = ", ".join(f".{ending}" for ending in endings)
        raise UserError(f"A {path.suffix} file cannot be written. End its name with: {known}.")


@contextmanager
def writing(db: Connection, path: Path | None) -> Iterator[IO[bytes]]:
    """The file, or standard output."""
    if path is None:
        yield sys.stdout.buffer
        return
    if path.is_file() and path.stat().st_size:
        same = sources.c.fingerprint == FileInput(path).fingerprint
        if db.scalar(select(sources.c.name).where(same)):
            raise UserError(f"{path} is an archive that was read in. Name another file.")
    try:
        file = path.open("wb")
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}.") from None
    with file:
        yield file

"""Writers for JSON Lines, CSV and Parquet."""

import csv
import io
from collections.abc import Callable
from datetime import date, datetime
from typing import IO, Any

import msgspec

from smokewatch.exports.base import Export
from smokewatch.store.sql import chunks

FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
ROW_GROUP = 20_000


def write_jsonl(export: Export, out: IO[bytes]) -> None:
    encoder = msgspec.json.Encoder()
    for rows in chunks(export.rows):
        out.write(encoder.encode_lines([{str(k): v for k, v in row.items()} for row in rows]))


def write_csv(export: Export, out: IO[bytes]) -> None:
    # Without the byte-order mark, Excel reads the file in the system's code page.
    text = io.TextIOWrapper(out, encoding="utf-8-sig", newline="")
    # All text is quoted, so that a semicolon cannot start a cell where Excel splits on those.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(text).writerow(export.columns)
    writer.writerows([_cell(row[name]) for name in export.columns] for row in export.rows)
    text.detach()


def write_parquet(export: Export, out: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {
        int: pa.int64(),
        float: pa.float64(),
        bool: pa.bool_(),
        date: pa.date32(),
        datetime: pa.timestamp("us", tz="UTC"),
    }
    schema = pa.schema({name: types.get(t, pa.string()) for name, t in export.columns.items()})
    with pq.ParquetWriter(out, schema, compression="zstd") as writer:
        for rows in chunks(export.rows, ROW_GROUP):
            columns = {
                name: [_json(row[name]) if kind is object else row[name] for row in rows]
                for name, kind in export.columns.items()
            }
            writer.write_table(pa.table(columns, schema=schema))


def _json(value: object) -> str | None:
    return None if value is None else msgspec.json.encode(value).decode()


def _cell(value: Any) -> object:
    if isinstance(value, str):
        runs = value.lstrip().startswith(FORMULA_STARTS) or value.startswith(("\t", "\r"))
        return f"'{value}" if runs else value
    if isinstance(value, date):
        return msgspec.to_builtins(value)
    return _json(value) if isinstance(value, list | tuple | dict) else value


WRITERS: dict[str, Callable[[Export, IO[bytes]], None]] = {
    "jsonl": write_jsonl,
    "csv": write_csv,
    "parquet": write_parquet,
}

"""Tables in binary files: workbooks and Parquet."""

import zipfile
from collections.abc import Iterator
from itertools import batched, chain, islice
from typing import Any, BinaryIO

from smokewatch.archives.chunk import CHUNK_RECORDS, Chunk
from smokewatch.archives.tables import (
    HEADER_SEARCH_ROWS,
    NoHeader,
    Table,
    check_choice,
    find_header,
    rank,
)
from smokewatch.errors import UserError
from smokewatch.platforms.columns import ColumnChoice, find_columns

MAX_WORKBOOK_BYTES = 2 * 2**30  # unpacked; a sheet is held in memory


def workbook(file: BinaryIO, choice: ColumnChoice, needs_text: bool) -> Iterator[Chunk]:
    """Every visible sheet that has a column of text."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    found = False
    try:
        _check_package(file)
        book = CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            rows: Iterator[list[Any]] = iter(sheet.iter_rows() if sheet.start else ())
            top = list(islice(rows, HEADER_SEARCH_ROWS))
            place = find_header(top, choice, needs_text)
            if place is None:
                continue
            found, table = True, Table(top[place], choice)
            rows, line = chain(top[place + 1 :], rows), place + 2
            for some in batched(rows, CHUNK_RECORDS, strict=False):
                yield from table.chunks(range(line, line + len(some)), some)
                line += len(some)
    except (CalamineError, zipfile.BadZipFile) as error:
        if "limit" in str(error):
            raise UserError(
                "A sheet spans too many cells. Delete stray cells far from the table."
            ) from None
        raise UserError(
            "The workbook is damaged, cut short or locked with a password. Save it again."
        ) from None
    if not found:
        raise NoHeader(choice)


def _check_package(file: BinaryIO) -> None:
    if file.read(2) == b"PK":
        with zipfile.ZipFile(file) as package:
            members = package.infolist()
        if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
            raise UserError("This is a zip file but no workbook. Unpack it, and give its folder.")
        if sum(member.file_size for member in members) > MAX_WORKBOOK_BYTES:
            limit = MAX_WORKBOOK_BYTES // 2**30
            raise UserError(f"The workbook unpacks to more than {limit} GB. Save it as CSV.")
    file.seek(0)


def parquet(file: BinaryIO, choice: ColumnChoice, needs_text: bool) -> Iterator[Chunk]:
    """Lines are row numbers. Posts need few of the columns, and only those are decoded."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        source = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        header = tuple(source.schema_arrow.names)
        if rank(header, choice, needs_text) is None:
            raise NoHeader(choice)
        columns = find_columns(header, choice)
        check_choice(columns, choice)
        wanted = [name for name in header if name in columns.used() or not needs_text]
        line = 1
        for batch in source.iter_batches(CHUNK_RECORDS, columns=wanted, use_threads=False):
            values = {name: _values(batch.column(name)) for name in wanted}
            unread = [None] * batch.num_rows
            rows = list(zip(*(values.get(name, unread) for name in header), strict=True))
            yield from Chunk(rows, range(line, line + len(rows)), header).split()
            line += len(rows)
    except pa.ArrowException, OSError, KeyError:
        raise UserError("The Parquet file is damaged or cut short.") from None


def _values(column: Any) -> list[Any]:
    import pyarrow as pa

    if pa.types.is_timestamp(column.type):  # stored in UTC; Python has no nanoseconds
        column = column.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        return [cell and cell.decode(errors="replace") for cell in column.to_pylist()]
    return list(column.to_pylist())

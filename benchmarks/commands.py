"""Times each feature through each interface, on one post and at two sizes, on Linux.

python -m benchmarks.commands --data DIR
"""

import argparse
import csv
import gzip
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import requests

from benchmarks import texts
from benchmarks.measuring import cpu_of, require
from training.corpus import read_set

SMOKEWATCH = [sys.executable, "-m", "smokewatch_services"]
# A child's peak memory starts from its parent's, so a small process stands between.
METER = """
import resource, subprocess, sys, time
began = time.monotonic()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 977)
"""
PYTHON_API = """
import json, sys, smokewatch
smokewatch.classify(json.loads(line)["text"] for line in open(sys.argv[1], encoding="utf-8"))
"""
START = datetime(2026, 3, 2, tzinfo=UTC)

type Row = dict[str, str]


def rows_of(posts: Iterable[str], number: int) -> list[Row]:
    """Spread over four weeks, whatever their number."""
    step = timedelta(weeks=4) / number
    return [
        {
            "id": str(n),
            "author": f"u{n % texts.AUTHORS}",
            "created_at": (START + n * step).isoformat(timespec="seconds"),
            "text": text,
        }
        for n, text in enumerate(islice(cycle(posts), number))
    ]


def as_tweet(row: Row) -> dict[str, object]:
    return {"data": row | {"author_id": "7", "lang": "en", "edit_history_tweet_ids": [row["id"]]}}


def save(path: Path, rows: list[Row]) -> Path:
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0], *map(dict.values, rows)])
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=20_000)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for cells in [rows[0], *map(dict.values, rows)]:
            sheet.append([re.sub(r"^=|[\0-\x1f]", " ", cell) for cell in cells])
        book.save(path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows), encoding="utf-8")
    else:
        values = map(as_tweet, rows) if path.suffix == ".twarc" else rows
        lines = "".join(json.dumps(value) + "\n" for value in values).encode()
        path.write_bytes(gzip.compress(lines, 1) if path.suffix == ".gz" else lines)
    return path


def meter(*program: object) -> str:
    done = subprocess.run(
        [sys.executable, "-S", "-c", METER, *map(str, program)], capture_output=True, text=True
    )
    require(done.returncode == 0, done.stderr[-500:])
    wall, cpu, megabytes = map(float, done.stdout.split())
    return f"{wall:.2f} s, {cpu:.2f} CPU-s, {megabytes:.0f} MB"


def command(*arguments: object) -> str:
    return meter(*SMOKEWATCH, *arguments)


def show(work: str, sizes: tuple[int, int], measure: Callable[[int], str]) -> None:
    print(
        f"| {work} | {sizes[0]:,} / {sizes[1]:,} | {' | '.join(map(measure, sizes))} |", flush=True
    )


def over_http(folder: Path, posts: Iterator[str]) -> None:
    serve = [*SMOKEWATCH, "serve", "--port", "0", "--data-dir", str(folder / "served")]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stderr or () if "token=" in line)
            address, token = link.strip().split("/?token=")

            def post(path: str, body: object) -> str:
                began, used = time.monotonic(), cpu_of(server.pid)
                headers = {"Authorization": f"Bearer {token}"}
                requests.post(address + path, json=body, headers=headers).raise_for_status()
                return f"{time.monotonic() - began:.2f} s, {cpu_of(server.pid) - used:.2f} CPU-s"

            def classify(size: int) -> str:
                return post("/api/classify", {"texts": list(islice(posts, size))})

            def submit(size: int) -> str:
                return post("/api/posts", {"posts": [{"text": t} for t in islice(posts, size)]})

            classify(20), submit(20)  # the first requests load the model
            show("`POST /api/classify`", (1, 1000), classify)
            show("`POST /api/posts`", (1, 1000), submit)
        finally:
            server.terminate()


def features(data: Path, folder: Path) -> None:
    tobacco, few = texts.tobacco_tweets(data), (400, 4000)

    def tweets(size: int) -> Path:
        return save(folder / f"tweets-{size}.jsonl", rows_of(tobacco, size))

    def long_post(size: int) -> str:
        text = " ".join(tobacco[:5000])[:size]
        return command("classify", save(folder / "long.jsonl", [{"text": text}]))

    def corrections(size: int) -> str:
        labelled = read_set(data, "model/posts")[:size]
        rows = [{name: row[name] for name in ("text", "category", "product")} for row in labelled]
        path = save(folder / "labels.csv", rows)
        return command("feedback", path, "--data-dir", folder / f"taught-{size}")

    def on_store(*arguments: object) -> Callable[[int], str]:
        return lambda size: command(*arguments, "--data-dir", folder / f"store-{size}")

    print(f"`--help`: {command('--help')}. One post: {command('classify', tweets(1))}.\n")
    print("| Work | Sizes | Small | Large |\n|---|---|---|---|")
    show("`classify`, tweets", few, lambda size: command("classify", tweets(size)))
    show("`smokewatch.classify`", few, lambda n: meter(sys.executable, "-c", PYTHON_API, tweets(n)))
    show("One long post, characters", (20_000, 200_000), long_post)
    over_http(folder, iter(tobacco))
    show("`run`, all matching", few, lambda size: on_store("run", tweets(size))(size))
    for form in ("jsonl", "csv", "parquet"):
        show(f"`export posts`, {form}", few, on_store("export", "posts", "--format", form))
    show("`report`", few, on_store("report"))
    show("`forget --author`", few, on_store("forget", "--author", "u7"))
    show("`feedback`", (100, 1000), corrections)


def formats(data: Path, folder: Path) -> None:
    ordinary = texts.ordinary_posts(data)
    for ending in ("jsonl", "jsonl.gz", "json", "twarc", "csv", "parquet", "xlsx"):

        def scan(size: int, ending: str = ending) -> str:
            path = save(folder / f"ordinary-{size}.{ending}", rows_of(ordinary, size))
            return command("run", path, "--data-dir", folder / f"scanned-{size}-{ending}")

        sizes = (5000, 50_000) if ending == "xlsx" else (50_000, 500_000)
        show(f"`run`, none matching, {ending}", sizes, scan)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    with tempfile.TemporaryDirectory() as scratch:
        for part in (features, formats):
            part(parser.parse_args().data, Path(scratch))

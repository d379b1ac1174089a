"""The archive scan, beside the scripts that an analyst would otherwise write.

Ordinary tweets are dressed as each format's records. ripgrep marks the limit: it parses nothing.
"""

import csv
import io
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from compression import zstd
from datetime import UTC, datetime
from functools import partial
from itertools import cycle, groupby, islice
from pathlib import Path
from typing import Any

from benchmarks import texts
from benchmarks.measuring import Line, Options, cpu_seconds, require, versus
from benchmarks.rig import Servers
from smokewatch.archives import ReadOptions, find_archives
from smokewatch.lexicon import Lexicon, load_lexicon
from smokewatch.records import RawPost
from training.corpus import read_set

START = 1_700_000_000
type Filter = Callable[[str], object]


def plain(number: int, text: str) -> dict[str, Any]:
    created = datetime.fromtimestamp(START + number, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"id": str(number), "author": f"u{number % 9973}", "created_at": created, "text": text}


def reddit(number: int, text: str) -> dict[str, Any]:
    """As large as a comment in a recent dump, and edited or removed about as often."""
    unread = {f"moderation_field_{n}": (None, False, 0, [], "text")[n % 5] for n in range(36)}
    return unread | {
        "id": f"k{number:x}",
        "author": f"u{number % 9973}",
        "body": "[removed]" if number % 20 == 7 else text,
        "created_utc": START + number,
        "edited": START + number + 60 if number % 40 == 3 else False,
        "link_id": f"t3_{number * 7919:x}",
        "permalink": f"/r/place{number % 97}/comments/{number * 7919:x}/a_title/k{number:x}/",
        "subreddit": f"place{number % 97}",
    }


FORMATS = {"posts.jsonl": (plain, "text"), "RC.zst": (reddit, "body"), "posts.csv": (plain, "text")}


def write(path: Path, texts: list[str]) -> None:
    records = (FORMATS[path.name][0](number, text) for number, text in enumerate(texts))
    with zstd.open(path, "wb") if path.suffix == ".zst" else path.open("wb") as binary:
        file = io.TextIOWrapper(binary, encoding="utf-8", newline="")
        if path.suffix == ".csv":
            table = csv.DictWriter(file, list(plain(0, "")))
            table.writeheader()
            table.writerows(records)
        else:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        file.flush()


def records(path: Path) -> Iterator[dict[str, Any]]:
    with zstd.open(path) if path.suffix == ".zst" else path.open("rb") as binary:
        file = io.TextIOWrapper(binary, encoding="utf-8", newline="\n")
        yield from csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file)


def factored(terms: list[str]) -> str:
    """One pattern with common beginnings shared. Far faster than listing the terms."""
    groups = groupby(sorted(terms), key=lambda term: term[:1])
    branches = [
        re.escape(first) + (factored([term[1:] for term in group]) if first else "")
        for first, group in groups
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


def script(path: Path, matches: Filter, limit: int) -> set[str]:
    field = FORMATS[path.name][1]
    return {record["id"] for record in islice(records(path), limit) if matches(record[field])}


def scan(path: Path, lexicon: Lexicon) -> list[RawPost]:
    batches = find_archives([str(path)])[0].batches(ReadOptions(languages=("en",)), lexicon)
    return [post for batch in batches for post in batch.records if isinstance(post, RawPost)]


def ripgrep(path: Path, terms: Path) -> None:
    command = ["rg", "-czi", "--no-unicode", "--dfa-size-limit=1G", "-f", str(terms), str(path)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def least(work: Callable[..., object], *arguments: object) -> float:
    return min(cpu_seconds(partial(work, *arguments)) for _ in range(3))


def measure(options: Options, _: Servers) -> Iterator[Line]:
    require(bool(shutil.which("rg")), "ripgrep is not installed")
    tweets = [row["text"] for row in read_set(options.data, "unlabelled/tweets")]
    tweets = list(islice(cycle(tweets), options.size(400_000)))
    lexicon, terms = load_lexicon(), texts.plain_terms()
    listed = re.compile(rf"\b(?:{'|'.join(map(re.escape, terms))})\b", re.IGNORECASE).search
    tuned = re.compile(rf"\b{factored(terms)}\b", re.IGNORECASE).search
    sample = options.size(20_000)
    scripts = {"re, terms listed": (listed, sample // 10), "re, prefixes shared": (tuned, sample)}
    with tempfile.TemporaryDirectory() as folder:
        term_file = Path(folder, "terms.txt")
        ascii_terms = [term for term in terms if term.isascii()]
        term_file.write_text(factored(ascii_terms).replace("\\ ", " "), encoding="utf-8")
        compiling = least(ripgrep, term_file, term_file)  # no other side pays for its start
        for name in FORMATS:
            path = Path(folder, name)
            write(path, tweets)
            found = {post.id for post in scan(path, lexicon) if lexicon.match(post.text)}
            found_early = found & script(path, lambda _: True, sample)
            require(script(path, lexicon.match, sample) == found_early, "the scan lost some posts")
            by_pattern = script(path, tuned, sample)
            # The lexicon also knows where a term means something else.
            require(len(by_pattern & found) >= 0.7 * len(by_pattern), "re found other posts")

            work = f"Scan {name}, posts a CPU-second"
            ours = len(tweets) / least(scan, path, lexicon)
            for label, (matches, posts) in scripts.items():
                yield versus(work, ours, label, posts / least(script, path, matches, posts), 10)
            searching = max(least(ripgrep, path, term_file) - compiling, 0.01)
            yield versus(work, ours, "ripgrep", len(tweets) / searching, 1 / 3)
            both = f"{len(by_pattern)}, of which ours has {len(by_pattern & found)}"
            yield Line(f"- matches in the first {sample:,}", str(len(found_early)), f"re: {both}")

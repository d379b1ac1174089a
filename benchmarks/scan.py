"""Times the archive scan against the scripts that an analyst would otherwise write.

    python benchmarks/scan.py --data ../shared/data

Ordinary tweets are dressed as each format's records. Figures are posts per CPU-second, the best
of several runs. ripgrep, where installed, marks the limit: it parses nothing.
"""

import argparse
import csv
import gzip
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import cycle, groupby, islice
from pathlib import Path
from typing import Any

from smokewatch.archives import ReadOptions, find_archives
from smokewatch.lexicon import Lexicon, load_lexicon
from smokewatch.records import RawPost

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

START = 1_700_000_000
Filter = Callable[[str], object]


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


def rate(posts: int, work: Callable[..., object], *arguments: object) -> float:
    def cpu() -> float:
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    spent = []
    for _ in range(3):
        before = cpu()
        work(*arguments)
        spent.append(cpu() - before)
    return posts / max(min(spent), 0.001)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    options.add_argument("--posts", type=int, default=200_000)
    arguments = options.parse_args()
    with gzip.open(arguments.data / "unlabelled" / "tweets.jsonl.gz") as file:
        texts = list(islice(cycle(json.loads(line)["text"] for line in file), arguments.posts))

    lexicon = load_lexicon()
    # The scripts get only the terms that need no cue, spelled out: they have less to do.
    terms = [keyword.text for keyword in lexicon.keywords() if not keyword.cues]
    pattern = re.compile(rf"\b{factored(terms)}\b", re.IGNORECASE)
    known, word = frozenset(terms), re.compile(r"\w+")
    scripts: dict[str, Filter] = {
        "json + re": re.compile(rf"\b(?:{'|'.join(map(re.escape, terms))})\b", re.I).search,
        "json + tuned re": pattern.search,
        "json + a word set": lambda text: not known.isdisjoint(word.findall(text.lower())),
    }
    print(f"{len(texts):,} posts, {len(terms):,} spellings")
    with tempfile.TemporaryDirectory() as folder:
        term_file = Path(folder, "terms.txt")
        ascii_terms = [term for term in terms if term.isascii()]
        term_file.write_text(factored(ascii_terms).replace("\\ ", " "), encoding="utf-8")
        for name in FORMATS:
            path, sample = Path(folder, name), min(len(texts), 5000)
            write(path, texts)
            found = {post.id for post in scan(path, lexicon) if lexicon.match(post.text)}
            if script(path, lexicon.match, sample) != found & script(path, lambda _: True, sample):
                sys.exit(f"{name}: the scan and the filter found different posts")
            by_pattern = script(path, pattern.search, sample)
            ours = rate(len(texts), scan, path, lexicon)
            print(f"\n{name}: {len(found):,} match", end="; ")
            print(f"the scan finds {len(by_pattern & found)} of re's first {len(by_pattern)}")
            print(f"  {'smokewatch':<18}{ours:>12,.0f}")
            others = {
                label: rate(sample, script, path, matches, sample)
                for label, matches in scripts.items()
            }
            if shutil.which("rg"):
                others["ripgrep"] = rate(len(texts), ripgrep, path, term_file)
            for label, theirs in others.items():
                print(
                    f"  {label:<18}{theirs:>12,.0f}  smokewatch is {ours / theirs:.1f} times this"
                )


if __name__ == "__main__":
    main()

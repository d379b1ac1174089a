"""Composes posts.jsonl.gz from sentences.toml. The result is the same on every run.

python examples/compose.py
"""

import gzip
import json
import random
import re
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

HERE = Path(__file__).parent
SENTENCES = tomllib.loads((HERE / "sentences.toml").read_text(encoding="utf-8"))

START = datetime(2026, 3, 2, tzinfo=UTC)
DAYS = 42
GAP = (15, 16)
WEEKEND = 0.8
# Posts of each kind on a weekday.
USUAL = {
    "ordinary": 220,
    "current": 4,
    "current_vape": 5,
    "current_other": 4,
    "never": 1,
    "former": 2,
    "quitting": 2,
    "news": 6,
    "claims": 6,
    "adverts": 4,
    "other_drug": 3,
    "unrelated": 2,
}
# Posts on top of those, by day.
EVENTS = {
    "spike": {30: 34},
    "shared": {4: 6, 5: 4, 6: 2, 11: 3},
    "copied": {22: 25, 23: 40, 24: 12},
    "emerging": {35: 1, 36: 2, 37: 3, 38: 3, 39: 4, 40: 4, 41: 5},
}
REPEATED = ("ordinary", "shared", "copied")
AUTHORS_OF_A_KIND = 60
JOURNEYS = 24

type Post = tuple[datetime, str, str]

chance = random.Random(7)
used: set[str] = set()


def sentence(kind: str) -> str:
    """A text that no other post has, so that only the planted messages count as copied."""
    for _ in range(10_000):
        text = chance.choice(SENTENCES["posts"][kind])
        text = re.sub(
            r"<(\w+)>", lambda m: chance.choice(SENTENCES["words"][m[1]].split("|")), text
        )
        text = re.sub(r"\{(.*?)\}", lambda m: chance.choice(m[1].split("|")), text)
        if kind in REPEATED or text not in used:
            used.add(text)
            return text
    raise SystemExit(f"Too few sentences of the kind {kind}: add some choices.")


def post(day: int, author: str, kind: str) -> Post:
    return START + timedelta(day, chance.randrange(6 * 3600, 24 * 3600)), author, sentence(kind)


def crowd() -> Iterator[Post]:
    for day in range(DAYS):
        busy = WEEKEND if day % 7 >= 5 else 1
        counts = {kind: chance.gauss(n * busy, 0.6 * n**0.5) for kind, n in USUAL.items()}
        counts |= {kind: days.get(day, 0) for kind, days in EVENTS.items()}
        for index, (kind, count) in enumerate(counts.items()):
            for _ in range(round(count)):
                number = index * 100 + chance.randrange(AUTHORS_OF_A_KIND)
                yield post(day, f"example_{number:04}", kind)


def journeys() -> Iterator[Post]:
    """Smokers who set out to quit. Every third has stopped for a month by the end."""
    for number in range(JOURNEYS):
        author, stops = f"example_quitter_{number:02}", number % 3 == 0
        days = sorted(chance.sample(range(7 if stops else DAYS), 3))
        for day, kind in zip(days, ("current", "quitting", "quitting"), strict=True):
            yield post(day, author, kind)
        for day in chance.sample(range(days[1] + 32, DAYS), 2) if stops else ():
            yield post(day, author, "stopped")


def stories() -> Iterator[Post]:
    for author, posts in SENTENCES["stories"].items():
        for day, hour, text in posts:
            yield START + timedelta(days=day, hours=hour), author, text


def lines() -> Iterator[str]:
    posts = sorted([*crowd(), *journeys(), *stories()])
    collected = (post for post in posts if (post[0] - START).days not in GAP)
    for number, (time, author, text) in enumerate(collected, 1):
        row = {"id": str(number), "author": author, "created_at": f"{time:%Y-%m-%dT%H:%M:%SZ}"}
        yield json.dumps(row | {"text": text}) + "\n"


if __name__ == "__main__":
    (HERE / "posts.jsonl.gz").write_bytes(gzip.compress("".join(lines()).encode(), mtime=0))

"""Fills a store with invented posts, to time the dashboard on.

    python benchmarks/large_store.py DIR [--posts 1000000]

With SMOKEWATCH_DATABASE_URL and SMOKEWATCH_SECRET_KEY set, it fills PostgreSQL instead. The posts
go in as bulk rows, with no model. The roll-ups are then built by the signals worker's own code.
"""

import argparse
import random
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from itertools import accumulate, product
from pathlib import Path
from typing import Any

from sqlalchemy import func, select

from smokewatch.analytics.rollup import roll_up
from smokewatch.analytics.upkeep import Findings
from smokewatch.labels import ABOUT_TOBACCO, CATEGORIES, HEADS, PRODUCTS, RELATIONS, STATUSES
from smokewatch.settings.root import load_settings
from smokewatch.store import schema
from smokewatch.store.sql import chunks
from smokewatch.work import Context

START = datetime(2026, 1, 1, tzinfo=UTC)
DAYS = 365
GAP = range(200, 203)  # of the first source
SPIKE = 340
SOURCES = {"bluesky": 60, "x": 35, "discourse": 5}

COMMON = "i the to and a my smoking of is it vape you in for quit that so was cigarette not"
TOPICAL = "school mint juul zyn teens marlboro disposable flavor pouch cough"
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
RARE = ["".join(parts) for parts in product(SYLLABLES, repeat=3)][::5]
WORDS = COMMON.split() + RARE[:20] + TOPICAL.split() + RARE[20:]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def invent(total: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(0)

    def pick(choices: Any, weights: Any) -> Any:
        return chance.choices(choices, weights)[0]

    def message() -> dict[str, Any]:
        text = " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=chance.randint(8, 32)))
        category = pick(CATEGORIES, [35, 30, 12, 10, 13])
        about = category in ABOUT_TOBACCO
        item, condition = (f"{kind} {int(30 ** chance.random())}" for kind in ("item", "illness"))
        claim = {"item": item, "condition": condition, "relation": chance.choice(RELATIONS)}
        claim |= {"item_group": item, "condition_group": condition}
        return {
            "text": text,
            "fingerprint": blake2b(text.encode(), digest_size=8).hexdigest(),
            "category": category,
            "product": pick(PRODUCTS[:7], [30, 30, 4, 4, 8, 3, 21]) if about else "none",
            "status": pick(STATUSES, [25, 12, 6, 2, 55]) if category == "personal" else "unknown",
            "claims": [claim] if about and chance.random() < 0.05 else [],
        }

    popular = [message() for _ in range(max(total // 50, 1))]
    for number in range(total):
        at = START + timedelta(days=DAYS * number / total)
        day, source = (at - START).days, pick(list(SOURCES), SOURCES.values())
        if source == "bluesky" and day in GAP:
            source = "x"
        repost = chance.random() < 0.25
        post = popular[int(len(popular) ** chance.random()) - 1] if repost else message()
        if day == SPIKE and not repost and chance.random() < 0.1:
            post |= {"category": "personal", "product": "hookah", "text": post["text"] + " zorbix"}
        author = f"{int(total / 3 * chance.random() ** 2):032x}" if source != "x" else None
        yield post | {
            **dict.fromkeys(["relapse", "corrected"], False),
            "key": f"{source}:{number}",
            "id": str(number),
            "revision": 0,
            "source": source,
            "platform": source,
            "author": author,
            "created_at": at,
            "day": at.date(),
            "received_at": at,
            "repost": repost,
            "live": True,
            "private": source == "discourse",
            "severity": "green",
            "confidence": dict.fromkeys(HEADS, 0.9),
            "matched_terms": ["vape"],
            "model_version": "invented",
            "lexicon_version": "first" if day < 250 else "second",
        }


def fill(context: Context, total: int) -> None:
    authors: dict[str, dict[str, Any]] = {}
    for rows in chunks(invent(total), 10_000):
        moves = []
        for row in (row for row in rows if row["author"]):
            new = {"author": row["author"], "status": "unknown", "posts": 0, "edition": ""}
            author = authors.setdefault(row["author"], new)
            author.update(posts=author["posts"] + 1, last_post_at=row["created_at"])
            if row["status"] not in ("unknown", author["status"]):
                if author["status"] != "unknown":
                    move = {"before": author["status"], "after": row["status"], "day": row["day"]}
                    moves.append(move | {"post_key": row["key"], "author": row["author"]})
                author["status"] = row["status"]
        with context.store.write() as db:
            db.execute(schema.posts.insert(), rows)
            if moves:
                db.execute(schema.moves.insert(), moves)

    first = int(START.timestamp()) // 3600
    spans = [("bluesky", 0, GAP.start), ("bluesky", GAP.stop, DAYS)]
    spans += [("x", 0, DAYS), ("discourse", 0, DAYS)]
    with context.store.write() as db:
        for some in chunks(authors.values(), 10_000):
            db.execute(schema.authors.insert(), some)
        for name in SOURCES:
            db.execute(
                schema.sources.insert().values(name=name, live=True, prefiltered=name == "x")
            )
        for name, start, end in spans:
            times = {"start": START + timedelta(start), "end": START + timedelta(end)}
            db.execute(schema.coverage.insert().values(source=name, **times))
            each = {"source": name, "posts": 100_000 if name == "bluesky" else 50, "running": 0}
            hours = range(first + start * 24, first + end * 24)
            db.execute(schema.seen.insert(), [each | {"hour": hour} for hour in hours])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--posts", type=int, default=1_000_000)
    arguments = parser.parse_args()
    context = Context(load_settings(data_dir=arguments.data_dir))
    context.store.migrate()
    with context.store.read() as db:
        if db.scalar(select(func.count()).select_from(schema.posts)):
            parser.error("that store already holds posts")
    for name, step in {
        "posts": lambda: fill(context, arguments.posts),
        "roll-ups": lambda: roll_up(context.store, context.stopping),
        "signals and terms": Findings(context).update,
    }.items():
        started = time.process_time()
        step()
        print(f"{name}: {time.process_time() - started:.1f} CPU-seconds", flush=True)


if __name__ == "__main__":
    main()

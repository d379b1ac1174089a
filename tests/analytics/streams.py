"""Invented streams of posts, and ways to look at what became of them."""

from collections import Counter
from datetime import timedelta
from itertools import count

from smokewatch.analytics.filters import Filters
from smokewatch.events import Deletion
from smokewatch.store import outbox, sources
from tests.support import START, classified

_numbers = count()


def day(number):
    return START.date() + timedelta(number)


def posts(number, how_many, text="vape", **fields):
    """Posts on one day, each with a text of its own."""
    names = [next(_numbers) for _ in range(how_many)]
    return [classified(n, number * 24 + 12, **{"text": f"{text} {n}"} | fields) for n in names]


def steady(days, each=3, **fields):
    return [post for number in days for post in posts(number, each, **fields)]


def claim(item="vaping", relation="CAUSE", condition="cough"):
    groups = {"item_group": item, "condition_group": condition}
    return {"item": item, "condition": condition, "relation": relation} | groups


def deleted(post):
    return Deletion(scope="post", target=post.key, at=START)


def saw(context, totals, source="test", live=False):
    """Give a source a denominator: all posts seen, by day."""
    first = int(START.timestamp()) // 3600
    with context.store.write() as db:
        if live:
            sources.register_live(db, source, prefiltered=False)
        else:
            sources.begin_pass(db, source, None, source)
        hours = Counter({first + number * 24: total for number, total in totals.items()})
        sources.save(db, source, sources.Checkpoint(seen=hours))


def read(context, figure, *arguments, **filters):
    with context.store.read() as db:
        return figure(db, Filters(**filters), *arguments)


def announced(context):
    sent = []
    outbox.relay(context.store, sent.extend)
    return [event for _, event in sent]

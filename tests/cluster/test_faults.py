import os
import random
from datetime import timedelta

import pytest
import redis
from sqlalchemy import select

from smokewatch.events import Topic
from smokewatch.settings.root import Settings
from smokewatch.store.schema import changed_days, seen
from smokewatch.store.sql import chunks
from smokewatch.work import Context
from tests.cluster.harness import CRISIS, PIPELINE, down
from tests.servers.base import wait_for
from tests.support import SECRET_KEY, START, json_lines, smokewatch, write_posts

pytestmark = [pytest.mark.faults, pytest.mark.timeout(900)]

EXPORTS = ("posts", "authors", "alerts", "counts")
VARYING = {"source", "live", "raised_at"}
STORIES = [
    "I quit smoking a year ago and have not had a cigarette since.",
    "I relapsed last night and smoked a whole pack of cigarettes.",
    "I feel so hopeless and alone, crying all day, and all I do is vape.",
    "Day three without my vape and I am so anxious and depressed.",
    "New study on nicotine pouches is out.",
]


def stream(number):
    """Posts by a few authors, a fifth of them matching, some late, repeated or undated."""
    chance, rows = random.Random(3), []
    for n in range(number):
        text = chance.choice(STORIES) if chance.random() < 0.2 else f"Lunch number {n}"
        at = START + timedelta(minutes=5 * n - chance.choice([0] * 9 + [3000]))
        row = {"id": str(n), "text": CRISIS if n % 97 == 0 else text}
        row["author"] = f"author{chance.randrange(30)}"
        row["created_at"] = None if n % 50 == 49 else at.isoformat()
        rows += [row] * (2 if n % 41 == 0 else 1)
    return rows


def outcome(context, export):
    """All that must not depend on how the posts travelled."""

    def rows(what):
        anywhere = ({k: v for k, v in row.items() if k not in VARYING} for row in export(what))
        return sorted(anywhere, key=repr)

    with context.store.read() as db:
        totals = dict(db.execute(select(seen.c.hour, seen.c.posts)).all())
    return {what: rows(what) for what in EXPORTS} | {"seen": totals}


def embedded_outcome(rows, folder):
    environment = os.environ | {"SMOKEWATCH_SECRET_KEY": SECRET_KEY}
    smokewatch("run", write_posts(folder / "posts.jsonl", rows), env=environment)
    return outcome(
        Context(Settings(secret_key=SECRET_KEY)),
        lambda what: json_lines(smokewatch("export", what, env=environment).stdout),
    )


def test_crashes_and_restarts_change_no_result(cluster, kafka, postgres, redis_server, tmp_path):
    rows = stream(4000)
    expected = embedded_outcome(rows, tmp_path)
    assert {alert["kind"] for alert in expected["alerts"]} >= {"severity", "escalation", "relapse"}
    parts = list(chunks(rows, 500))

    def feed():
        cluster.write(Topic.INPUT, parts.pop(0))

    # Each worker dies in the middle of a batch, and is replaced.
    feed()
    points = ["commit", "publish", "commit", "publish", "cache"]
    doomed = [cluster.start(name, point) for name, point in zip(PIPELINE, points, strict=True)]
    workers = {}
    for name, process in zip(PIPELINE, doomed, strict=True):
        process.wait_until_killed()
        # This one dies too: after a history is written, and before its alert is published.
        workers[name] = cluster.start(name, "alert" if name == "record" else None)
    feed()
    workers["record"].wait_until_killed()
    workers["record"] = cluster.start("record")

    replicas = {name: cluster.start(name) for name in ("ingest", "record", "history")}
    workers["signals"] = cluster.start("signals")
    for replica in replicas.values():
        replica.ready()
    feed()
    with down(redis_server):
        feed()
        cluster.drain("ingest", "filter", "classify", "record")
    with down(postgres):
        feed()
        cluster.drain("ingest", "filter", "classify")
        replicas["record"].kill()
    feed()
    with down(kafka):
        wait_for(lambda: workers["filter"].status("/readyz") == 503, "the outage to be noticed")
        assert workers["filter"].status("/healthz") == 200
        replicas["history"].terminate()
    feed()
    replicas["ingest"].kill()
    while parts:
        feed()
    cluster.settle()
    wait_for(lambda: not cluster.count(changed_days), "the roll-ups")
    cluster.settle()

    found = outcome(cluster.context, cluster.export)
    for what in expected:
        assert found[what] == expected[what], what
    latest = {alert["id"]: alert for alert in cluster.read(Topic.ALERTS)}
    standing = {id_ for id_, alert in latest.items() if not alert["withdrawn"]}
    assert standing == {alert["id"] for alert in expected["alerts"]}
    counts = [event for event in cluster.read(Topic.METRICS) if event["type"] == "count"]
    last = {(c["day"], c["category"], c["product"]): c["posts"] for c in counts}
    assert sum(last.values()) == len(expected["posts"])
    assert cluster.read(Topic.DEAD_LETTERS) == []
    with redis.Redis.from_url(redis_server.url) as cache:
        assert all(cache.ttl(key) > 0 for key in cache.scan_iter())
        assert cache.dbsize()
    for worker in workers.values():
        worker.ready().terminate()


def test_a_crisis_alert_needs_neither_redis_nor_postgresql(cluster, postgres, redis_server):
    with down(postgres), down(redis_server):
        workers = {name: cluster.start(name) for name in PIPELINE}
        cluster.write(Topic.INPUT, [{"id": "crisis", "text": CRISIS, "author": "ann"}])
        alert, *_ = wait_for(lambda: cluster.read(Topic.ALERTS), "the alert")
        assert (alert["kind"], alert["post_id"]) == ("severity", "crisis")
        for name in ("ingest", "filter", "classify"):
            workers[name].ready()

        record = workers["record"]
        wait_for(lambda: record.metric("smokewatch_outage_retries_total", task="record"))
        cluster.write(Topic.INPUT, [{"text": f"vape {n}"} for n in range(9)])
        wait_for(lambda: record.metric("smokewatch_consumer_lag") >= 10, "the lag to grow")
        assert (record.status("/healthz"), record.status("/readyz")) == (200, 503)
        record.terminate()  # with its batch unfinished, and so uncommitted
    cluster.start("record")
    cluster.settle()
    assert len(cluster.export("posts")) == 10
    assert cluster.read(Topic.DEAD_LETTERS) == []


def test_sigterm_finishes_the_batch_and_commits_it(cluster):
    fields = {"type": "post", "source": "test", "platform": "plain", "received_at": str(START)}
    posts = [fields | {"key": str(n), "id": str(n), "text": f"vape {n}"} for n in range(1500)]
    cluster.write(Topic.MATCHED, posts)
    worker = cluster.start("classify", SMOKEWATCH_KAFKA__SESSION_SECONDS="30")
    wait_for(lambda: worker.metric("smokewatch_labels_total"))
    worker.terminate()
    with cluster.admin() as admin:
        assert len(cluster.read(Topic.CLASSIFIED)) == len(posts) - cluster.lag(admin, "classify")
        group = cluster.prefix + "classify"
        assert admin.describe_groups([group])[group]["members"] == []

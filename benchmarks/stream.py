"""Throughput on Kafka: beside a Quix Streams app, and with two classify workers."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import islice
from typing import Any

from kafka import KafkaProducer

from benchmarks import peers, texts
from benchmarks.classify import agreement
from benchmarks.measuring import Line, Options, cpu_of, require, versus
from benchmarks.rig import Servers, await_records, start
from smokewatch.admission import Source, admit
from smokewatch.bus.clients import open_client
from smokewatch.events import Topic, addressed
from smokewatch.records import RawPost
from smokewatch.store.schema import posts
from smokewatch.store.sql import chunks
from smokewatch.work import utc_now
from tests.cluster.harness import Cluster, Process
from tests.servers.base import wait_for

STAGES = ("filter", "classify", "record", "history")
SOURCE = Source("firehose", live=True)
BATCH = 1000
WARM_UP = 10_000  # posts
type Rows = list[dict[str, str]]


def _publish(cluster: Cluster, topic: Topic, rows: Rows) -> None:
    """As a live source does, so that posts.raw holds packs."""
    for some in chunks(rows, BATCH):
        now = utc_now()
        records = [
            RawPost(f"row:{r['id']}", r["id"], "plain", r["text"], r["author"], now) for r in some
        ]
        cluster.publisher.send(addressed(topic, admit(records, SOURCE, cluster.context)))


def _spent(
    processes: Mapping[str, Any], send: Callable[[Rows], None], rows: Rows
) -> dict[str, float]:
    """The CPU-seconds of each worker or server, after the first posts have warmed them up."""
    send(rows[:WARM_UP])
    before = {name: cpu_of(each.process.pid) for name, each in processes.items()}
    send(rows[WARM_UP:])
    return {name: cpu_of(each.process.pid) - before[name] for name, each in processes.items()}


def _categories(cluster: Cluster) -> dict[str, str]:
    return {post["id"]: post["category"] for post in cluster.read(Topic.CLASSIFIED)}


def _ours(servers: Servers, rows: Rows) -> tuple[dict[str, float], dict[str, str]]:
    with servers.cluster() as cluster:
        workers = dict(zip(STAGES, start(cluster, STAGES), strict=True))

        def send(some: Rows) -> None:
            _publish(cluster, Topic.RAW, some)
            cluster.settle()

        spent, categories = _spent(workers | servers.running, send, rows), _categories(cluster)
        require(cluster.count(posts) == len(categories), "some posts were not stored")
        return spent, categories


def _quix(servers: Servers, rows: Rows) -> tuple[dict[str, float], dict[str, str]]:
    python, model = peers.python_of("quix"), peers.fp32_model()
    with servers.cluster() as cluster:
        terms = cluster.folder / "terms.json"
        terms.write_text(json.dumps(texts.plain_terms()), "utf-8")
        group = f"{cluster.prefix}ingest"  # the one that the cluster expects on posts.input
        places = [servers.running["Kafka"].address, servers.running["Redis"].url]
        command = [python, peers.HERE / "quix_app.py", *places, cluster.prefix, group, model, terms]
        app = Process(command, cluster.environment, cluster.folder / "quix.log")
        cluster.callback(lambda: print(app.output))
        cluster.callback(app.kill)
        options = {"compression_type": "zstd", "batch_size": 2**18, "linger_ms": 20}
        producer = cluster.enter_context(
            closing(open_client(KafkaProducer, cluster.settings, metrics_enabled=False, **options))
        )

        def send(some: Rows) -> None:
            topic, now = cluster.prefix + Topic.INPUT, {"created_at": utc_now().isoformat()}
            for row in some:
                producer.send(topic, json.dumps(row | now).encode(), row["author"].encode())
            producer.flush()
            cluster.drain("ingest")

        return _spent({"app": app} | servers.running, send, rows), _categories(cluster)


def _shares(spent: Mapping[str, float], names: Iterable[str], number: int) -> str:
    return ", ".join(f"{name} {1e6 * spent[name] / number:.1f}" for name in names)


def measure(options: Options, servers: Servers) -> Iterator[Line]:
    number = options.size(5000) * texts.ONE_IN
    rows = list(islice(texts.firehose(options.data), WARM_UP + number))
    (ours, categories), (theirs, their_categories) = _ours(servers, rows), _quix(servers, rows)

    matches = [row["id"] for row in rows[texts.ONE_IN - 1 :: texts.ONE_IN]]
    require(set(matches) == categories.keys() == their_categories.keys(), "other posts matched")
    agreed = agreement(*([side[id] for id in matches] for side in (categories, their_categories)))
    rate = number / sum(ours[name] for name in STAGES)
    work = f"posts.raw to alerts, posts a CPU-second ({len(matches):,} matches; {agreed})"
    yield versus(work, rate, "Quix Streams", number / theirs["app"], 2)
    yield Line(
        "- workers, µs a post", _shares(ours, STAGES, number), _shares(theirs, ["app"], number)
    )
    yield Line(
        "- servers, µs a post", *(_shares(s, servers.running, number) for s in (ours, theirs))
    )


def _classify_rate(servers: Servers, workers: int, rows: Rows, warm_up: int) -> float:
    with servers.cluster() as cluster, cluster.admin() as admin:
        start(cluster, ["classify"] * workers)
        group = f"{cluster.prefix}classify"

        def shared_out() -> bool:
            state = admin.describe_groups([group])[group]
            return state["group_state"] == "Stable" and len(state["members"]) == workers

        wait_for(shared_out, "the workers to share the partitions")
        _publish(cluster, Topic.MATCHED, rows[:warm_up])
        await_records(cluster, Topic.CLASSIFIED, warm_up)
        began = time.monotonic()
        _publish(cluster, Topic.MATCHED, rows[warm_up:])
        seconds = await_records(cluster, Topic.CLASSIFIED, len(rows)) - began
        require(len(_categories(cluster)) == len(rows), "some posts were not classified")
        return (len(rows) - warm_up) / seconds


def two_workers(options: Options, servers: Servers) -> Iterator[Line]:
    warm_up = 100
    tweets = texts.tobacco_tweets(options.data)[: warm_up + options.size(8000)]
    rows = [{"id": str(n), "author": f"u{n}", "text": text} for n, text in enumerate(tweets)]
    one, two = (_classify_rate(servers, workers, rows, warm_up) for workers in (1, 2))
    yield versus("Tweets a second, two classify workers", two, "one", one, 1.7)

"""Every worker at once, under a steady 1,000 posts a second: the delay of alerts, and memory."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from statistics import median, quantiles

from kafka import KafkaConsumer, KafkaProducer

from benchmarks import texts
from benchmarks.measuring import Line, Options, cpu_of, megabytes_of, met, require
from benchmarks.rig import Servers, start
from smokewatch.bus.clients import open_client
from smokewatch.bus.lag import partitions_of
from smokewatch.events import Topic
from smokewatch.models import Classifier
from smokewatch.store.schema import posts
from smokewatch.work import utc_now
from smokewatch_services.cli.commands.worker import NAMES
from tests.cluster.harness import CRISIS, Cluster, Process
from tests.servers.base import wait_for

RATE = 1000
TICKS = 100  # a second
WARM_UP = 5  # seconds
CRISES = 5  # a second, on top of the mix
type Row = dict[str, str]


def feed(cluster: Cluster, seconds: int, rows_for: Callable[[int, float], list[Row]]) -> int:
    """Write to posts.input as another system would, a record a post.

    Returns the ticks that were sent: on an overloaded machine, time runs out first.
    """
    topic = cluster.prefix + Topic.INPUT
    options = {"linger_ms": 2, "metrics_enabled": False}
    with closing(open_client(KafkaProducer, cluster.settings, **options)) as producer:
        producer.partitions_for(topic)
        began, tick = time.monotonic(), 0
        while tick < seconds * TICKS and time.monotonic() < began + seconds + 1:
            due = began + tick / TICKS
            time.sleep(max(0, due - time.monotonic()))
            now = {"created_at": utc_now().isoformat()}
            for row in rows_for(tick, due):
                producer.send(topic, json.dumps(row | now).encode(), row["id"].encode())
            tick += 1
        producer.flush()
        return tick


def _tick_of(firehose: Iterator[Row]) -> list[Row]:
    return list(islice(firehose, RATE // TICKS))


def _check_stored(cluster: Cluster, ticks: int, crises: int = 0) -> None:
    cluster.settle()
    stored, expected = cluster.count(posts), ticks * RATE // TICKS // texts.ONE_IN + crises
    require(stored == expected, f"{stored} posts were stored, not {expected}")


def _peaks(workers: dict[str, Process]) -> Iterator[tuple[str, float, int]]:
    for name, worker in workers.items():
        yield name, megabytes_of(worker.process.pid, "VmHWM"), 400 if name == "classify" else 250


def _crises(options: Options, number: int) -> list[str]:
    """Real tweets, each with a disclosure added, that the model calls a crisis."""
    classifier = Classifier(threads=1)
    candidates = (f"{tweet} {CRISIS}" for tweet in reversed(texts.tobacco_tweets(options.data)))
    crises = (t for t in candidates if classifier.classify([t])[0].severity == "crisis")
    return list(islice(crises, number))


def _listen(cluster: Cluster, heard: dict[str, float], done: threading.Event) -> None:
    with cluster.admin() as admin:
        partitions = partitions_of(admin, [cluster.prefix + Topic.ALERTS])
    with open_client(KafkaConsumer, cluster.settings, auto_offset_reset="earliest") as consumer:
        consumer.assign(partitions)
        while not done.is_set():
            for records in consumer.poll(200).values():
                for alert in (json.loads(record.value) for record in records):
                    if alert["severity"] == "crisis":
                        heard.setdefault(alert["post_id"], time.monotonic())


def latency(options: Options, servers: Servers) -> Iterator[Line]:
    seconds = options.size(60)
    crises = _crises(options, seconds * CRISES)
    firehose = texts.firehose(options.data)
    sent: dict[str, float] = {}
    heard: dict[str, float] = {}
    done = threading.Event()

    def with_crises(tick: int, due: float) -> list[Row]:
        number, rest = divmod(tick, TICKS // CRISES)
        if rest:
            return _tick_of(firehose)
        sent[f"crisis{number}"] = due
        return [*_tick_of(firehose), {"id": f"crisis{number}", "text": crises[number]}]

    with servers.cluster() as cluster:
        workers = dict(zip(NAMES, start(cluster, NAMES), strict=True))
        threading.Thread(target=_listen, args=(cluster, heard, done), daemon=True).start()
        warm_up = feed(cluster, WARM_UP, lambda *_: _tick_of(firehose))
        cluster.settle()
        before = {name: cpu_of(worker.process.pid) for name, worker in workers.items()}
        ticks = feed(cluster, seconds, with_crises)
        require(ticks == seconds * TICKS, "the posts could not be sent in time")
        cpu = {name: cpu_of(worker.process.pid) - before[name] for name, worker in workers.items()}
        wait_for(lambda: heard.keys() >= sent.keys(), "every crisis alert")
        done.set()
        _check_stored(cluster, warm_up + ticks, len(sent))

        delays = [1000 * (heard[id] - at) for id, at in sent.items()]
        p99 = quantiles(delays, n=100, method="inclusive")[-1]
        yield Line(
            f"posts.input to crisis alert, {len(delays)} alerts, ms",
            f"median {median(delays):.0f}, p99 {p99:.0f}, most {max(delays):.0f}",
            goal=f"p99 under 500: {met(p99 < 500)}",
        )
        for name, peak, limit in _peaks(workers):
            yield Line(
                f"- {name}",
                f"{cpu[name] / seconds:.1%} of a core, peak {peak:.0f} MB",
                goal=f"under {limit} MB: {met(peak < limit)}",
            )


def soak(options: Options, servers: Servers) -> Iterator[Line]:
    """Flat means that the last quarter adds under 2%: the encoder's cache fills before it."""
    quarter = options.size(300)
    firehose = texts.firehose(options.data)
    with servers.cluster() as cluster:
        workers = dict(zip(NAMES, start(cluster, NAMES), strict=True))
        samples: dict[str, list[float]] = {name: [] for name in workers}
        ticks = 0
        for _ in range(4):
            ticks += feed(cluster, quarter, lambda *_: _tick_of(firehose))
            for name, worker in workers.items():
                samples[name].append(megabytes_of(worker.process.pid))
        _check_stored(cluster, ticks)
        yield Line(f"Soak: posts in {4 * quarter} s", f"{ticks * RATE // TICKS:,}")
        for name, peak, limit in _peaks(workers):
            sizes = samples[name]
            yield Line(
                f"Soak: {name}, MB every {quarter} s",
                f"{', '.join(f'{size:.0f}' for size in sizes)}; peak {peak:.0f}",
                goal=f"under {limit}: {met(peak < limit)}; flat: {met(sizes[3] < 1.02 * sizes[2])}",
            )

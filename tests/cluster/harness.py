"""Runs workers as real processes against real servers."""

import json
import os
import secrets
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, build_opener

from kafka import KafkaAdminClient, KafkaConsumer
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select

from smokewatch.bus.clients import open_client, outages
from smokewatch.bus.lag import partitions_of, unread
from smokewatch.bus.publisher import Publisher
from smokewatch.bus.topics import ensure_topics
from smokewatch.bus.wire import Outgoing
from smokewatch.errors import Unavailable
from smokewatch.events import Topic
from smokewatch.settings.root import Settings
from smokewatch.store.schema import authors, outbox
from smokewatch.work import Context
from tests.servers.base import free_port, wait_for
from tests.support import SECRET_KEY, SMOKEWATCH, json_lines, smokewatch

CRISIS = "I am going to kill myself tonight. This is my last cigarette. Goodbye."
READS = {
    "ingest": Topic.INPUT,
    "totals": Topic.SEEN,
    "filter": Topic.RAW,
    "classify": Topic.MATCHED,
    "record": Topic.CLASSIFIED,
    "history": Topic.RECORDED,
}
PIPELINE = ("ingest", "filter", "classify", "record", "history")


def get(port, path):
    """The status and the body, or no status if nothing listens."""
    try:
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}") as answer:
            return answer.status, answer.read().decode()
    except HTTPError as answer:
        with answer:
            return answer.code, answer.read().decode()
    except URLError, ConnectionError:
        return None, ""


@contextmanager
def down(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


class Process:
    def __init__(self, command, environment, log):
        self.port, self.log = free_port(), log
        environment = environment | {"SMOKEWATCH_MONITORING__PORT": str(self.port)}
        with log.open("wb") as out:
            self.process = subprocess.Popen(command, env=environment, stdout=out, stderr=out)

    @property
    def output(self):
        return self.log.read_text("utf-8")

    def status(self, path):
        assert self.process.poll() is None, self.output
        return get(self.port, path)[0]

    def ready(self):
        wait_for(lambda: self.status("/readyz") == 200, f"{self.log.stem} to be ready")
        return self

    def metric(self, name, **labels):
        families = text_string_to_metric_families(get(self.port, "/metrics")[1])
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def terminate(self):
        assert self.process.poll() is None, self.output
        self.process.terminate()
        assert self.process.wait(120) == 0, self.output
        assert "Traceback" not in self.output

    def kill(self):
        self.process.kill()
        self.process.wait()

    def wait_until_killed(self):
        assert self.process.wait(120) == -signal.SIGKILL, self.output


class Cluster(ExitStack):
    def __init__(self, kafka, postgres, redis, folder):
        super().__init__()
        self.folder, self.processes = folder, []
        self.prefix = f"t{secrets.token_hex(4)}."
        url = postgres.new_database()
        options = {
            "servers": kafka.address,
            "prefix": self.prefix,
            "partitions": 2,
            "session_seconds": 4,
        }
        self.environment = os.environ | {
            "SMOKEWATCH_DATABASE_URL": url,
            "SMOKEWATCH_SECRET_KEY": SECRET_KEY,
            "SMOKEWATCH_REDIS__URL": redis.url,
            "SMOKEWATCH_THREADS": "1",
            **{f"SMOKEWATCH_KAFKA__{name.upper()}": str(value) for name, value in options.items()},
        }
        self.context = Context(Settings(database_url=url, secret_key=SECRET_KEY, kafka=options))
        self.settings = self.context.settings.kafka
        self.enter_context(closing(self.context.store)).migrate()
        self.context.store.check()
        self.context.outlast("topics", lambda: ensure_topics(self.settings))
        self.publisher = self.enter_context(closing(Publisher(self.context)))
        self.callback(self.context.stopping.set)

    def start(self, name, crash=None, **variables):
        """With `crash`, the worker is killed at that point of crashing.py."""
        crashing = [sys.executable, Path(__file__).with_name("crashing.py"), crash]
        command = [*(crashing if crash else SMOKEWATCH), "worker", *name.split()]
        log = self.folder / f"{name}-{len(self.processes)}.log"
        process = Process(command, self.environment | variables, log)
        self.processes.append(process)
        self.callback(lambda: print(log.name, process.output, sep="\n"))
        self.callback(process.kill)
        return process

    def run(self, *arguments, status=0, **variables):
        return smokewatch(*arguments, status=status, env=self.environment | variables)

    def export(self, what):
        return json_lines(self.run("export", what).stdout)

    def write(self, topic, messages):
        values = [m if isinstance(m, bytes) else json.dumps(m).encode() for m in messages]
        self.publisher.send_records(topic, [Outgoing(value) for value in values])

    def admin(self):
        return open_client(KafkaAdminClient, self.settings)

    def read(self, topic):
        """All that the topic holds now."""
        with self.admin() as admin:
            spans = unread(admin, "nobody", partitions_of(admin, [self.prefix + topic]))
        found = []
        with open_client(KafkaConsumer, self.settings, fetch_max_wait_ms=20) as consumer:
            for partition, offsets in spans.items():
                consumer.assign([partition])
                consumer.seek(partition, offsets.start)
                while consumer.position(partition) < offsets.stop:
                    found += [json.loads(r.value) for r in consumer.poll(500).get(partition, [])]
        return found

    def lag(self, admin, group):
        partitions = partitions_of(admin, [self.prefix + READS[group]])
        return sum(map(len, unread(admin, self.prefix + group, partitions).values()))

    def drain(self, *groups):
        """Wait until each group, in turn, has committed all that it was sent."""

        def drained():
            try:
                with outages(), self.admin() as admin:
                    return not any(self.lag(admin, group) for group in groups)
            except Unavailable:
                return False

        wait_for(drained, f"{', '.join(groups)} to drain", timeout=240)

    def count(self, table, *conditions):
        with self.context.store.read() as db:
            return db.scalar(select(func.count()).select_from(table).where(*conditions))

    def settle(self):
        self.drain(*READS)
        wait_for(lambda: not self.count(authors, authors.c.stale_since.is_not(None)), "histories")
        wait_for(lambda: not self.count(outbox), "the outbox")

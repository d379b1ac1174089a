"""A cluster on this machine's loopback ports: the tests' real servers, and real workers."""

import io
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from kafka import OffsetSpec

from smokewatch.bus.lag import partitions_of
from tests.cluster.harness import Cluster, Process
from tests.servers.base import Server, free_port, wait_for
from tests.servers.kafka import Kafka
from tests.servers.postgres import Postgres
from tests.servers.redis import Redis


class Servers(ExitStack):
    """Started when first wanted, and then shared by the rows."""

    def __init__(self) -> None:
        super().__init__()
        self.running: dict[str, Server] = {}

    def folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory()))

    @contextmanager
    def cluster(self) -> Iterator[Cluster]:
        """Fresh topics and a fresh database. The workers' logs are shown only on a failure."""
        for kind in (Kafka, Postgres, Redis):
            if kind.__name__ not in self.running:
                self.running[kind.__name__] = self.enter_context(kind(self.folder()))
        cluster = Cluster(*self.running.values(), self.folder())
        del cluster.environment["SMOKEWATCH_KAFKA__SESSION_SECONDS"]  # the tests' is hasty
        with cluster:
            yield cluster
            with redirect_stdout(io.StringIO()):
                cluster.close()


def start(cluster: Cluster, names: Sequence[str]) -> list[Process]:
    workers = [cluster.start(name, SMOKEWATCH_WEB__PORT=str(free_port())) for name in names]
    return [worker.ready() for worker in workers]


def records_in(admin: Any, topic_name: str) -> int:
    partitions = dict.fromkeys(partitions_of(admin, [topic_name]), OffsetSpec.LATEST)
    return sum(end.offset for end in admin.list_partition_offsets(partitions).values())


def await_records(cluster: Cluster, topic: str, number: int) -> float:
    """The time at which the topic held that many, to a twentieth of a second."""
    with cluster.admin() as admin:
        name = cluster.prefix + topic

        def there() -> bool:
            for _ in range(100):
                if records_in(admin, name) >= number:
                    return True
                time.sleep(0.05)
            return False

        wait_for(there, f"{number} records in {topic}", timeout=600)
        return time.monotonic()

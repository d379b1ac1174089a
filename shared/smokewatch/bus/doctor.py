"""Checks of Kafka, for `smokewatch doctor`."""

import socket
import ssl
from collections.abc import Iterator
from typing import Any

from kafka import KafkaAdminClient

from smokewatch.bus.clients import open_client, outages, tls_context
from smokewatch.bus.lag import backlog, readers
from smokewatch.bus.publisher import open_producer
from smokewatch.bus.topics import existing, misconfigured
from smokewatch.checks import Finding
from smokewatch.events import Topic
from smokewatch.settings.cluster import KafkaSettings

# The worker to start, by the consumer group and the topic that would otherwise pile up.
READERS = {
    ("ingest", Topic.INPUT): "ingest",
    ("totals", Topic.SEEN): "ingest",
    ("filter", Topic.RAW): "filter",
    ("classify", Topic.MATCHED): "classify",
    ("record", Topic.CLASSIFIED): "record",
    ("history", Topic.RECORDED): "history",
    ("notify", Topic.ALERTS): "notify",
    ("learn", Topic.FEEDBACK): "learn",
}


def check(settings: KafkaSettings) -> Iterator[Finding]:
    faults = {server: fault for server in settings.servers if (fault := _reach(settings, server))}
    for server, fault in faults.items():
        yield Finding(f"Kafka at {server}", False, fault)
    if faults.keys() == set(settings.servers):
        return
    with outages(), open_client(KafkaAdminClient, settings) as admin:
        brokers = len(admin.describe_cluster()["brokers"])
        if (settings.replication or 1) > brokers:
            yield Finding("Kafka", False, f"kafka.replication is more than the brokers: {brokers}")
        else:
            yield Finding("Kafka", True, f"brokers: {brokers}")
        open_producer(settings).close()  # it needs more of the installation and the brokers
        topics = existing(admin, settings)
        later = "" if len(topics) == len(Topic) else "; a worker creates the rest when it starts"
        yield Finding("topics", True, f"{len(topics)} of {len(Topic)} exist{later}")
        if topics:
            for name, config in misconfigured(admin, settings, topics).items():
                values = ", ".join(f"{key}={value}" for key, value in config.items())
                yield Finding(f"topic {name}", False, f"set {values}, or restart a worker to do so")
            yield from _groups(admin, settings, topics)


def _reach(settings: KafkaSettings, server: str) -> str | None:
    """Why a server cannot be reached. kafka-python reports each of these as a timeout."""
    host, _, port = server.rpartition(":")
    host = host.strip("[]")
    try:
        with socket.create_connection((host, int(port)), timeout=5) as connection:
            if settings.tls:
                tls_context(settings).wrap_socket(connection, server_hostname=host).close()
    except ssl.SSLCertVerificationError as error:
        return f"its certificate is not trusted ({error.verify_message}); see kafka.tls_ca"
    except ssl.SSLError, ConnectionResetError:
        return "it refused TLS on this port; see kafka.tls and kafka.tls_certificate"
    except (OSError, UnicodeError) as error:
        return f"cannot connect ({error}); start it, or correct kafka.servers"
    return None


def _groups(admin: Any, settings: KafkaSettings, topics: list[Topic]) -> Iterator[Finding]:
    for (group, topic), worker in READERS.items():
        if topic not in topics:
            continue
        lag = backlog(admin, settings.prefix, group, topic)
        members = readers(admin, settings.prefix, group)
        advice = "" if members else f"; start `smokewatch worker {worker}`"
        detail = f"readers: {members}, waiting: {lag:,}{advice}"
        yield Finding(f"topic {settings.prefix}{topic}", bool(members or not lag), detail)

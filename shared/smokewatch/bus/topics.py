"""The topics' names, partitions and retention."""

import logging
from typing import Any

from kafka import KafkaAdminClient, errors
from kafka.admin import ConfigResource

from smokewatch.bus.clients import open_client, outages
from smokewatch.bus.wire import MAX_MESSAGE_BYTES
from smokewatch.errors import UserError
from smokewatch.events import Topic
from smokewatch.settings.cluster import KafkaSettings

log = logging.getLogger(__name__)

HOUR_MS = 3_600_000
UNFILTERED = {Topic.INPUT, Topic.RAW}
PARTITIONED = {*UNFILTERED, Topic.MATCHED, Topic.CLASSIFIED, Topic.RECORDED}


def wanted_config(settings: KafkaSettings, topic: Topic) -> dict[str, str]:
    hours = settings.raw_retention_hours if topic in UNFILTERED else settings.retention_days * 24
    retention = round(hours * HOUR_MS)
    return {
        "cleanup.policy": "delete",
        "retention.ms": str(retention),
        # Kafka deletes only whole segments, and by default fills one for a week.
        "segment.ms": str(min(retention // 6, 24 * HOUR_MS)),
        # A producer's own time may be an old post's, which would expire at once, or never.
        "message.timestamp.type": "LogAppendTime",
        # The broker then converts other producers' codecs, which we might be unable to read.
        "compression.type": "zstd",
        "max.message.bytes": str(MAX_MESSAGE_BYTES + 2**16),
    }


def ensure_topics(settings: KafkaSettings, *, reconfigure: bool = False) -> None:
    """Create what is missing. With `reconfigure`, bring the others in line with the settings."""
    with outages(), open_client(KafkaAdminClient, settings) as admin:
        present = existing(admin, settings)
        if missing := [topic for topic in Topic if topic not in present]:
            _create(admin, settings, missing)
        if reconfigure and present:
            _reconfigure(admin, settings, present)


def existing(admin: Any, settings: KafkaSettings) -> list[Topic]:
    names = set(admin.list_topics())
    return [topic for topic in Topic if settings.prefix + topic in names]


def misconfigured(
    admin: Any, settings: KafkaSettings, topics: list[Topic]
) -> dict[str, dict[str, str]]:
    """For each topic that differs from the settings, the values that it should have."""
    wanted = {settings.prefix + topic: wanted_config(settings, topic) for topic in topics}
    resources = [ConfigResource("topic", name, list(config)) for name, config in wanted.items()]
    found = admin.describe_configs(resources, config_filter="all")["topic"]
    wrong = {
        name: {k: v for k, v in config.items() if found[name].get(k, {}).get("value") != v}
        for name, config in wanted.items()
    }
    return {name: config for name, config in wrong.items() if config}


def _create(admin: Any, settings: KafkaSettings, topics: list[Topic]) -> None:
    copies = settings.replication or min(3, len(admin.describe_cluster()["brokers"]))
    # With three copies, a write is safe on two, and one broker can still restart.
    safety = {"min.insync.replicas": "2" if copies >= 3 else "1"}
    requests = {
        settings.prefix + topic: {
            "num_partitions": settings.partitions if topic in PARTITIONED else 1,
            "replication_factor": copies,
            "configs": wanted_config(settings, topic) | safety,
        }
        for topic in topics
    }
    for result in admin.create_topics(requests, raise_errors=False)["topics"]:
        error = errors.for_code(result["error_code"])
        if issubclass(error, errors.RetriableError):
            raise error
        if error not in (errors.NoError, errors.TopicAlreadyExistsError):
            raise UserError(
                f"Kafka refused to create {result['name']}: "
                f"{result['error_message'] or error.__name__} "
                "Change the [kafka] settings, or create the topics yourself."
            )
    admin.wait_for_topics(list(requests))


def _reconfigure(admin: Any, settings: KafkaSettings, topics: list[Topic]) -> None:
    """Managed clusters fix some values, so each is set alone and a refusal stops nothing."""
    for name, config in misconfigured(admin, settings, topics).items():
        for key, value in config.items():
            change = ConfigResource("topic", name, {key: value})
            outcome = admin.alter_configs([change], raise_on_unknown=False)["topic"][name]
            if outcome == "OK":
                log.info("Set %s of %s to %s.", key, name, value)
            else:
                log.warning("Could not set %s of %s to %s: %s", key, name, value, outcome)

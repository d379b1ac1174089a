"""Kafka: topics, wire formats, and clients whose failures are Unavailable or UserError."""

from collections.abc import Sequence

from smokewatch.events import Event, Message, Topic


def by_topic(messages: Sequence[Message]) -> dict[Topic, list[Event]]:
    batches: dict[Topic, list[Event]] = {}
    for topic, event in messages:
        batches.setdefault(topic, []).append(event)
    return batches

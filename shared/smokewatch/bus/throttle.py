"""Holds an import back to the workers' pace, so that a live post never waits behind an archive."""

from contextlib import suppress
from typing import Any

from kafka import KafkaAdminClient

from smokewatch import pulse
from smokewatch.bus.clients import open_client, outages
from smokewatch.bus.lag import partitions_of, unread
from smokewatch.bus.topics import ensure_topics
from smokewatch.errors import Unavailable
from smokewatch.events import Topic
from smokewatch.work import Context

STEP = 200  # posts to send between two looks
# The records that may wait for each replica: a second or two of its work.
BACKLOGS = {("filter", Topic.RAW): 200, ("classify", Topic.MATCHED): 400}


class Throttle:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._admin: Any = None

    def wait_for_room(self) -> None:
        while self._context.outlast("import", self.crowded):
            pulse.beat()
            if self._context.stopping.wait(0.2):
                return

    def crowded(self) -> bool:
        """A stage with no replica is never crowded: waiting for it might not end."""
        settings = self._context.settings.kafka
        if self._admin is None:
            ensure_topics(settings)
            self._admin = open_client(KafkaAdminClient, settings)
        try:
            with outages():
                for (group, topic), most in BACKLOGS.items():
                    group_id = settings.prefix + group
                    partitions = partitions_of(self._admin, [settings.prefix + topic])
                    lag = sum(map(len, unread(self._admin, group_id, partitions).values()))
                    if lag > most:
                        members = self._admin.describe_groups([group_id])[group_id]["members"]
                        if members and lag > most * len(members):
                            return True
        except Unavailable:
            self.close()
            raise
        return False

    def close(self) -> None:
        admin, self._admin = self._admin, None
        if admin:
            with suppress(Unavailable), outages():
                admin.close()

"""Holds an import back to the workers' pace, so that a live post never waits behind an archive."""

from smokewatch import pulse
from smokewatch.bus.lag import Admin, backlog, readers
from smokewatch.events import Topic
from smokewatch.work import Context

STEP = 200  # posts to send between two looks
# The records that may wait for each replica: a second or two of its work.
BACKLOGS = {("filter", Topic.RAW): 200, ("classify", Topic.MATCHED): 400}


class Throttle:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._admin = Admin(context.settings.kafka)

    def wait_for_room(self) -> None:
        while self._context.outlast("import", self.crowded):
            pulse.beat()
            if self._context.stopping.wait(0.2):
                return

    def crowded(self) -> bool:
        """A stage with no replica is never crowded: waiting for it might not end."""
        prefix = self._context.settings.kafka.prefix
        with self._admin.client() as admin:
            for (group, topic), most in BACKLOGS.items():
                lag = backlog(admin, prefix, group, topic)
                if lag > most and 0 < most * readers(admin, prefix, group) < lag:
                    return True
        return False

    def close(self) -> None:
        self._admin.close()

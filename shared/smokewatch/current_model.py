"""The model in force: the bundled one, and what the monitor has learned on top of it."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from smokewatch import metrics
from smokewatch.errors import Unavailable
from smokewatch.learning import versions
from smokewatch.learning.weights import Weights
from smokewatch.verdict import Verdict
from smokewatch.work import Context, Job

log = logging.getLogger(__name__)

POLL_SECONDS = 1
OTHER_MODEL = (
    "The corrections were learned on another model. They apply to this one once a running "
    "monitor, or `smokewatch feedback`, has replayed them."
)


class CurrentModel:
    """Keeps the last version that it saw while the store is down."""

    def __init__(self, context: Context) -> None:
        self._store = context.store
        self._classifier = context.classifier()
        self._weights: Weights | None = None
        self._warned_of: str | None = None
        self.jobs = [Job("model", POLL_SECONDS, self.poll, leased=False)]
        metrics.MODEL.labels(self.version).set(1)
        with suppress(Unavailable):
            self.poll()

    @property
    def version(self) -> str:
        base, weights = self._classifier.version, self._weights
        return f"{base}+{weights.version}" if weights else base

    def classify(self, texts: Sequence[str], *, explain: bool = False) -> list[Verdict]:
        return self._classifier.classify(texts, explain=explain, adapter=self._weights)

    def poll(self) -> None:
        before, self._weights = self.version, self._latest()
        if self.version != before:
            metrics.MODEL.labels(before).set(0)
            metrics.MODEL.labels(self.version).set(1)

    def _latest(self) -> Weights | None:
        if not self._store.exists:
            return None
        with self._store.read() as db:
            version = versions.in_force(db)
            # Weights mean nothing on another encoder. In a rolling upgrade, each replica keeps
            # what it has until the learner publishes for its own.
            if version and version.labels and version.base != self._classifier.version:
                if self._warned_of != version.base:
                    log.warning(OTHER_MODEL)
                    self._warned_of = version.base
                return self._weights
            if version and self._weights and self._weights.version == str(version.number):
                return self._weights
            data = version and versions.weights_of(db, version)
        return Weights.from_bytes(data, str(version.number)) if version and data else None

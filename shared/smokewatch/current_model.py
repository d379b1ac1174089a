"""The model in force."""

from collections.abc import Sequence

from smokewatch import metrics
from smokewatch.models import Classifier
from smokewatch.verdict import Verdict
from smokewatch.work import Context, Job


class CurrentModel:
    def __init__(self, context: Context) -> None:
        self._classifier = Classifier(context.settings.model, context.settings.threads)
        self.jobs: list[Job] = []
        metrics.MODEL.labels(self._classifier.version).set(1)

    def classify(self, texts: Sequence[str], *, explain: bool = False) -> list[Verdict]:
        return self._classifier.classify(texts, explain=explain)

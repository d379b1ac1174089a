import pytest

from smokewatch.events import Correction
from smokewatch.learning import reports, versions
from smokewatch.learning.corrections import submit
from smokewatch.learning.learner import Learner
from smokewatch.learning.weights import Weights
from smokewatch.models import Classifier, decide


@pytest.fixture(scope="session")
def classifier():
    """Shared, so that the encoder meets each text once."""
    return Classifier(threads=1)


class Monitor:
    """A store with a learner that runs when it is told to."""

    def __init__(self, context, classifier):
        self.context, self.classifier = context, classifier
        self.learner = Learner(context, classifier)

    def teach(self, texts, **labels):
        submit(self.context, [Correction(text=text, labels=labels) for text in texts])
        self.learner.run()

    def report(self):
        with self.context.store.read() as db:
            return reports.model_report(db)

    def weights(self):
        with self.context.store.read() as db:
            version = versions.in_force(db)
            data = version and versions.weights_of(db, version)
        return Weights.from_bytes(data) if data else Weights({})

    def labels(self, texts):
        weights = self.weights()
        return [decide(reading, weights) for reading in self.classifier.read(texts)]

    def roll_back(self, name=None):
        with self.context.store.write() as db:
            versions.roll_back(db, name)
        self.learner.run()


@pytest.fixture
def make_monitor(classifier):
    return lambda context: Monitor(context, classifier)


@pytest.fixture
def monitor(make_context, make_monitor):
    return make_monitor(make_context())


@pytest.fixture
def sql_monitor(make_sql_context, make_monitor):
    return make_monitor(make_sql_context())

"""The classifier: one int8 encoder with a head for each label, and one for health claims."""

from smokewatch.models.classifier import Classifier
from smokewatch.models.decision import Adapter, Labels, Reading, decide

__all__ = ["Adapter", "Classifier", "Labels", "Reading", "decide"]

"""[learning]: how the model learns from corrections."""

from smokewatch.settings.base import Section


class LearningSettings(Section):
    pass

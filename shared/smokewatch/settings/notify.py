"""[notify]: where alerts are sent."""

from smokewatch.settings.base import Section


class NotifySettings(Section):
    pass

"""[monitoring]: the metrics and health endpoints."""

from smokewatch.settings.base import Section


class MonitoringSettings(Section):
    pass

"""[monitoring]: the metrics and health endpoints."""

from pydantic import Field

from smokewatch.settings.base import Section


class MonitoringSettings(Section):
    host: str = Field(
        default="127.0.0.1", min_length=1, description="The address to serve the endpoints on."
    )
    port: int | None = Field(
        default=None,
        ge=1,
        le=65_535,
        description="If not set, `run` serves none, and a worker takes the first free from 9464.",
    )
    stuck_seconds: float = Field(
        default=120, gt=0, description="/healthz fails when a loop has not turned for this long."
    )

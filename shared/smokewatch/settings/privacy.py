"""[privacy]: what may be kept of each platform's posts, and for how long."""

from pydantic import Field

from smokewatch.records import Platform
from smokewatch.settings.base import Section, Several


class PrivacySettings(Section):
    keep_authors: Several[Platform] = Field(
        default=("plain", "bluesky", "mastodon", "discourse"),
        description="Platforms whose posts keep a pseudonym and feed a history. "
        "The terms of X and Reddit restrict inferring a person's health.",
    )
    train_on: Several[Platform] = Field(
        default=("plain", "bluesky", "mastodon", "discourse", "x"),
        description="Platforms whose corrected posts the model may learn from. "
        "Reddit's terms forbid training.",
    )
    retention_days: float | None = Field(
        default=None, gt=0, le=36_500, description="Remove posts this long after they were read."
    )

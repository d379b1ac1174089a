"""[history]: the thresholds of the rules that read an author's posts."""

from pydantic import Field

from smokewatch.labels import Status
from smokewatch.settings.base import Section, Several


class HistorySettings(Section):
    escalation_posts: int = Field(
        default=3, ge=1, description="Amber posts that raise an escalation."
    )
    escalation_hours: float = Field(
        default=72, gt=0, le=87_600, description="The time within which they must fall."
    )
    relapse_from: Several[Status] = Field(
        default=("former", "quitting"), description="The statuses that count as having stopped."
    )
    relapse_confidence: float = Field(
        default=0.5, ge=0, le=1, description="How sure a status must be to count for a relapse."
    )
    relapse_quiet_hours: float = Field(
        default=24, ge=0, le=87_600, description="The least time between two relapse alerts."
    )
    status_half_life_days: float = Field(
        default=30,
        gt=0,
        description="The time in which evidence of a status loses half its weight.",
    )

"""What `smokewatch doctor` reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    subject: str  # what was checked, as in "Kafka" or "channel moderators"
    ok: bool
    detail: str  # what was found or, if not ok, what to fix; never a secret

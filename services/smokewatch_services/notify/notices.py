"""What a channel is told, and in what words."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel

from smokewatch.events import Alert, AlertKind, digest
from smokewatch.labels import SEVERITIES, URGENT
from smokewatch.settings.notify import ChannelSettings
from smokewatch.settings.root import Settings

ROUTINE = 2  # the rank of all that is not urgent
QUOTE_CHARS = 500  # with the rest of a message, well inside Discord's 2,000, the lowest limit

TITLES: dict[AlertKind, str] = {
    "severity": "Urgent post",
    "escalation": "Repeated distress",
    "relapse": "Relapse",
    "spike": "Spike",
    "source_down": "Collection has stopped",
}

# Full-width forms read the same, but mean nothing to any chat service's markup.
HARMLESS = {ord(sign): ord(sign) + 0xFEE0 for sign in "@<>&*_~`|[]{}\\#"}


class Notice(BaseModel, frozen=True):
    id: str
    type: Literal["alert", "reminder", "digest", "test"]
    alert: Alert | None = None
    counts: dict[str, int] = {}  # of a digest, by kind

    @property
    def rank(self) -> int:
        if self.alert is None or self.alert.severity not in URGENT:
            return ROUTINE
        return 0 if self.alert.severity == "crisis" else 1


def wants(channel: ChannelSettings, alert: Alert) -> bool:
    return alert.kind in channel.kinds and (
        alert.severity is None
        or SEVERITIES.index(alert.severity) >= SEVERITIES.index(channel.min_severity)
    )


def notice_of(alert: Alert, channel: ChannelSettings, *, reminder: bool = False) -> Notice:
    if not channel.quote:
        alert = alert.model_copy(update={"passage": None, "matched_terms": ()})
    if reminder:
        return Notice(id=digest(alert.id, "reminder"), type="reminder", alert=alert)
    return Notice(id=alert.id, type="alert", alert=alert)


@dataclass(frozen=True)
class Wording:
    """A notice ready to send. It names no author and no post: an id can lead to both."""

    title: str
    lines: list[str]  # inert in any markup
    link: str
    data: dict[str, Any]  # the same, for a program

    @property
    def body(self) -> str:
        return "\n".join([*self.lines, self.link])


def word(notice: Notice, channel: ChannelSettings, settings: Settings, now: datetime) -> Wording:
    link = f"{settings.web.public_url}/review"
    data: dict[str, Any] = {"id": notice.id, "type": notice.type}
    alert = notice.alert
    if notice.type == "digest":
        title = f"Digest of {sum(notice.counts.values())} alerts"
        lines = [inert(f"{n} {kind.replace('_', ' ')}") for kind, n in notice.counts.items()]
        data["counts"] = notice.counts
    elif alert is None:
        title, lines = "Test message", ["Alerts will reach this channel."]
    else:
        link += f"/{quote(alert.id)}"
        title = "Crisis post" if alert.severity == "crisis" else TITLES[alert.kind]
        lines = [inert(alert.reason)]
        age = now - alert.created_at if alert.post_key and alert.created_at else timedelta()
        late = notice.type == "alert" and age > timedelta(minutes=settings.notify.late_minutes)
        if late:
            title += " (late)"
            lines.append(f"It was posted {_spell(age)} ago.")
        if notice.type == "reminder":
            title += " (still unacknowledged)"
        if alert.source:
            lines.append(f"Source: {inert(alert.source)}")
        shown = {"id", "kind", "severity", "reason", "created_at", "source", "series"}
        if channel.quote and alert.passage:
            shown |= {"passage", "matched_terms"}
            lines.append(f"“{inert(alert.passage)}”")
            if alert.matched_terms:
                lines.append(f"Terms: {inert(', '.join(alert.matched_terms))}")
        data |= {"alert": alert.model_dump(mode="json", include=shown), "late": late}
    return Wording(f"smokewatch: {title}", lines, link, data | {"link": link})


def inert(text: str) -> str:
    """One short line that no service turns into a mention, a link, an emoji or markup."""
    text = " ".join(text[: QUOTE_CHARS * 4].split())
    text = "".join(char for char in text if unicodedata.category(char) not in ("Cc", "Cf"))
    text = re.sub(r"(?<=\w)[.。．｡](?=\w)", "·", text.translate(HARMLESS))
    text = re.sub(r":(?=\S)", "：", text)
    return text if len(text) <= QUOTE_CHARS else text[: QUOTE_CHARS - 1] + "…"


def _spell(age: timedelta) -> str:
    minutes = round(age.total_seconds() / 60)
    return f"{minutes} minutes" if minutes < 120 else f"{round(minutes / 60)} hours"

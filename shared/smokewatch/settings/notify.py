"""[notify]: where alerts are sent."""

import re
from typing import Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, model_validator

from smokewatch.events import AlertKind
from smokewatch.labels import Severity
from smokewatch.settings.base import Section, Several

Service = Literal["slack", "discord", "teams", "webhook", "apprise"]

HOSTS: dict[Service, str] = {
    "slack": r"hooks\.slack(-gov)?\.com",
    "discord": r"(\w+\.)?discord(app)?\.com",
    "teams": r".+\.(logic\.azure|powerplatform)\.com",
}


class ChannelSettings(Section):
    url: SecretStr = Field(
        description="A Slack, Discord or Teams webhook, your own, or an Apprise URL such as mailtos://."
    )
    type: Service | None = Field(default=None, description="Taken from the URL, if not set.")
    secret: SecretStr | None = Field(
        default=None, min_length=16, description="Signs the requests to your own webhook."
    )
    kinds: Several[AlertKind] = Field(
        default=get_args(AlertKind), description="The kinds of alert that it gets."
    )
    min_severity: Severity = Field(
        default="amber", description="The mildest that it gets, of alerts that have a severity."
    )
    backup: bool = Field(
        default=False, description="It gets only the urgent alerts that nobody has acknowledged."
    )
    quote: bool = Field(
        default=False, description="Quote the post. A deletion cannot reach that copy."
    )
    cap_per_hour: int = Field(
        default=20,
        ge=0,
        description="Alerts that are not urgent, beyond which they go in a digest.",
    )

    @property
    def service(self) -> Service:
        url = urlsplit(self.url.get_secret_value())
        known = (name for name, host in HOSTS.items() if re.fullmatch(host, url.hostname or ""))
        return self.type or (
            next(known, "webhook") if url.scheme in ("http", "https") else "apprise"
        )

    @model_validator(mode="after")
    def _usable(self) -> Self:
        url = self.url.get_secret_value()
        if self.service != "apprise" and not re.match(r"https?://[^/\s]+\S*$", url):
            raise ValueError("url must be an http(s) address")
        if self.service == "webhook" and self.secret is None:
            raise ValueError(
                "your own webhook needs a secret; for a chat service that takes Slack's format, "
                'set type = "slack"'
            )
        return self


class NotifySettings(Section):
    channels: dict[str, ChannelSettings] = Field(
        default={}, description="A table for each channel, as in [notify.channels.moderators]."
    )
    dedupe_hours: float = Field(
        default=24,
        ge=0,
        le=720,
        description="An author's alerts of one kind, if not urgent, go out once in this time.",
    )
    digest_minutes: float = Field(
        default=60, gt=0, le=1440, description="How long alerts over the cap are gathered."
    )
    remind_minutes: float = Field(
        default=15,
        gt=0,
        le=600,
        description="An unacknowledged urgent alert is sent again after this, "
        "and to the backup channels after twice this.",
    )
    late_minutes: float = Field(
        default=15, gt=0, le=1440, description="A message about an older post is marked late."
    )

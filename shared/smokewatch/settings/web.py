"""[web]: the dashboard, the review queue and who may use them."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, IPvAnyNetwork, field_validator, model_validator

from smokewatch.settings.base import Section, Several

GUIDANCE = """\
If someone may come to harm now, follow your organisation's emergency procedure.

United States
Suicide & Crisis Lifeline: call or text 988
Poison Help: 1-800-222-1222

United Kingdom
Samaritans: 116 123
Suspected poisoning: 111, or 999 in an emergency

Elsewhere: findahelpline.com"""


def local_url(host: str, port: int) -> str:
    """The address at which this machine reaches a server that listens there."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class ProxySettings(Section):
    """An authenticating proxy, which names the user in a header."""

    user_header: str | None = Field(default=None, description="As in X-Forwarded-User.")
    trusted: Several[IPvAnyNetwork] = Field(
        default=(), description="The proxy's addresses. The header of any other is ignored."
    )
    moderators: Several[str] = Field(
        default=(), description="The users who are moderators. The rest are analysts."
    )
    groups_header: str | None = Field(default=None, description="As in X-Forwarded-Groups.")
    moderator_groups: Several[str] = Field(
        default=(), description="The groups whose members are moderators."
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.user_header and not self.trusted:
            raise ValueError("with user_header, set trusted to the proxy's addresses")
        if any(network.prefixlen == 0 for network in self.trusted):
            raise ValueError("trusted covers every address, so anybody could name themselves")
        if self.moderator_groups and not self.groups_header:
            raise ValueError("with moderator_groups, set groups_header")
        return self


class WebSettings(Section):
    host: str = Field(default="127.0.0.1", min_length=1, description="The address to listen on.")
    port: int = Field(default=8000, ge=0, le=65_535, description="0 takes any free port.")
    public_url: str = Field(
        default_factory=lambda given: local_url(given["host"], given["port"]),
        description="Where people reach the site, for links in alerts. The local address if unset.",
    )
    print_token: bool = Field(
        default=True, description="Print a moderator's link at start. A cluster never does."
    )
    session_hours: float = Field(
        default=168, gt=0, le=8760, description="How long a browser stays signed in."
    )
    claim_minutes: float = Field(
        default=5, ge=1, le=1440, description="How long an idle moderator holds an alert."
    )
    guidance: str = Field(default=GUIDANCE, description="Plain text shown beside each alert.")
    proxy: ProxySettings = ProxySettings()

    @field_validator("public_url")
    @classmethod
    def _origin(cls, url: str) -> str:
        parts = urlsplit(url)
        extra = parts.path.strip("/") or parts.query or parts.fragment or parts.username
        if parts.scheme not in ("http", "https") or not parts.hostname or extra:
            raise ValueError("must look like https://smokewatch.example.org, with no path")
        return f"{parts.scheme}://{parts.netloc}"

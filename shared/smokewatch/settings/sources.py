"""[sources]: which posts are read, and how each live service is reached."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from smokewatch.settings.base import Section, Several

LiveName = Literal["bluesky", "x", "mastodon", "discourse"]


def _address(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in schemes or not parts.hostname or parts.port == 0:
            raise ValueError(f"must be an address that begins with {schemes[0]}://")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("must hold no user name, password, ? or #")
        return parts.geturl().rstrip("/")

    return AfterValidator(check)


def _fit_for_header(secret: SecretStr) -> SecretStr:
    # A secret that was made from a file usually ends in a line break.
    value = secret.get_secret_value().strip()
    if not (value and value.isascii() and value.isprintable()):
        raise ValueError("must be one line of ASCII characters")
    return SecretStr(value)


def _long_enough(secret: SecretStr) -> SecretStr:
    if len(value := secret.get_secret_value().strip()) < 12:
        raise ValueError("must have 12 or more characters, as Discourse requires")
    return SecretStr(value)


WebAddress = Annotated[str, _address("https", "http")]
SocketAddress = Annotated[str, _address("wss", "ws")]
Token = Annotated[SecretStr, AfterValidator(_fit_for_header)]
WebhookSecret = Annotated[SecretStr, AfterValidator(_long_enough)]


class BlueskySettings(Section):
    urls: Several[SocketAddress] = Field(
        default=tuple(
            f"wss://jetstream{number}.us-{coast}.bsky.network/subscribe"
            for number in (1, 2)
            for coast in ("east", "west")
        ),
        min_length=1,
        description="Jetstream servers, tried in turn.",
    )
    silence_seconds: float = Field(
        default=30, gt=0, le=3600, description="Reconnect after this long without a new event."
    )


class XSettings(Section):
    bearer_token: Token | None = Field(default=None, description="The app's bearer token.")
    url: WebAddress = Field(default="https://api.x.com", description="The API's address.")
    daily_budget: int = Field(
        default=500, ge=1, description="Posts to take in a UTC day. X bills for each."
    )
    rule_tag: str = Field(
        default="smokewatch", min_length=1, description="Only rules with this tag are changed."
    )
    max_rules: int = Field(default=1000, ge=1, description="The rules that your plan allows.")
    max_rule_length: int = Field(default=1024, ge=128, description="Your plan's longest rule.")
    silence_seconds: float = Field(
        default=25, gt=0, le=3600, description="Reconnect after this long without a keep-alive."
    )


class MastodonSettings(Section):
    url: WebAddress | None = Field(default=None, description="The server's address.")
    access_token: Token | None = Field(
        default=None, description="A user's token with the scope read:statuses."
    )
    timeline: Literal["public", "local", "remote"] = Field(
        default="public", description="All that the server sees, its own posts, or the others."
    )
    silence_seconds: float = Field(
        default=45, gt=0, le=3600, description="Reconnect after this long without a heartbeat."
    )


class DiscourseSettings(Section):
    url: WebAddress | None = Field(default=None, description="The forum's address.")
    webhook_secret: WebhookSecret | None = Field(
        default=None, description="The secret that the forum signs its webhooks with."
    )
    host: str = Field(default="127.0.0.1", description="The address to take webhooks on.")
    port: int = Field(default=8090, ge=1, le=65535, description="The port to take webhooks on.")
    api_key: Token | None = Field(
        default=None, description="With a key, polling fills in what webhooks missed."
    )
    api_username: str = Field(
        default="system", pattern=r"^[!-~]+$", description="The user whom the key acts for."
    )
    poll_seconds: float = Field(default=60, gt=0, le=3600, description="Time between polls.")


class SourcesSettings(Section):
    languages: Several[str] = Field(
        default=("en",), description="Posts that declare another are skipped. Empty keeps all."
    )
    down_after_seconds: float = Field(
        default=300,
        gt=0,
        le=604_800,
        description="Raise source_down when a live source has collected nothing for this long.",
    )
    retired: Several[LiveName] = Field(
        default=(), description="Live sources that were stopped for good, and raise no alert."
    )
    bluesky: BlueskySettings = BlueskySettings()
    x: XSettings = XSettings()
    mastodon: MastodonSettings = MastodonSettings()
    discourse: DiscourseSettings = DiscourseSettings()

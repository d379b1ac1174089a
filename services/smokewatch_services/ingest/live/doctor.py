"""Checks of the live sources' settings. Nothing here connects to a service."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from smokewatch.checks import Finding
from smokewatch.errors import Unavailable, UserError
from smokewatch.lexicon import load_lexicon
from smokewatch.settings.sources import SourcesSettings
from smokewatch.store import coverage
from smokewatch.work import Context
from smokewatch_services.ingest.live import NAMES
from smokewatch_services.ingest.live.x_rules import build_rules

REQUIRED = {
    "bluesky": (),
    "x": ("bearer_token",),
    "mastodon": ("url", "access_token"),
    "discourse": ("url", "webhook_secret"),
}


def require_settings(settings: SourcesSettings, name: str) -> None:
    if name not in NAMES:
        raise UserError(f"There is no live source {name!r}. The sources are: {', '.join(NAMES)}.")
    if missing := [key for key in REQUIRED[name] if not getattr(getattr(settings, name), key)]:
        both = [
            f"sources.{name}.{key} (SMOKEWATCH_SOURCES__{name.upper()}__{key.upper()})"
            for key in missing
        ]
        raise UserError(f"To collect from {name}, set {' and '.join(both)}.")


def check(context: Context) -> Iterator[Finding]:
    """A finding for each source that has any setting."""
    settings = context.settings.sources
    for name in NAMES:
        if getattr(settings, name).model_fields_set - {"host"}:  # the image sets that for all
            try:
                yield Finding(f"source {name}", True, _describe(context, name))
            except UserError as error:
                yield Finding(f"source {name}", False, str(error))


def _is_collected_elsewhere(context: Context, name: str) -> bool:
    """In a cluster, a source's own worker may be the only process that is given its secrets."""
    if not context.settings.clustered:
        return False
    try:
        with context.store.read() as db:
            return coverage.heartbeat(db, name) is not None
    except Unavailable, UserError:
        return True  # it cannot be told, and the store's own finding says why


def _describe(context: Context, name: str) -> str:
    settings = context.settings.sources
    try:
        require_settings(settings, name)
    except UserError:
        if _is_collected_elsewhere(context, name):
            return "its credentials are not set here, and are left to its own worker"
        raise
    if name == "bluesky":
        return ", ".join(urlsplit(url).netloc for url in settings.bluesky.urls)
    if name == "x":
        keywords = load_lexicon(context.settings.lexicon).keywords()
        rules = build_rules(keywords, settings.languages, settings.x)
        return f"{len(rules):,} rules; at most {settings.x.daily_budget:,} posts a day"
    if name == "mastodon":
        return f"the {settings.mastodon.timeline} timeline of {settings.mastodon.url}"
    forum = settings.discourse
    polling = (
        f"polls every {forum.poll_seconds:g} s"
        if forum.api_key
        else "without sources.discourse.api_key, a webhook that fails is lost unnoticed"
    )
    return f"webhooks on {forum.host}:{forum.port}; {polling}"

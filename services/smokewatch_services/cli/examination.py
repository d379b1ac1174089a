"""What `smokewatch doctor` checks. It creates no store and no topic."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta
from difflib import get_close_matches

from smokewatch.checks import Finding
from smokewatch.errors import Unavailable, UserError
from smokewatch.lexicon import load_lexicon
from smokewatch.models import Classifier
from smokewatch.settings.root import Settings
from smokewatch.store import coverage, leases
from smokewatch.work import Context
from smokewatch_services.ingest.live import doctor as live
from smokewatch_services.notify import doctor as notify


def examine(open_context: Callable[[], Context], send_test: bool) -> Iterator[Finding]:
    """One fault does not hide the next, unless it is in the settings."""
    yield from _variables()
    try:
        context = open_context()
    except UserError as error:
        yield Finding("settings", False, str(error))
        return
    yield Finding("settings", True, "for a cluster" if context.settings.clustered else "embedded")
    checks = {
        "lexicon": _lexicon(context),
        "model": _model(context),
        "store": _store(context),
        "Redis": _redis(context),
        "Kafka": _kafka(context),
        "sources": live.check(context),
        "channels": notify.check(context, send_test),
    }
    with closing(context.store):
        for subject, findings in checks.items():
            try:
                yield from findings
            except UserError as error:
                yield Finding(subject, False, str(error))
            except Unavailable as outage:
                yield Finding(subject, False, f"{outage}{_ADVICE.get(subject, '')}")


_ADVICE = {
    "store": " (see database_url)",
    "Redis": " (see redis.url)",
    "Kafka": " (see kafka.servers, kafka.tls and kafka.sasl_mechanism; "
    "the brokers' advertised addresses must also be reachable from here)",
}


def _variables() -> Iterator[Finding]:
    """A variable that names no section is ignored in silence everywhere else."""
    known = [f"SMOKEWATCH_{name.upper()}" for name in (*Settings.model_fields, "config")]
    for name in sorted(os.environ):
        if name.startswith("SMOKEWATCH_") and name.upper().partition("__")[0] not in known:
            meant = [f"{k}_{name.removeprefix(k)}" for k in known if name.startswith(f"{k}_")]
            meant += get_close_matches(name, known, cutoff=0.85)
            hint = f"; did you mean {meant[0]}?" if meant else ""
            yield Finding(name, False, f"this is not a setting{hint}")


def _lexicon(context: Context) -> Iterator[Finding]:
    lexicon = load_lexicon(context.settings.lexicon)
    yield Finding("lexicon", True, f"{len(lexicon.terms):,} terms, version {lexicon.version}")


def _model(context: Context) -> Iterator[Finding]:
    (verdict,) = Classifier(context.settings.model, 1).classify(["I quit smoking."])
    yield Finding("model", True, f"version {verdict.model_version}")


def _store(context: Context) -> Iterator[Finding]:
    store = context.store
    if store.file and not store.exists:
        folder = next(parent for parent in store.file.resolve().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise UserError(f"cannot write in {folder}; choose another --data-dir")
        yield Finding("store", True, f"none yet; `smokewatch run` will create {store.file}")
        return
    with store.read() as db:
        sources = coverage.health(db, context)
        unwatched = leases.is_free(db, coverage.JOB, "", context.now() - coverage.SETTLING)
    yield Finding("store", True, f"{store.file or 'PostgreSQL'}; its tables and key are right")
    for source in sources:
        detail = f"{source.state}, last heard at {source.heard_at:%Y-%m-%d %H:%M} UTC"
        reason = f". {source.reason}" if source.reason else ""
        yield Finding(f"collection from {source.source}", source.state != "down", detail + reason)
    # That worker reads no topic, so no backlog gives its absence away.
    if sources and unwatched and context.settings.clustered:
        advice = "nothing would report a source that stops; start `smokewatch worker signals`"
        yield Finding("signals", False, advice)


def _redis(context: Context) -> Iterator[Finding]:
    if url := context.settings.redis.url:
        from smokewatch.history.cache import HistoryCache

        HistoryCache(url.get_secret_value(), timedelta()).check()
        yield Finding("Redis", True, "it answers")
    elif context.settings.clustered:
        yield Finding("Redis", True, "redis.url is not set, so histories are read from the store")


def _kafka(context: Context) -> Iterator[Finding]:
    if context.settings.clustered:
        from smokewatch.bus.doctor import check

        yield from check(context.settings.kafka)

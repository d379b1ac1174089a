import logging
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from smokewatch.events import Alert, Deletion, Post
from smokewatch.store import coverage
from smokewatch.store.schema import seen
from smokewatch.work import Context, utc_now
from smokewatch_services.ingest.live import build_live, collector, discourse, faults, keeper, x
from smokewatch_services.runner.background import Background
from tests.live import services
from tests.servers.base import wait_for


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    for module, name in [
        (collector, "TICK"),
        (keeper, "SAVE_SECONDS"),
        (discourse, "PAGE_SECONDS"),
        (discourse, "PULSE_SECONDS"),
        (x, "PAUSE_SECONDS"),
        (x, "RULES_SECONDS"),
    ]:
        monkeypatch.setattr(module, name, 0.05)
    monkeypatch.setattr(faults, "DOUBLING", dict.fromkeys(faults.DOUBLING, (0.05, 0.2)))


@pytest.fixture(autouse=True)
def _nothing_private_is_logged(caplog):
    """Every test runs at the most talkative level. All their posts hold the word "vape"."""
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.CRITICAL, "websockets.server")  # the tests' own server
    caplog.handler.setLevel(logging.DEBUG)
    yield
    logged = "\n".join(map(caplog.handler.format, caplog.get_records("call")))
    assert services.TOKEN not in logged
    assert "vape" not in logged


def _server(kind):
    @pytest.fixture
    def fixture():
        server = kind()
        yield server
        server.close()

    return fixture


jetstream = _server(services.Jetstream)
other_jetstream = _server(services.Jetstream)
x_api = _server(services.XApi)
mastodon = _server(services.MastodonServer)
streaming_host = _server(services.MastodonServer)
forum = _server(services.Forum)


class Ingest:
    """An ingest worker as a cluster runs it. What it publishes is kept in `sent`."""

    def __init__(self, settings, name, ahead=timedelta()):
        section = getattr(settings.sources, name)
        for url in section.urls if name == "bluesky" else [section.url]:
            assert "//127.0.0.1:" in url, "No test may reach a real service."
        self.name, self.ahead, self.sent = name, ahead, []
        self.context = Context(settings, now=lambda: utc_now() + self.ahead, send=self.sent.extend)
        self.worker, (self.intake,) = build_live(self.context, [name], None, False)
        self._background = Background(self.context)
        self._background.start([self.worker])

    def stop(self):
        background, self._background = self._background, None
        try:
            if background:
                background.stop()
        finally:
            self.context.store.close()

    def _of(self, kind):
        return [event for _, event in self.sent if isinstance(event, kind)]

    posts = property(lambda self: self._of(Post))
    deletions = property(lambda self: self._of(Deletion))
    alerts = property(lambda self: self._of(Alert))

    def wait_for_text(self, text):
        wait_for(lambda: any(text in post.text for post in self.posts), f"the post {text!r}")

    def wait_until(self, state):
        def reached():
            found = self.read(coverage.health, self.context)
            return found and found[0].state == state

        wait_for(reached, f"the source to be {state}")

    def read(self, query, *arguments):
        with self.context.store.read() as db:
            return query(db, *arguments)

    def seen(self):
        return self.read(lambda db: db.scalar(select(func.sum(seen.c.posts)))) or 0

    def spans(self):
        return self.read(coverage.spans, self.name)


@pytest.fixture
def ingest():
    """Starts workers, each with connections of its own to the context's store."""
    started = []

    def start(context, name, **options):
        started.append(Ingest(context.settings, name, **options))
        return started[-1]

    yield start
    for worker in started:
        worker.stop()

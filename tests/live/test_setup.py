from contextlib import closing
from datetime import UTC, datetime

import pytest

from smokewatch.errors import UserError
from smokewatch.settings.root import Settings, load_settings
from smokewatch.work import Context
from smokewatch_services.ingest.live import build_live, doctor, faults
from smokewatch_services.ingest.live.faults import Backoff, answered
from tests.live.services import TOKEN
from tests.servers.base import free_port
from tests.support import SECRET_KEY

DOUBLING = dict(faults.DOUBLING)  # as it is before the fixtures shorten it
NOW = datetime.fromtimestamp(1_800_000_000, UTC)


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("x", "SMOKEWATCH_SOURCES__X__BEARER_TOKEN"),
        ("mastodon", "sources.mastodon.url .* and sources.mastodon.access_token"),
        ("discourse", "sources.discourse.webhook_secret"),
        ("myspace", "The sources are: bluesky, x, mastodon, discourse"),
    ],
)
def test_a_missing_setting_is_named(make_context, x_api, name, named):
    with pytest.raises(UserError, match=named):
        build_live(make_context(sources={"x": {"url": x_api.url}}), [name], None, False)


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("MASTODON__URL", "example.org", "begins with https://"),
        ("MASTODON__URL", "https://ann:hush@example.org", "no user name"),
        ("BLUESKY__URLS", "https://example.org", "begins with wss://"),
        ("X__BEARER_TOKEN", "hush\nhush", "one line"),
        ("DISCOURSE__WEBHOOK_SECRET", "hush", "12 or more"),
    ],
)
def test_a_bad_setting_is_explained_but_not_quoted(monkeypatch, variable, value, message):
    monkeypatch.setenv(f"SMOKEWATCH_SOURCES__{variable}", value)
    with pytest.raises(UserError, match=message) as caught:
        load_settings()
    assert "hush" not in str(caught.value)


def test_doctor_reports_the_sources_that_have_settings(make_context, x_api):
    assert list(doctor.check(make_context(sources={"discourse": {"host": "0.0.0.0"}}))) == []
    sources = {"x": {"url": x_api.url, "bearer_token": "hush"}, "mastodon": {"timeline": "local"}}
    x, mastodon = doctor.check(make_context(sources=sources))
    assert (x.ok, mastodon.ok) == (True, False)
    assert "at most 500 posts a day" in x.detail
    assert "sources.mastodon.access_token" in mastodon.detail


def test_doctor_asks_for_no_secret_that_the_sources_own_worker_has(postgres, ingest, mastodon):
    def pod(**secrets):
        sources = {"mastodon": {"url": mastodon.url} | secrets}
        kafka = {"servers": f"127.0.0.1:{free_port()}"}
        return Context(
            Settings(database_url=url, secret_key=SECRET_KEY, kafka=kafka, sources=sources)
        )

    url = postgres.new_database()
    web = pod()
    with closing(web.store):
        web.store.migrate()
        (before,) = doctor.check(web)
        ingest(pod(access_token=TOKEN), "mastodon").wait_until("up")
        (after,) = doctor.check(web)
    assert (before.ok, after.ok) == (False, True)
    assert "sources.mastodon.access_token" in before.detail


@pytest.mark.parametrize(
    ("fault", "first", "last"),
    [
        (faults.closed(), [0, 0.25, 0.5], 16),
        (answered(503, {}, NOW), [5, 10, 20], 320),
        (answered(429, {"retry-after": "soon"}, NOW), [60, 120, 240], 960),
        (answered(503, {"retry-after": "12"}, NOW), [12, 12, 20], 320),
        (
            answered(429, {"x-rate-limit-remaining": "0", "x-rate-limit-reset": "1800000200"}, NOW),
            [200, 200, 240],
            960,
        ),
    ],
)
def test_the_back_off_is_the_published_one(monkeypatch, fault, first, last):
    monkeypatch.setattr(faults, "DOUBLING", DOUBLING)
    backoff = Backoff()
    waits = [backoff.after(fault) for _ in range(2000)]
    assert (waits[:3], waits[-1]) == (first, last)

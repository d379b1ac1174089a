from datetime import timedelta

import pytest

from smokewatch.analytics import collection
from smokewatch.analytics.filters import Filters
from smokewatch.errors import UserError
from smokewatch.store import coverage
from smokewatch.work import utc_now
from smokewatch_services.ingest.live import mastodon as connector
from tests.live.payloads import toot
from tests.live.services import HANG_UP, TOKEN
from tests.servers.base import wait_for


@pytest.fixture
def mastodon_context(make_context, mastodon):
    return lambda **more: make_context(
        sources={"mastodon": {"url": mastodon.url, "access_token": f"{TOKEN}\n"} | more}
    )


def test_reads_the_streaming_host_and_honours_opt_outs(
    mastodon_context, ingest, mastodon, streaming_host
):
    mastodon.configuration = {"urls": {"streaming": streaming_host.url.replace("http", "ws")}}
    worker = ingest(mastodon_context(timeline="local"), "mastodon")
    worker.wait_until("up")
    first = toot(1, "#<span>vape</span> " + "é\u2028" * 99 + "end")
    for event, payload in [
        ("update", first),
        ("update", first),
        ("update", toot(2, account={"indexable": False})),
        ("update", toot(3, language="de")),
        ("notification", {"id": "4"}),
        ("status.update", toot(1, "vape edited", edited_at=utc_now().isoformat())),
        ("delete", "117024236332527350"),
        ("update", toot(5)),
    ]:
        streaming_host.push(event, payload)
    worker.wait_for_text("vape 5.")
    worker.stop()
    original, edit, _ = worker.posts
    assert (original.text[:7], original.text.count("é")) == ("#vape é", 99)
    assert (edit.key, edit.revision > original.revision) == (original.key, True)
    assert [deletion.target for deletion in worker.deletions] == ["mastodon:117024236332527350"]
    assert worker.intake.summary.skipped == {"opted out": 1, "language": 1}
    assert worker.seen() == 2
    assert streaming_host.streams[-1].route == "/api/v1/streaming/public/local"


def test_a_bad_token_and_a_closed_feed_fail_at_once(mastodon_context, ingest, mastodon):
    with pytest.raises(UserError, match=r"refused sources\.mastodon\.access_token"):
        ingest(mastodon_context(access_token="wrong"), "mastodon")
    mastodon.configuration = {"timelines_access": {"live_feeds": {"remote": "disabled"}}}
    with pytest.raises(UserError, match="switched off its remote feed"):
        ingest(mastodon_context(), "mastodon")


def dated(time, **fields):
    return toot(int(time.timestamp() * 1000) << 16, created_at=time.isoformat(), **fields)


def ids(statuses):
    return [status["id"] for status in statuses]


def test_a_reconnect_fetches_what_was_missed_and_counts_it_once(mastodon_context, ingest, mastodon):
    worker = ingest(mastodon_context(timeline="local"), "mastodon")
    worker.wait_until("up")
    assert mastodon.pages == []
    before, missed, edited, both = (dated(utc_now() + timedelta(seconds=n)) for n in range(4))
    edited["edited_at"] = utc_now().isoformat()
    mastodon.push("update", before)
    worker.wait_for_text(before["id"])
    mastodon.timeline = [dated(utc_now() - timedelta(hours=1)), before, missed, edited, both]
    mastodon.outgoing.put(HANG_UP)
    mastodon.push("update", both)
    mastodon.push("update", toot(9))
    worker.wait_for_text("vape 9.")
    worker.stop()
    assert [post.id for post in worker.posts] == [*ids([before, missed, edited, both]), "9"]
    assert (worker.seen(), len(worker.spans())) == (5, 1)
    assert {page["local"] for page in mastodon.pages} == {"true"}


@pytest.mark.parametrize("obstacle", [None, "our limit", "the server's limit"])
def test_a_restart_fetches_the_newest_and_leaves_the_rest_a_gap(
    mastodon_context, ingest, mastodon, monkeypatch, caplog, obstacle
):
    context = mastodon_context()
    first = ingest(context, "mastodon")
    first.wait_until("up")
    streamed = dated(utc_now())
    mastodon.push("update", streamed)
    first.wait_for_text(streamed["id"])
    first.stop()

    began = utc_now().replace(microsecond=0)
    times = [began + timedelta(minutes=n) for n in range(1, 101)]
    missed = list(map(dated, times))
    mastodon.timeline = [streamed, *missed]
    if obstacle == "our limit":
        monkeypatch.setattr(connector, "MOST_PAGES", 2)
    elif obstacle:
        mastodon.pages_allowed = 2
    second = ingest(context, "mastodon", ahead=timedelta(hours=2))
    second.wait_for_text(missed[-1]["id"])
    mastodon.push("update", toot(9))
    second.wait_for_text("vape 9.")
    second.stop()

    fetched = missed[20:] if obstacle else missed
    assert [post.id for post in second.posts] == [*ids(fetched), "9"]
    assert second.seen() == len(fetched) + 2
    shown = second.read(collection.gaps, Filters())
    assert [gap.end for gap in shown] == ([times[20]] if obstacle else [])
    assert ("stays a gap" in caplog.text) == bool(obstacle)


def test_silence_that_cannot_be_filled_leaves_a_gap(mastodon_context, ingest, mastodon, caplog):
    mastodon.pages_allowed = 0
    worker = ingest(mastodon_context(silence_seconds=0.5), "mastodon")
    wait_for(worker.spans)
    mastodon.silent = True
    opened = len(mastodon.streams)
    wait_for(lambda: len(mastodon.streams) > opened)
    during, opened = utc_now(), len(mastodon.streams)
    wait_for(lambda: len(mastodon.streams) > opened)
    assert "open but silent" in caplog.text
    mastodon.silent = False
    wait_for(lambda: worker.spans()[-1].end > during)
    assert not any(span.start <= during <= span.end for span in worker.spans())
    assert worker.alerts == []


def test_a_server_that_greets_and_hangs_up_is_down(mastodon_context, ingest, mastodon):
    for _ in range(1000):
        mastodon.outgoing.put(HANG_UP)
    worker = ingest(mastodon_context(), "mastodon")
    wait_for(lambda: len(mastodon.streams) > 2)
    wait_for(lambda: "closed" in worker.read(coverage.heartbeat, "mastodon").trouble)
    worker.ahead = timedelta(minutes=6)
    (alert,) = wait_for(lambda: worker.alerts)
    assert "closed the connection" in alert.reason
    assert worker.spans() == []

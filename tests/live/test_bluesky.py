from datetime import timedelta

import pytest
from prometheus_client import REGISTRY

from smokewatch.errors import UserError
from smokewatch.store import coverage, sources
from smokewatch.store.coverage import Span
from smokewatch_services.ingest.live import keeper
from smokewatch_services.ingest.live.feed import Feed
from tests.live.payloads import at, skeet
from tests.servers.base import wait_for


def settings(*servers, **more):
    return {"bluesky": {"urls": [server.url for server in servers], **more}}


def metric(name):
    return REGISTRY.get_sample_value(f"smokewatch_source_{name}", {"source": "bluesky"})


def test_replays_after_a_reconnect_and_a_restart_count_once(make_sql_context, ingest, jetstream):
    context = make_sql_context(sources=settings(jetstream))
    jetstream.events += [skeet(second) for second in range(40)]
    jetstream.hang_up_after, reconnects = 25, metric("reconnects_total") or 0
    first = ingest(context, "bluesky")
    first.wait_for_text("vape 39.")
    first.wait_until("up")
    assert (metric("up"), metric("reconnects_total")) == (1, reconnects + 1)
    first.stop()
    assert jetstream.queries[0] == {"wantedCollections": ["app.bsky.feed.post"]}
    assert jetstream.queries[1]["cursor"] == [str(skeet(19)["time_us"])]

    # One post arrives late, inside the stretch that is read again.
    jetstream.events += [skeet(37.5), *(skeet(second) for second in range(40, 100))]
    second = ingest(context, "bluesky")
    second.wait_for_text("vape 99.")
    second.stop()
    assert len(first.posts + second.posts) == second.seen() == 101
    assert second.spans() == [Span(at(0), at(99))]
    assert first.alerts == second.alerts == []


def test_what_lies_beyond_the_servers_window_is_a_gap(make_context, ingest, jetstream):
    context = make_context(sources=settings(jetstream))
    jetstream.events += [skeet(0), skeet(10)]
    first = ingest(context, "bluesky")
    first.wait_for_text("vape 10.")
    first.stop()
    jetstream.events = [skeet(90_000), skeet(90_010)]
    second = ingest(context, "bluesky")
    second.wait_for_text("vape 90010.")
    second.stop()
    assert second.read(coverage.gaps, "bluesky", at(0), at(90_010)) == [Span(at(10), at(90_000))]


def test_the_cursor_waits_until_posts_are_safe(make_context, ingest, jetstream):
    context = make_context(sources=settings(jetstream))
    worker = ingest(context, "bluesky")

    def lose(_):
        raise MemoryError

    worker.context.send = lose
    jetstream.events += [skeet(0), skeet(1)]
    wait_for(worker.context.stopping.is_set)
    with pytest.raises(MemoryError):
        worker.stop()
    assert worker.read(sources.get, "bluesky").cursor is None
    assert (worker.seen(), worker.spans()) == (0, [])


def test_bad_frames_and_other_languages_are_counted_and_passed_over(
    make_context, ingest, jetstream
):
    jetstream.events += [
        '{"cut": "vape',
        "[]",
        skeet(0, langs=["ja"]),
        skeet(10**9, "vape from a server with a wrong clock"),
        skeet(1),
        skeet(2),
    ]
    worker = ingest(make_context(sources=settings(jetstream)), "bluesky")
    worker.wait_for_text("vape 2.")
    worker.stop()
    summary = worker.intake.summary
    assert (summary.read, summary.rejected, summary.skipped) == (4, 2, {"language": 1})
    assert worker.spans() == [Span(at(0), at(2))]


def test_a_server_that_only_pings_and_replays_is_down_once(make_context, ingest, jetstream):
    jetstream.events += [skeet(0), skeet(1)]
    worker = ingest(make_context(sources=settings(jetstream, silence_seconds=0.3)), "bluesky")
    worker.wait_for_text("vape 1.")
    wait_for(lambda: len(jetstream.queries) > 2)
    worker.wait_until("reconnecting")
    assert worker.alerts == []

    worker.ahead = timedelta(minutes=6)
    (alert,) = wait_for(lambda: worker.alerts)
    assert (alert.kind, alert.source, alert.live) == ("source_down", "bluesky", True)
    assert "silent" in alert.reason
    assert metric("up") == 0
    assert metric("last_event_age_seconds") > 360
    tried = len(jetstream.queries)
    wait_for(lambda: len(jetstream.queries) > tried)
    assert worker.alerts == [alert]
    assert worker.read(coverage.was_raised, alert)

    jetstream.events.append(skeet(2))
    wait_for(lambda: metric("last_event_age_seconds") < 300)
    worker.ahead *= 2
    wait_for(lambda: len({alert.id for alert in worker.alerts}) == 2, "the next outage's alert")


def test_fails_over_to_the_next_server(make_context, ingest, jetstream, other_jetstream):
    jetstream.refuse = 503
    other_jetstream.events.append(skeet(0))
    worker = ingest(make_context(sources=settings(jetstream, other_jetstream)), "bluesky")
    worker.wait_for_text("vape 0.")
    assert jetstream.queries


def test_a_second_replica_waits_its_turn(make_sql_context, ingest, jetstream, caplog, monkeypatch):
    monkeypatch.setattr(keeper, "PATIENCE_SECONDS", 600)
    context = make_sql_context(sources=settings(jetstream))
    jetstream.events += [skeet(second) for second in range(10)]
    first = ingest(context, "bluesky")
    first.wait_for_text("vape 9.")
    second = ingest(context, "bluesky")
    wait_for(lambda: "Standing by" in caplog.text)
    assert len(jetstream.queries) == 1

    first.stop()
    jetstream.events += [skeet(second) for second in range(10, 20)]
    second.wait_for_text("vape 19.")
    second.stop()
    assert second.seen() == 20


def test_a_replica_that_was_given_up_for_dead_saves_nothing(
    make_sql_context, ingest, jetstream, monkeypatch
):
    monkeypatch.setattr(keeper, "PATIENCE_SECONDS", 0.2)
    context = make_sql_context(sources=settings(jetstream))
    first = ingest(context, "bluesky")
    wait_for(lambda: jetstream.queries)
    with first.context.store._writer:  # it collects on, but cannot reach the database
        jetstream.events += [skeet(second) for second in range(10)]
        first.wait_for_text("vape 9.")
        second = ingest(context, "bluesky")
        second.wait_for_text("vape 9.")
    wait_for(first.context.stopping.is_set)
    with pytest.raises(UserError, match="Another process has taken over bluesky"):
        first.stop()
    second.stop()
    assert second.seen() == 10


def test_a_crash_between_the_cursor_and_the_spans_leaves_no_false_gap(
    make_context, ingest, jetstream, monkeypatch
):
    context = make_context(sources=settings(jetstream))
    jetstream.events += [skeet(0), skeet(10)]
    with monkeypatch.context() as crash:
        crash.setattr(Feed, "covered", lambda _: [])
        first = ingest(context, "bluesky")
        first.wait_for_text("vape 10.")
        first.stop()
    jetstream.events.append(skeet(20))
    second = ingest(context, "bluesky")
    second.wait_for_text("vape 20.")
    second.stop()
    assert second.spans() == [Span(at(0), at(20))]

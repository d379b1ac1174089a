from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from smokewatch.store import coverage, outbox, sources
from smokewatch.store.coverage import Heartbeat, Span, watch_sources
from smokewatch.store.schema import alerts
from smokewatch.store.schema import coverage as table
from tests.live.payloads import at, skeet
from tests.servers.base import wait_for

CLUSTER = {"servers": ["127.0.0.1:1"]}  # never contacted
STRETCHES = st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted)


def test_spans_and_gaps_divide_time_in_any_order(make_sql_context):
    context = make_sql_context()

    @given(st.lists(st.lists(STRETCHES, max_size=3), max_size=4), STRETCHES)
    def check(saves, period):
        with context.store.write() as db:
            db.execute(table.delete())
            sources.register_live(db, "x", prefiltered=True)
            for save in saves:
                coverage.extend(db, "x", [Span(at(start), at(end)) for start, end in save])
            spans, gaps = coverage.spans(db, "x"), coverage.gaps(db, "x", *map(at, period))
            assert coverage.gaps(db, "an archive", *map(at, period)) == []

        def seconds(found):
            return [s for span in found for s in range(30) if span.start <= at(s) < span.end]

        collected = {s for save in saves for stretch in save for s in range(*stretch)}
        assert seconds(spans) == sorted(collected)
        assert seconds(gaps) == sorted(set(range(*period)) - collected)
        assert spans == coverage.merged(spans)

    check()


def beat(context, seconds, **fields):
    state = {"holder": "a", "written_at": at(seconds), "heard_at": at(seconds)} | fields
    with context.store.write() as db:
        sources.register_live(db, "x", prefiltered=True)
        coverage.beat(db, "x", Heartbeat(**state))


def watch(context, *times):
    """Look at each of the times, and return the alerts that this published."""
    sent = []
    for time in times:
        context.now = lambda time=time: at(time) if isinstance(time, int) else time
        watch_sources(context)
    outbox.relay(context.store, sent.extend)
    return [alert for _, alert in sent]


def change(context, **sections):
    context.settings = context.settings.model_copy(
        update={
            name: getattr(context.settings, name).model_copy(update=fields)
            for name, fields in sections.items()
        }
    )


def test_a_dead_ingest_gives_one_alert_an_outage(make_sql_context):
    context = make_sql_context()
    beat(context, 0)
    assert watch(context, 100, 290) == []
    (alert,) = watch(context, 310, 320, 340, 400, 90_000)
    assert (alert.kind, alert.source, alert.created_at) == ("source_down", "x", at(0))
    assert alert.reason.endswith("No process is collecting it.")
    beat(context, 90_001)
    (later,) = watch(context, 90_002, 91_000, 92_000)
    assert later.id != alert.id


def test_old_heartbeats_after_an_outage_of_the_database_page_nobody(make_context):
    context = make_context()
    beat(context, 0)
    assert watch(context, 3600, 3610) == []
    beat(context, 3612)
    assert watch(context, 3620, 3660) == []


@pytest.mark.parametrize("clustered", [False, True])
def test_an_orderly_stop_pages_only_a_cluster_and_only_if_it_lasts(make_context, clustered):
    context = make_context()
    change(context, kafka=CLUSTER if clustered else {})
    beat(context, 0, stopped=True)
    assert watch(context, 60, 120, 290) == []
    reasons = [alert.reason for alert in watch(context, 400, 500, 600)]
    assert [coverage.STOPPED in reason for reason in reasons] == [True] * clustered


def test_retiring_a_source_withdraws_its_alert_for_good(make_context):
    context = make_context()
    beat(context, 0)
    (alert,) = watch(context, 400, 500)
    change(context, sources={"retired": ("x",)})
    (notice,) = watch(context, 600, 700, 800)
    assert (notice.id, notice.withdrawn) == (alert.id, True)


def test_ingest_collects_and_alerts_while_the_database_is_down(
    make_context, postgres, ingest, jetstream
):
    context = make_context(
        database_url=postgres.new_database(),
        secret_key="k" * 32,
        sources={"bluesky": {"urls": [jetstream.url], "silence_seconds": 0.3}},
    )
    jetstream.events.append(skeet(0))
    worker = ingest(context, "bluesky")
    wait_for(worker.seen)
    postgres.stop()
    try:
        jetstream.events += [skeet(second) for second in range(1, 10)]
        worker.wait_for_text("vape 9.")
        tried = len(jetstream.queries)
        wait_for(lambda: len(jetstream.queries) > tried + 1)
        worker.ahead = timedelta(minutes=6)
        (alert,) = wait_for(lambda: worker.alerts)
    finally:
        postgres.start()
    context.store.close()

    def stored():
        with context.store.read() as db:
            return db.scalars(select(alerts.c.id)).all()

    wait_for(stored)
    worker.stop()
    assert (worker.seen(), worker.spans()) == (10, [Span(at(0), at(9))])
    # The watcher knows the outage for the same one.
    change(context, kafka=CLUSTER)
    later = worker.context.now()
    assert watch(context, later, later + timedelta(hours=1)) == []
    assert stored() == [alert.id]

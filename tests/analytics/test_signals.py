"""Spikes and emerging terms."""

from datetime import timedelta

import numpy as np
import pytest

from smokewatch.analytics import collection, emerging, terms, topics
from smokewatch.analytics.rollup import roll_up
from smokewatch.analytics.signals import signals
from smokewatch.analytics.sources import Collection, archive_shares
from smokewatch.analytics.spikes import Stream, spikes
from smokewatch.analytics.upkeep import Findings, catch_up
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.errors import UserError
from smokewatch.events import Alert, Signal
from smokewatch.settings.signals import SignalsSettings
from smokewatch.store import coverage
from tests.analytics.streams import announced, claim, day, deleted, posts, read, saw, steady
from tests.support import START, classified, store


def stream(counts, seen=None, source="s"):
    """One series, by day. None is a day that was not collected."""
    days = {day(number): n for number, n in enumerate(counts) if n is not None}
    totals = seen and {day(number): n for number, n in enumerate(seen)}
    collected = Collection(source, posts=days, seen=totals, shares=dict.fromkeys(days, 1))
    return Stream(collected, {when: {"x": n} for when, n in days.items()})


def last_day_spikes(*streams):
    last = max(when for one in streams for when in one.counts)
    return bool(spikes(last, streams, SignalsSettings()))


@pytest.mark.parametrize(
    ("counts", "seen", "spike"),
    [
        pytest.param([50] * 28 + [100], None, True, id="double"),
        pytest.param([50] * 28 + [60], None, False, id="noise"),
        pytest.param([50] * 28 + [100], [5000] * 28 + [10_000], False, id="all traffic doubles"),
        pytest.param([50] * 28 + [30], [5000] * 28 + [500], True, id="early in the day"),
        pytest.param([50] * 21 + [None] * 7 + [55], None, False, id="after a gap"),
        pytest.param([50] * 21 + [4] * 7 + [55], None, False, id="after days cut short"),
        pytest.param([50] * 6 + [500], None, False, id="too little history"),
        pytest.param([50] * 7 + [150], None, True, id="just enough history"),
        pytest.param([0] * 28 + [4], None, False, id="too few"),
        pytest.param([0] * 28 + [6], None, True, id="from nothing"),
        pytest.param([10] * 20 + [400] + [10] * 7 + [40], None, True, id="after a spike"),
        pytest.param(([20] * 5 + [90, 20]) * 4 + [20] * 5 + [95], None, False, id="every Saturday"),
        pytest.param(([20] * 5 + [90, 20]) * 4 + [20, 90], None, True, id="on a Tuesday"),
        pytest.param([round(200 * 1.03**n) for n in range(50)], None, False, id="growth"),
        pytest.param([20, 90, 45, 130, 30, 60] * 6 + [140], None, False, id="overdispersed"),
    ],
)
def test_what_is_a_spike(counts, seen, spike):
    assert last_day_spikes(stream(counts, seen)) == spike


def test_a_source_that_starts_is_no_spike():
    assert not last_day_spikes(stream([10] * 29), stream([None] * 28 + [500], source="new"))


def test_false_alarms_stay_near_the_level_that_is_set():
    counts = np.random.default_rng(0).negative_binomial(10, 0.25, 260).tolist()
    one = [stream(counts)]
    assert sum(bool(spikes(day(n), one, SignalsSettings())) for n in range(60, 260)) <= 14


def test_an_archives_empty_days_are_gaps_only_where_posts_were_due():
    assert day(10) not in archive_shares({day(n): 40 for n in range(20) if n != 10})
    sparse = archive_shares({day(n): 1 for n in (0, 3, 6, 9, 60)})
    assert sorted(sparse) == [day(n) for n in (*range(10), 60)]


def series(context, **filters):
    catch_up(context)
    return sorted(row.series for row in read(context, signals, **filters))


def test_a_signal_is_announced_once_and_withdrawn_with_its_posts(make_sql_context):
    context = make_sql_context()
    burst = posts(14, 12, "hookah teens", product="hookah", claims=[claim("hookah")])
    hidden = posts(14, 1, product="hookah", private=True)
    store(context, *steady(range(15), 50), *burst, *hidden)
    assert series(context) == ["claim:hookah/CAUSE/cough", "product:hookah", "topic:youth"]
    (row,) = read(context, signals, product="hookah")
    assert (row.day, row.observed, row.sources) == (day(14), 13, {"test": 13})
    assert row.expected < 0.2
    assert len(row.examples) == 5
    assert set(row.examples) <= {post.key for post in burst}

    events = announced(context)
    alerts = [event for event in events if isinstance(event, Alert)]
    assert [(alert.kind, alert.live) for alert in alerts] == [("spike", False)] * 3
    assert sum(isinstance(event, Signal) for event in events) == 3
    store(context, *posts(20, 1))
    catch_up(context)
    assert not announced(context)

    store(context, *map(deleted, burst))
    assert not series(context)
    events = announced(context)
    assert [event.withdrawn for event in events] == [True] * 6
    assert {e.id for e in events if isinstance(e, Alert)} == {alert.id for alert in alerts}


def test_history_that_arrives_late_gives_the_same_signals(make_context):
    history, burst = steady(range(14)), posts(14, 30)
    at_once, late = make_context(), make_context()
    store(at_once, *history, *burst)
    store(late, *reversed(burst))
    assert not series(late)
    store(late, *history)
    assert series(late) == series(at_once) == ["category:personal", "product:vape"]
    assert read(late, signals) == read(at_once, signals)


def test_one_account_or_one_text_makes_no_spike_and_no_term(make_context):
    context = make_context()
    copies = [classified(f"c{n}", 15 * 24, text="zorbix cigar", product="cigar") for n in range(40)]
    flood = posts(14, 40, "blorp", product="hookah", author="spammer")
    store(context, *steady(range(16), 8), *flood, *copies)
    assert not series(context)
    assert not read(context, terms.terms)


def test_a_new_topic_finds_past_signals_and_takes_them_away_when_removed(make_context):
    context = make_context()
    store(context, *steady(range(14), 10), *posts(14, 10, "vape tax"))
    assert not series(context)
    with context.store.write() as db:
        topics.save(db, "Vape Tax", "tax")
    assert series(context) == ["topic:vape-tax"]
    with context.store.write() as db:
        topics.remove(db, "vape-tax")
    assert not series(context)


@pytest.mark.parametrize(("days_later", "pages"), [(0, True), (5, False)])
def test_a_live_spike_pages_only_in_the_present(make_context, days_later, pages):
    context = make_context()
    context.now = lambda: START + timedelta(days=14 + days_later, hours=13)
    saw(context, dict.fromkeys([*range(9), 12, 13, 14], 1000), live=True)
    spans = [(0, 9), (12, 14.5)]
    with context.store.write() as db:
        collected = [coverage.Span(*(START + timedelta(n) for n in span)) for span in spans]
        coverage.extend(db, "test", collected)
    store(context, *steady([*range(9), 12, 13]), *posts(14, 30))
    catch_up(context)
    assert {event.live for event in announced(context) if isinstance(event, Alert)} == {pages}
    (gap,) = read(context, collection.gaps)
    assert (gap.start.date(), gap.end.date()) == (day(9), day(12))


def test_a_live_source_is_followed_at_a_pace_and_nothing_is_lost(make_sql_context, monkeypatch):
    context, redone = make_sql_context(), []
    clock = [START + timedelta(days=14, hours=13)]
    context.now = lambda: clock[0]
    saw(context, dict.fromkeys(range(15), 1000), live=True)
    burst = posts(10, 30)
    store(context, *steady(range(15)), *burst)
    catch_up(context)
    findings = Findings(context)

    def slow(db, when, *_):
        redone.append((when - day(0)).days)
        clock[0] += timedelta(seconds=2)
        return []

    def after(seconds, *events):
        """The days that the timer redoes."""
        redone.clear()
        store(context, *events)
        roll_up(context.store, context.stopping)
        clock[0] += timedelta(seconds=seconds)
        findings.keep_up()
        return redone

    monkeypatch.setattr(emerging, "rising", slow)
    assert after(10) == []
    assert after(10, *posts(14, 1)) == [14]
    assert after(10, *posts(14, 1), *posts(10, 1)) == [10, 11, 12, 13, 14]
    assert after(10, *posts(14, 30), *map(deleted, burst), classified("undated", None)) == []
    assert after(40) == [14]
    assert {row.day for row in read(context, signals)} == {day(10), day(14)}
    assert after(1, *posts(13, 1, source="file")) == [13, 14]
    assert after(300) == [10, 11, 12, 13, 14]
    assert {row.day for row in read(context, signals)} == {day(14)}
    assert after(3600) == []


def test_daily_files_share_a_history(make_context):
    context = make_context()
    for number in (*range(5), *range(7, 12)):
        store(context, *posts(number, 20, source=f"file{number}"))
    store(context, *posts(12, 9, "zorbix", product="hookah", source="last"))
    assert series(context, source="last") == ["product:hookah"]
    assert [row.term for row in read(context, terms.terms, source="last")] == ["zorbix"]
    assert [(gap.start.date(), gap.end.date()) for gap in read(context, collection.gaps)] == [
        (day(5), day(7))
    ]


def test_the_end_of_an_overlap_between_two_files_is_no_spike(make_context):
    context = make_context()
    saw(context, dict.fromkeys(range(14), 1000), "january")
    saw(context, dict.fromkeys(range(15), 1000), "all")
    store(context, *steady(range(14), 10, source="january"), *posts(14, 10, source="all"))
    assert not series(context)


def test_days_emptied_by_retention_are_not_taken_for_quiet_ones(make_context):
    context = make_context(privacy={"retention_days": 3})
    context.now = lambda: START + timedelta(days=30, hours=13)
    saw(context, dict.fromkeys(range(31), 1000), live=True)
    store(context, *steady(range(28, 31), 10))
    assert not series(context)


def test_a_lexicon_change_raises_no_spike_and_hides_none(make_context):
    context = make_context()
    new = {"lexicon_version": "lexicon-2"}
    store(
        context,
        *steady(range(14), 25),
        *steady(range(14, 30), 25, **new),
        *steady(range(14, 30), 40, matched_terms=("zorbix",), **new),
        *posts(16, 6, product="hookah", **new),
    )
    assert series(context) == ["product:hookah"]
    changes = read(context, collection.lexicon_changes)
    assert [(change.day, change.version) for change in changes] == [(day(14), "lexicon-2")]


def test_rising_words_are_proposed_until_decided_or_deleted(make_sql_context):
    context = make_sql_context()
    rising = posts(16, 8, "vape for #zorbix juul blorp")
    slow = steady(range(10, 17), 2, text="vape creeper")
    private = posts(16, 8, "vape confidential", private=True)
    cannabis = posts(16, 8, "kush", category="other_drug", product="none")
    store(context, *steady(range(-14, 17), 15), *rising, *slow, *private, *cannabis)

    def proposed(**filters):
        catch_up(context)
        return {row.term: row.days for row in read(context, terms.proposals, **filters)}

    assert proposed() == {"#zorbix": 1, "blorp": 1, "creeper": 7}
    assert set(proposed(topic="juul")) == {"#zorbix", "blorp"}
    current = CurrentLexicon(context)
    with context.store.write() as db:
        terms.accept(db, " #Zorbix", "test", START)
        terms.dismiss(db, "creeper", "test", START)
    current.refresh()
    assert current.lexicon.match("new zorbix out")
    assert set(proposed()) == {"blorp"}
    with context.store.write() as db:
        terms.retract(db, "#zorbix")
    assert set(proposed()) == {"#zorbix", "blorp"}
    store(context, *map(deleted, rising))
    assert not proposed()


@pytest.mark.parametrize("term", ["", "!!", "a*b", "# note", "[list], a", "a\0b", "x" * 201])
def test_a_term_that_would_break_the_filter_is_refused(make_context, term):
    with make_context().store.write() as db, pytest.raises(UserError):
        terms.accept(db, term, "test", START)

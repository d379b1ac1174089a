"""The roll-ups follow the posts, on both databases."""

import random
from collections import Counter

import pytest
from sqlalchemy import select

from smokewatch.analytics import claims, clusters, quitting, rollup, text_index, topics, volume
from smokewatch.analytics.filters import Filters
from smokewatch.analytics.search import search
from smokewatch.analytics.upkeep import catch_up
from smokewatch.errors import UserError
from smokewatch.events import Count
from smokewatch.history.keeper import HistoryKeeper
from smokewatch.psycholinguistics import profile
from smokewatch.settings.root import Settings
from smokewatch.store import analytics_schema as tables
from smokewatch.store.posts import relabel
from tests.analytics.streams import announced, claim, day, deleted, posts, read, saw
from tests.support import START, classified, store

ROLLUPS = [
    *(tables.daily_counts, tables.daily_claims, tables.daily_profiles, tables.daily_versions),
    *(tables.daily_words, tables.daily_matches, tables.messages),
]


@pytest.fixture
def context(make_sql_context):
    return make_sql_context()


def contents(context):
    with context.store.read() as db:
        rows = {table.name: sorted(db.execute(select(table))) for table in ROLLUPS}
        return rows | {"index": sorted(db.scalars(select(tables.post_search.c.tokens)))}


def texts(context, *arguments, **filters):
    return sorted(post.text for post in read(context, search, *arguments, **filters).posts)


def random_post(chance, name, **fields):
    return classified(
        name,
        chance.choice([None, 1, 2, 3, 25, 26]),
        text=" ".join(chance.choices(["zyn", "school", "mint", "#vape", "juul"], k=2)),
        source=chance.choice("ab"),
        author=chance.choice([None, "x", "x", "y"]),
        product=chance.choice(["vape", "oral"]),
        status=chance.choice(["unknown", "former"]),
        claims=chance.choice([[], [claim()]]),
        repost=chance.random() < 0.3,
        private=chance.random() < 0.2,
        **fields,
    )


def test_order_batching_edits_and_deletions_leave_what_a_fresh_count_gives(context, make_context):
    chance = random.Random(1)
    first = [random_post(chance, name) for name in range(120)]
    edits = [random_post(chance, name, revision=1) for name in range(25)]
    events = [*first, *edits, *map(deleted, first[15:45])]
    chance.shuffle(events)
    for start in range(0, len(events), 25):
        store(context, *events[start : start + 25])
        rollup.roll_up(context.store, context.stopping)
        if start == 50:
            with context.store.write() as db:
                topics.save(db, "mine", "zyn -school")

    fresh = make_context()
    survivors = [*edits[:15], *first[45:]]
    store(fresh, *survivors)
    with fresh.store.write() as db:
        topics.save(db, "mine", "zyn -school")
    for one in (context, fresh):
        with one.store.write() as db:
            relabel(db, first[-1].key, {"product": "hookah", "status": "current"}, START)
        catch_up(one)

    assert contents(context) == contents(fresh)
    assert all(contents(fresh).values())
    counts = read(context, volume.counts)
    messages = {(post.text, post.created_at and post.created_at.date()) for post in survivors}
    assert sum(row.posts for row in counts) == len(survivors)
    assert sum(row.distinct for row in counts) == len(messages)

    store(context, *map(deleted, survivors))
    catch_up(context)
    assert not any(contents(context).values())


def test_a_batch_prepared_while_another_process_took_its_turn_is_not_counted_twice(
    make_context, monkeypatch
):
    context, original = make_context(), rollup.entry_of
    store(context, *posts(0, 3))

    def interrupted(*arguments):
        monkeypatch.setattr(rollup, "entry_of", original)
        catch_up(context)
        return original(*arguments)

    monkeypatch.setattr(rollup, "entry_of", interrupted)
    catch_up(context)
    assert read(context, volume.totals) == [volume.Total("personal", 3)]


def test_a_message_counts_once_across_sources_and_once_within_each(context):
    store(
        context,
        classified(1, 1, text="one message", source="a"),
        classified(2, 2, text="RT @x: one message", source="a", product="oral"),
        classified(3, 3, text="One message!", source="b"),
    )
    catch_up(context)

    def total(**filters):
        return sum(row.posts for row in read(context, volume.volume, "product", **filters))

    assert (total(), total(distinct=True)) == (3, 1)
    assert [total(distinct=True, source=name) for name in "ab"] == [1, 1]


def test_rates_use_only_sources_with_a_denominator_and_gaps_have_no_rows(context):
    saw(context, {0: 1000, 1: 2000, 3: 1000})
    store(context, *posts(0, 2), *posts(0, 5, source="keyword"), *posts(3, 1), classified(-1, None))
    catch_up(context)
    rows = [(r.day, r.posts, r.seen, r.rate) for r in read(context, volume.volume, "total")]
    assert rows == [(day(0), 7, 1000, 20), (day(1), 0, 2000, 0), (day(3), 1, 1000, 10)]
    assert [(r.posts, r.rate) for r in read(context, volume.volume, "total", "week")] == [(8, 7.5)]
    assert read(context, volume.volume, source="keyword")[0].rate is None
    span = read(context, volume.span)
    assert (span.first, span.last, span.posts, span.undated) == (day(0), day(3), 9, 1)


def test_stray_and_absurd_dates_are_counted_but_do_not_stretch_the_usual_span(make_context):
    context = make_context()
    times = [START.replace(year=year) for year in (1, 1969)]
    times.append(START.replace(year=9999, month=12, day=31))
    store(context, *posts(0, 300), *(classified(t.year * -1, created_at=t) for t in times))
    catch_up(context)
    span = read(context, volume.span)
    assert (span.first.year, span.last.year) == (1, 9999)
    assert span.usual_first == span.usual_last == day(0)
    assert texts(context, start=times[1].date(), end=times[1].date()) == ["vape post -1969"]


def test_the_index_and_the_topics_agree_on_every_kind_of_query(context):
    written = [
        "Nicotine pouches at school",
        "my #Zyn pouch, e-cig and café",
        "pouches of nicotine aren't for schoolkids",
        "Курение 电子烟 vape",
    ]
    store(context, *(classified(n, text=text) for n, text in enumerate(written)))
    answers = {
        "nicotine pouches and school": [0],
        "“nicotine pouch”": [0],
        "school*": [0, 2],
        '"for school*"': [2],
        "zyn OR school, курение": [0, 1, 3],
        "pouch -(school OR #zyn)": [2],
        "NOT pouch": [3],
        "E-CIG cafe product:vape": [1],
        "aren’t": [2],
        "电子烟 -category:personal": [],
        "'; drop table posts": [],
    }
    with context.store.write() as db:
        for number, query in enumerate(answers):
            topics.save(db, f"t{number}", query)
    catch_up(context)
    for number, (query, found) in enumerate(answers.items()):
        wanted = sorted(written[n] for n in found)
        assert texts(context, query) == texts(context, topic=f"t{number}") == wanted, query


@pytest.mark.parametrize(
    "query",
    [
        "",
        "(a",
        "a)",
        '"a',
        "a OR",
        "severity:red",
        "product:gum",
        "a*b",
        "🚬",
        "(" * 99,
        "a " * 3000,
    ],
)
def test_a_malformed_query_is_refused(query):
    with pytest.raises(UserError):
        topics.parse(query)


def test_search_pages_from_the_newest_to_the_undated(context):
    store(context, *(classified(n, hours) for n, hours in enumerate([30, None, 1, 2, 50])))
    catch_up(context)
    ids, before = [], None
    with context.store.read() as db:
        while not ids or before:
            page = search(db, Filters(), "vape", before=before, limit=2)
            ids, before = ids + [post.id for post in page.posts], page.next
    assert ids == ["4", "0", "3", "2", "1"]
    assert len(texts(context, start=day(1), end=day(1))) == 1


def test_an_analyst_learns_nothing_of_a_private_post_or_of_any_severity(context):
    private = [classified(n, text="secret juul", private=True) for n in (1, 2)]
    store(context, *private, classified(3, severity="red", author="x"))
    with context.store.write() as db:
        topics.save(db, "probe", "secret")
    catch_up(context)
    (seen,) = read(context, search).posts
    assert (seen.id, seen.severity, seen.author) == ("3", None, None)
    assert not texts(context, "secret")
    assert not read(context, clusters.clusters)
    assert read(context, volume.totals, "topic") == [volume.Total("juul", 2)]
    assert "secret" not in str(contents(context)["daily_words"])
    assert len(read(context, search, "secret", None, True).posts) == 2


def test_no_file_keeps_the_words_of_a_deleted_post(make_context):
    context = make_context()
    doomed = classified("doomed", text="vape qzxjkvword")
    for batch in ([doomed, *posts(0, 200)], posts(1, 200), [deleted(doomed)]):
        store(context, *batch)
        rollup.roll_up(context.store, context.stopping)

    def held():
        context.store.scrub()
        return b"zxjkvword" in context.store.file.read_bytes()

    assert held()
    text_index.scrub(context.store)
    assert not held()


@pytest.mark.parametrize("few", [0, clusters.FEW_POSTS])
def test_clusters_are_the_largest_within_the_filters(context, monkeypatch, few):
    monkeypatch.setattr(clusters, "FEW_POSTS", few)
    copies = {"wide": [0, 0, 1, 1, 2], "late": [2, 2, 2], "pair": [2, 2], "once": [2]}
    store(
        context,
        *(classified((t, n), d * 24, text=t) for t in copies for n, d in enumerate(copies[t])),
    )
    catch_up(context)
    rows = read(context, clusters.clusters)
    assert [(row.text, row.posts) for row in rows] == [("wide", 5), ("late", 3), ("pair", 2)]
    assert (rows[0].first_day, rows[0].last_day, rows[0].share) == (day(0), day(2), 0.45455)
    assert [row.text for row in read(context, clusters.clusters, 1, start=day(2))] == ["late"]
    assert texts(context, "", rows[1].series) == ["late"] * 3


def test_claims_statuses_moves_and_profiles(context):
    said = ["I smoke daily", "We are so happy that I quit!"]
    store(
        context,
        classified(1, 0, text=said[0], author="x", status="current", claims=[claim(), claim()]),
        classified(2, 2400, text=said[1], author="x", status="former", product="oral"),
        classified(3, 24, text=said[1], author="y", status="current", claims=[claim("snus")]),
    )
    HistoryKeeper(context.settings, context.store, context.now).catch_up()
    catch_up(context)
    assert [(r.item, r.posts) for r in read(context, claims.claims)] == [("snus", 1), ("vaping", 1)]
    assert read(context, claims.claims_over_time, "week") == [claims.ClaimDay(day(0), "CAUSE", 2)]
    assert texts(context, "", claims.claim_series("vaping", "CAUSE", "cough")) == said[:1]
    assert [r.status for r in read(context, quitting.statuses)] == ["current", "former"]
    assert read(context, quitting.statuses, end=day(0)) == [quitting.StatusRow("former", 1)]
    assert read(context, quitting.moves, product="oral") == [quitting.Move("current", "former", 1)]
    assert read(context, quitting.moves, product="vape") == []
    means = {r.feature: r.mean for r in read(context, quitting.profiles) if r.status == "current"}
    one, two = map(profile, said)
    assert means == pytest.approx({name: (one[name] + two[name]) / 2 for name in one}, abs=0.01)


def test_published_counts_are_absolute_revised_and_zeroed(context, monkeypatch):
    def told():
        catch_up(context)
        counts = [event for event in announced(context) if isinstance(event, Count)]
        return Counter((count.day, count.posts, count.seen) for count in counts)

    first, undated = posts(0, 2), classified("undated", None)
    store(context, *first, undated)
    assert not told()
    monkeypatch.setattr(Settings, "clustered", True)
    assert told() == Counter([(day(0), 2, None), (None, 1, None)])
    store(context, *posts(0, 1))
    saw(context, {0: 50})
    assert told() == Counter([(day(0), 3, 50)])
    store(context, deleted(undated))
    assert told() == Counter([(None, 0, None)])
    assert not told()

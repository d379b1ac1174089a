"""What the pages say, read without a browser."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from smokewatch.store import coverage, sources
from smokewatch.store import learning_schema as learning
from tests.analytics.streams import claim, day, posts, saw, steady
from tests.dashboard.pages import PAGES, downloads, fill, get, link, table, words
from tests.support import START, classified, json_lines


@pytest.fixture
def client(site):
    return site.client("analyst")


def test_every_page_and_download_works_on_both_databases(make_site, make_sql_context):
    site = make_site(make_sql_context())
    client = site.client("analyst")
    assert all(get(client, path) for path in PAGES)
    assert "No posts yet" in get(client, "/")

    copies = [classified(f"copy-{n}", text="one vape message") for n in range(2)]
    spike = posts(14, 30, "hookah zorbix", product="hookah", status="current", claims=[claim()])
    fill(site.context, *steady(range(15), 6), *spike, *copies)
    narrowed = {"start": "2026-03-03", "source": "test", "product": "hookah", "distinct": "true"}
    pages = [get(client, path, **query) for path in PAGES for query in ({}, narrowed)]
    addresses = {address for page in pages for address in downloads(page)}
    assert len(addresses) > 60
    assert all(get(client, address) for address in addresses if "format=csv" in address)


def test_a_gap_is_missing_and_a_quiet_day_is_zero(site, client):
    fill(site.context, *steady([0, 1, 2, 5], 12), *posts(1, 1, product="cigar"))
    page = get(client, "/", product="cigar")
    assert table(page, "categories-chart-values") == {
        "Mon 2 Mar 2026": ["0", ""],
        "Tue 3 Mar 2026": ["1", ""],
        "Wed 4 Mar 2026": ["0", ""],
        "Thu 5 Mar 2026": ["no data", "Gap in test"],
        "Fri 6 Mar 2026": ["no data", "Gap in test"],
        "Sat 7 Mar 2026": ["0", ""],
    }
    assert '<rect class="gap" x="50.0%" width="33.33%"' in page


def test_a_week_that_is_not_whole_says_so(site, client):
    fill(site.context, *steady(range(9)))
    assert table(get(client, "/", step="week"), "categories-chart-values") == {
        "Week of 2 Mar 2026": ["21", ""],
        "Week of 9 Mar 2026": ["6", "Only part of this week"],
    }


def test_a_source_that_fell_silent_is_announced_and_shaded(site, client):
    heard = START + timedelta(days=2)
    with site.context.store.write() as db:
        sources.register_live(db, "bluesky", prefiltered=True)
        coverage.extend(db, "bluesky", [coverage.Span(START, heard)])
        coverage.beat(
            db, "bluesky", coverage.Heartbeat(holder="a", heard_at=heard, written_at=heard)
        )
    fill(site.context, *steady([0, 1], source="bluesky"), *steady(range(4)))
    page = get(client, "/")
    assert "bluesky is not being collected" in words(page)
    notes = [cells[-1] for cells in table(page, "categories-chart-values").values()]
    assert notes == ["", "", "Gap in bluesky", "Gap in bluesky"]
    assert table(page, "sources")["bluesky"][0].startswith("Down")


def test_a_lexicon_change_is_marked(site, client):
    fill(site.context, *steady([0, 1]), *steady([2], lexicon_version="lexicon-2"))
    page = get(client, "/")
    assert table(page, "categories-chart-values")["Wed 4 Mar 2026"] == ["3", "Lexicon changed"]
    assert '<line class="change" x1="66.67%"' in page


def test_a_rate_needs_a_denominator(site, client):
    fill(site.context, *steady([0, 1]))
    assert "These posts have no rate" in get(client, "/", measure="rate")
    saw(site.context, {0: 1000, 1: 3000})
    rates = table(get(client, "/", measure="rate"), "categories-chart-values")
    assert [cells[0] for cells in rates.values()] == ["30", "10"]


def test_a_download_holds_what_its_chart_shows(site, client):
    copies = [classified(f"copy-{n}", 12, text="one vape message") for n in range(4)]
    fill(site.context, *steady([0, 1, 2]), *copies, *posts(0, 2, product="cigar"))
    for count, expected in (("", [7, 3]), ("true", [4, 3])):
        page = get(client, "/", product="vape", end="2026-03-03", distinct=count)
        shown = [int(cells[0]) for cells in table(page, "categories-chart-values").values()]
        rows = json_lines(get(client, link(page, "categories-jsonl")))
        assert shown == [row["posts"] for row in rows] == expected
    assert rows[0]["model_version"] == "model-1"
    assert client.get(link(page, "categories-parquet")).content.startswith(b"PAR1")


def test_undated_posts_are_counted_outside_the_charts(site, client):
    fill(site.context, classified(1, None, claims=[claim()]))
    assert "These posts have no dates" in get(client, "/")
    assert table(get(client, "/claims"), "claims") == {"Vaping said to cause cough": ["", "1"]}
    assert table(get(client, "/"), "product-totals") == {"Vape": ["", "1"]}
    fill(site.context, classified(2))
    page = get(client, "/", product="Vape")
    assert '<option value="vape" selected>' in page
    assert table(page, "category-totals") == {"Personal": ["", "2"]}
    assert json_lines(get(client, link(page, "category-totals-jsonl")))[0]["posts"] == 2
    assert "category-totals" not in get(client, "/", start=day(0))
    assert "1 post without a date is in no chart" in words(get(client, "/"))


@pytest.mark.parametrize("year", [1, 1970, 9999])
def test_a_stray_date_does_not_squash_the_chart(site, client, year):
    stray = classified("stray", created_at=datetime(year, 12, 31, 23, tzinfo=UTC))
    fill(site.context, *steady(range(5), 30), stray)
    page = get(client, "/")
    assert len(table(page, "categories-chart-values")) == 5
    assert "dated far outside these charts" in page
    for path in PAGES:
        assert len(get(client, path, start="0001-01-01", end="9999-12-31", step="day")) < 1_500_000


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"start": "3 March"}, "write the start date as in"),
        ({"start": "2026-03-05", "end": "2026-03-01"}, "start date is after the end date"),
        ({"source": "tset"}, "The sources are: test"),
        ({"topic": "none"}, "No topic has this name"),
        ({"query": '"open'}, "leaves a quotation mark open"),
    ],
)
def test_a_mistake_is_explained_beside_the_form(site, client, query, message):
    fill(site.context, classified(1))
    page = get(client, "/posts", 400, **query)
    assert message in words(page)
    assert 'id="filters"' in page
    assert message in json.loads(get(client, "/api/posts", 400, **query))["detail"]


def test_dates_that_hold_nothing_point_to_those_that_do(site, client):
    fill(site.context, *steady([0, 1]))
    assert "met from 2 Mar 2026 to 3 Mar 2026" in words(get(client, "/", start="2026-06-01"))
    assert "Too little history" in get(client, "/signals")


def test_claims_narrow_by_relation_and_pair(site, client):
    fill(
        site.context,
        *posts(0, 3, claims=[claim("vaping", "CAUSE", "copd")]),
        *posts(1, 2, claims=[claim("vaping", "DENIED", "copd")]),
        *posts(1, 1, claims=[claim("nicotine", "BENEF", "anxiety")]),
    )
    assert table(get(client, "/claims"), "pairs") == {"Vaping": ["5", ""], "Nicotine": ["", "1"]}
    assert table(get(client, "/claims", relation="DENIED"), "pairs") == {"Vaping": ["2"]}
    page = get(client, "/claims", item="vaping", condition="copd")
    assert list(table(page, "claims")) == [
        "Vaping said to cause COPD",
        "Vaping said not to affect COPD",
    ]
    assert [*table(page, "over-time-chart-values").values()] == [["3", "0", ""], ["0", "2", ""]]


def test_paging_reaches_every_post_once(site, client):
    fill(site.context, *steady(range(3), 10))
    first = get(client, "/posts", query="vape")
    second = get(client, link(first, "older"))
    assert [page.count('<article class="post">') for page in (first, second)] == [25, 5]
    assert 'id="older"' not in second

    one = client.get("/api/posts", params={"limit": 20, "start": day(0)}).json()
    two = client.get("/api/posts", params={"before": one["next"]}).json()
    assert (len({post["key"] for post in one["posts"] + two["posts"]}), two["next"]) == (30, None)


def test_signals_come_a_page_at_a_time_and_lead_to_their_charts(site, client):
    claims = [claim(condition=f"illness {n}") for n in range(12)]
    fill(site.context, *steady(range(15), 6), *posts(14, 30, claims=claims))
    first = get(client, "/signals")
    second = get(client, link(first, "older"))
    assert [page.count('-chart" class="button') for page in (first, second)] == [10, 4]
    assert "1 to 10 of 14" in get(client, "/signals", skip=20)

    chart = link(first + second, "spike-2026-03-16-claim%3Avaping/CAUSE/illness%200-chart")
    count, note = table(get(client, chart), "over-time-chart-values")["Mon 16 Mar 2026"]
    assert count == "30"
    assert note.startswith("Signal. Claim: vaping said to cause illness 0, 30 where")


def test_the_model_page_shows_live_accuracy_drift_and_versions(site, client):
    sample = {"head": "product", "predicted": "vape", "at": START}
    version = {"number": 1, "base": "model-1", "at": START, "cause": "corrections", "labels": 4}
    drift = {"head": "status", "labels": 300, "accuracy": 0.7, "recent": 0.5, "drifts": 1}
    with site.context.store.write() as db:
        for n, label in enumerate(["vape", "vape", "vape", "oral"]):
            db.execute(learning.sampled_labels.insert(), sample | {"post_key": n, "label": label})
        rest = {"added": 4, "undone": False, "reference": {}}
        db.execute(learning.model_versions.insert(), version | rest)
        db.execute(learning.prequential.insert(), drift | {"drifted_at": START})
    page = get(client, "/model")
    assert "Model in force model-1+1" in words(page)
    assert table(page, "live")["Product"][1::2] == ["75.0%", "4"]
    assert table(page, "drift") == {
        "Status": ["300", "70.0%", "50.0%", "1 time, last on 2 Mar 2026"]
    }

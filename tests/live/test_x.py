import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smokewatch.errors import UserError
from smokewatch.lexicon import load_lexicon
from smokewatch.lexicon.lexicon import Keyword
from smokewatch.settings.sources import XSettings
from smokewatch.store import coverage, sources
from smokewatch.store.schema import accepted_terms
from smokewatch.work import utc_now
from smokewatch_services.ingest.live.x_rules import build_rules
from tests.live.payloads import tweet
from tests.live.services import HANG_UP, TOKEN
from tests.servers.base import wait_for


@pytest.fixture
def x_context(make_context, x_api):
    def make(languages=("en",), **more):
        section = {"url": x_api.url, "bearer_token": TOKEN} | more
        lexicon = {"bundled": [], "terms": ["vape", "nicotine pouch"]}
        return make_context(sources={"x": section, "languages": languages}, lexicon=lexicon)

    return make


def until_noon():
    """Keeps a test of the daily budget away from midnight."""
    return utc_now().replace(hour=12) - utc_now()


def test_takes_full_texts_and_edits_and_counts_repeats_once(x_context, ingest, x_api):
    worker = ingest(x_context(), "x")
    long = tweet(1, "vape cut…", note_tweet={"text": "vape &amp; all the rest"})
    x_api.push(
        long,
        long,
        tweet(
            2,
            "RT @ann: vape cu…",
            referenced_tweets=[{"type": "retweeted", "id": "9"}],
            includes={"tweets": [{"id": "9", "text": "vape original"}]},
        ),
        tweet(4, "vape edited", edit_history_tweet_ids=["3", "4"]),
        tweet(3, "vape overtaken by its edit"),
        {"errors": [{"title": "operational-disconnect"}]},
    )
    x_api.outgoing.put(HANG_UP)
    x_api.push(tweet(5))
    worker.wait_for_text("vape 5.")
    worker.stop()
    assert [(post.id, post.revision, post.text) for post in worker.posts] == [
        ("1", 0, "vape & all the rest"),
        ("2", 0, "vape original"),
        ("3", 1, "vape edited"),
        ("5", 0, "vape 5."),
    ]
    assert {post.author for post in worker.posts} == {None}
    assert (worker.seen(), len(worker.spans()), worker.alerts) == (4, 2, [])
    assert worker.read(sources.get, "x").prefiltered
    assert "note_tweet" in x_api.streams[0].query["tweet.fields"][0]


def test_rules_follow_the_lexicon_and_leave_others_alone(x_context, ingest, x_api):
    others = [{"id": "a", "value": "cats"}, {"id": "b", "value": "dogs", "tag": "theirs"}]
    x_api.rules = [*others, {"id": "c", "value": "stale", "tag": "smokewatch"}]
    context = x_context()
    worker = ingest(context, "x")
    worker.wait_until("up")
    *kept, ours = x_api.rules
    assert kept == others
    assert '"nicotine pouch" OR' in ours["value"]
    assert ours["value"].endswith(") (lang:en)")

    with context.store.write() as db:
        db.execute(
            accepted_terms.insert(), {"term": "zorp", "accepted_at": utc_now(), "accepted_by": ""}
        )
    wait_for(lambda: len(x_api.rules) == 3 and "zorp" in x_api.rules[2]["value"])
    assert (x_api.rules[:2], len(x_api.streams)) == (others, 1)

    worker.stop()
    writes = x_api.writes
    ingest(context, "x").wait_until("up")
    assert x_api.writes == writes


def test_the_budget_stops_the_stream_until_the_next_day(x_context, ingest, x_api):
    context, noon = x_context(daily_budget=3), until_noon()
    first = ingest(context, "x", ahead=noon)
    x_api.push(tweet(1), tweet(1), tweet(2))
    first.wait_for_text("vape 2.")
    first.stop()

    second = ingest(context, "x", ahead=noon)
    wait_for(lambda: len(x_api.streams) == 2)
    x_api.push(tweet(3), tweet(4))
    (alert,) = wait_for(lambda: second.alerts)
    assert "budget of 3 posts (sources.x.daily_budget) is spent" in alert.reason
    second.stop()
    assert [post.id for post in second.posts] == ["3"]

    third = ingest(context, "x", ahead=noon)
    third.wait_until("reconnecting")
    wait_for(lambda: "budget" in third.read(coverage.heartbeat, "x").trouble)
    assert (len(x_api.streams), third.alerts) == (2, [])
    third.ahead += timedelta(hours=12)
    wait_for(lambda: len(x_api.streams) == 3)
    x_api.push(tweet(5))
    third.wait_for_text("vape 5.")
    assert third.alerts == []


def test_a_bad_token_fails_at_once(x_context, ingest):
    with pytest.raises(UserError, match=r"refused sources\.x\.bearer_token \(HTTP 401\)"):
        ingest(x_context(bearer_token="wrong"), "x")


@pytest.mark.parametrize(
    ("languages", "refusals", "message"),
    [(["zz"], [], "refused the lexicon's rules"), (["en"], [(403,)], r"bearer_token \(HTTP 403")],
)
def test_a_refusal_before_the_first_post_ends_the_run(
    x_context, ingest, x_api, languages, refusals, message
):
    x_api.refusals = list(refusals)
    worker = ingest(x_context(languages), "x")
    wait_for(worker.context.stopping.is_set)
    with pytest.raises(UserError, match=message):
        worker.stop()


def test_a_token_that_is_revoked_later_alerts_at_once_and_can_recover(x_context, ingest, x_api):
    worker = ingest(x_context(), "x")
    worker.wait_until("up")
    x_api.token = "another"
    x_api.outgoing.put(HANG_UP)
    (alert,) = wait_for(lambda: worker.alerts)
    assert "refused sources.x.bearer_token" in alert.reason
    x_api.token = TOKEN
    x_api.push(tweet(1))
    worker.wait_for_text("vape 1.")


def test_outlasts_errors_and_notices_silence(x_context, ingest, x_api, caplog):
    x_api.refusals, x_api.silent = [(503,), (429,)], True
    ingest(x_context(silence_seconds=0.3), "x")
    wait_for(lambda: "open but silent" in caplog.text and len(x_api.streams) > 1)
    assert "HTTP 503" in caplog.text
    assert "too many requests or connections" in caplog.text


def test_stopping_interrupts_a_long_wait(x_context, ingest, x_api, caplog):
    x_api.refusals = [(429, {"Retry-After": "3000"})]
    worker = ingest(x_context(), "x")
    wait_for(lambda: "Trying again in 3000 s" in caplog.text)
    worker.stop()
    worker.wait_until("stopped")


def matches(rule, texts):
    groups = re.findall(r"\((.*?)\)", rule)
    return all(texts & {text.strip('"') for text in group.split(" OR ")} for group in groups)


WORDS = st.sampled_from(
    [*(f"word{n}" * 3 for n in range(8)), "or", "two words", "two", "words or", "-is:x", "🚬"]
)


@given(st.dictionaries(WORDS, st.lists(WORDS, max_size=12), min_size=1), st.sets(WORDS, max_size=4))
def test_rules_match_exactly_what_the_keywords_do(cues, texts):
    texts = texts | {word for text in texts for word in text.split()}
    keywords = [Keyword(text, text, tuple(needed)) for text, needed in cues.items()]
    rules = build_rules(keywords, (), XSettings(max_rule_length=128))
    expected = any(k.text in texts and (not k.cues or texts & set(k.cues)) for k in keywords)
    assert any(matches(rule, texts) for rule in rules) == expected
    assert all(len(rule.encode()) <= 128 for rule in rules)
    assert not any(re.search(r"(\(|OR )(-|or\b)", rule) for rule in rules)


def test_the_bundled_lexicon_fits_the_cheapest_plan():
    keywords = load_lexicon().keywords()
    rules = build_rules(keywords, ["en-GB", "es"], XSettings())
    assert all(len(rule) <= 1024 and "*" not in rule for rule in rules)
    assert all(rule.endswith(" (lang:en OR lang:es)") for rule in rules)
    with pytest.raises(UserError, match=r"sources\.x\.max_rules is 5"):
        build_rules(keywords, ["en"], XSettings(max_rules=5))

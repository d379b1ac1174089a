import json
from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smokewatch.platforms import Skip, bluesky, discourse, mastodon, plain, reddit, tally, x
from smokewatch.records import MAX_TEXT_CHARS, Batch, RawDeletion, RawPost, Reject, hour_of
from tests.archives.support import (
    ISO,
    TWEET_ID,
    UNIX,
    WHEN,
    comment,
    forum_post,
    old_tweet,
    skeet,
    toot,
    tweet,
)

SKY_KEY = "bluesky:at://did:plc:ann/app.bsky.feed.post/3k"
REPOST = [{"type": "retweeted", "id": "5"}]


def test_a_tweet():
    link = f"https://x.com/i/status/{TWEET_ID}"
    expected = RawPost(f"x:{TWEET_ID}", TWEET_ID, "x", "a & <b>", "77", WHEN, 0, "en", link)
    assert x.parse({"data": tweet("a &amp; &lt;b&gt;")}) == [expected]
    assert x.parse(old_tweet("a &amp; &lt;b&gt;")) == [expected]


@pytest.mark.parametrize(
    ("payload", "repost"),
    [
        ({"data": tweet("cut…", note_tweet={"text": "whole"})}, False),
        ({"data": tweet("cut…", note_post={"text": "whole"})}, False),
        (old_tweet("cut…", extended_tweet={"full_text": "whole"}), False),
        (old_tweet("RT @b: cut…", retweeted_status=old_tweet("…", full_text="whole")), True),
        (tweet("RT @b: cut…", referenced_tweets=[REPOST[0] | {"text": "whole"}]), True),
        (
            {
                "data": [tweet("RT @b: cut…", referenced_posts=REPOST)],
                "includes": {"posts": [tweet("cut…", id="5", note_post={"text": "whole"})]},
            },
            True,
        ),
    ],
)
def test_x_gives_the_full_text(payload, repost):
    (post,) = x.parse(payload)
    assert (post.id, post.text, post.repost) == (TWEET_ID, "whole", repost)


def test_an_edited_tweet_has_the_key_of_the_original():
    (post,) = x.parse({"data": tweet(id="12", edit_history_tweet_ids=["11", "12", "13"])})
    assert (post.key, post.id, post.revision) == ("x:11", "11", 1)


def test_x_deletions():
    post, author = RawDeletion("x", "post", "x:8"), RawDeletion("x", "author", "8")
    assert x.parse({"id": "8", "action": "delete", "reason": "protected"}) == [post, author]
    assert x.parse({"id": "8", "action": "delete", "reason": "scrub_geo"}) == []
    assert x.parse({"delete": {"status": {"id": 8, "id_str": "8"}}}) == [post]
    assert x.parse({"data": {"delete": {"tweet": {"id": "8"}}}}) == [post]
    assert x.parse({"data": {"user_delete": {"user": {"id": "8"}}}}) == [author]
    assert x.parse({"errors": [{"title": "operational-disconnect"}]}) == []


def test_one_bad_tweet_does_not_spoil_its_page():
    records = x.parse({"data": [tweet(), {"id": "2", "text": 5}, tweet(id="3")]})
    assert list(map(type, records)) == [RawPost, Reject, RawPost]


def test_both_jetstream_shapes_give_one_post_at_the_servers_time():
    event = skeet("a &amp; b", langs=["es", "en-GB"])
    flat = event["commit"] | {"did": event["did"], "time": ISO, "seq": 4}
    (post,) = bluesky.parse(event)
    assert bluesky.parse({"$type": "message", "payload": flat}) == [post]
    assert (post.key, post.text, post.created_at) == (SKY_KEY, "a &amp; b", WHEN)
    assert post.language == "es,en"


def test_bluesky_edits_and_deletions():
    (edit,) = bluesky.parse(skeet("", "update"))
    assert (edit.key, edit.text, edit.revision) == (SKY_KEY, "", UNIX * 1000)
    assert bluesky.parse(skeet(operation="delete")) == [RawDeletion("bluesky", "post", SKY_KEY)]
    assert bluesky.parse(skeet(operation="delete", collection="app.bsky.feed.like")) == []

    def account(**fields):
        return bluesky.parse({"did": "did:plc:ann", "kind": "account", "account": fields})

    assert account(active=False, status="deleted") == [
        RawDeletion("bluesky", "author", "did:plc:ann")
    ]
    assert account(active=False, status="throttled") == account(active=True) == []


def test_mastodon_markup():
    content = '<p>my <a href="/t?a&amp;b">#<span>vape</span></a><br>a &lt;b&gt;</p><p>end</p>'
    (post,) = mastodon.parse(toot(content, spoiler_text="CW"))
    assert (post.text, post.author) == ("CW\n\nmy #vape\na <b>\n\nend", "ann@toots.example")


@pytest.mark.parametrize(
    ("status", "reason"),
    [
        (toot(visibility="unlisted"), "private"),
        (toot(visibility="direct"), "private"),
        (toot(account={"indexable": False}), "opted out"),
        (toot(account={"discoverable": False}), "opted out"),
        (toot(account={"noindex": True}), "opted out"),
        (toot(account={"note": "<p><a>#<span>NoBot</span></a></p>"}), "opted out"),
        (toot("", reblog=toot(account={"noindex": True})), "opted out"),
    ],
)
def test_mastodon_honours_opt_outs(status, reason):
    monitored, listed = Batch(), Batch()
    tally(monitored, mastodon.parse(status))
    tally(listed, mastodon.parse(status), keep_skipped=True)
    assert (monitored.records, monitored.skipped) == ([], {reason: 1})
    assert len(listed.records) == (reason == "opted out")


def test_mastodon_events_share_a_key():
    def event(name, payload):
        return mastodon.parse({"event": name, "payload": payload})

    (post,) = event("update", json.dumps(toot()))
    (edit,) = event("status.update", json.dumps(toot(edited_at=ISO)))
    assert (post.key, post.revision, edit.revision) == (edit.key, 0, UNIX * 1000)
    assert event("delete", "111") == [RawDeletion("mastodon", "post", post.key)]
    assert event("notification", "{}") == []


def test_reddit():
    (reply,) = reddit.parse(comment("&gt; so", author="[deleted]", created_utc=str(UNIX)))
    assert (reply.key, reply.text, reply.author) == ("reddit:t1_k1a", "> so", None)
    assert reply.created_at == WHEN
    thread = {"id": "k1a", "title": "Day 3", "selftext": "hard", "edited": UNIX + 0.0}
    (post,) = reddit.parse(
        {"kind": "Listing", "data": {"children": [{"kind": "t3", "data": thread}]}}
    )
    assert (post.key, post.text, post.revision) == ("reddit:t3_k1a", "Day 3\n\nhard", UNIX * 1000)
    assert reddit.parse(thread | {"selftext": "[removed]"})[0].text == "Day 3"
    removed = [Skip("removed"), RawDeletion("reddit", "post", "reddit:t1_k1a")]
    assert reddit.parse(comment("[removed]")) == removed
    assert reddit.parse(comment(_meta={"was_deleted_later": True})) == removed


def test_discourse():
    def hook(event, site="https://forum.example/", **fields):
        return discourse.parse({"post": forum_post(**fields)}, event, site)[0]

    post = hook("post_created", post_number=1, topic_title="Help")
    assert (post.text, post.url) == ("Help\n\nmy vape", "https://forum.example/p/9")
    later = (WHEN + timedelta(seconds=9)).isoformat()
    assert post.revision < hook("post_edited").revision < hook(None, version=2).revision
    assert hook("post_edited").revision < hook("post_edited", updated_at=later).revision
    assert hook("post_destroyed") == RawDeletion("discourse", "post", post.key)
    assert hook("post_created", site="https://other.example").key != post.key
    assert hook("post_created", topic_archetype="private_message") == Skip("private")
    assert hook("post_created", post_type=4) == Skip("private")
    assert discourse.parse({"ping": "OK"}) == []


def test_a_plain_post_is_keyed_by_all_it_holds():
    row = {"id": 1, "text": "a", "author": "ann", "created_at": ISO}
    changes = [{}, {"id": 2}, {"text": "b"}, {"author": "bob"}, {"created_at": None}]
    assert len({plain.parse(row | change)[0].key for change in changes}) == len(changes)
    respelled = {"ID": "1.0", "Tweet": " a", "Screen Name": "ann ", "publishDate": UNIX}
    assert plain.parse(respelled) == plain.parse(row)


def test_plain_posts():
    (post,) = plain.parse({"title": "T", "selftext": "a\0b \ud83d ?x&copy=1", "author": " "})
    assert (post.text, post.author) == ("T\n\na b \ufffd ?x&copy=1", None)
    assert post.key.startswith(f"row:{post.id}")
    assert plain.parse({"text": None})[0].reason == "empty"
    assert "YYYY-MM-DD" in plain.parse({"text": "a", "date": "03/04/2024"})[0].reason
    assert "200,000" in plain.parse({"text": "a" * (MAX_TEXT_CHARS + 1)})[0].reason
    for bad in ([], {"id": 1}, {"text": {"a": 1}}, {"text": "a", "id": "9" * 501}):
        assert isinstance(plain.parse(bad)[0], Reject)


@pytest.mark.parametrize(
    ("declared", "passes"),
    [(["en-GB"], 1), (["es", "en"], 1), (["und"], 1), (["qme"], 1), (None, 1), (["es"], 0)],
)
def test_the_language_setting(declared, passes):
    batch = Batch()
    tally(batch, bluesky.parse(skeet(langs=declared)), ["en"])
    assert len(batch.records) == batch.seen.total() == passes == 1 - batch.skipped["language"]


@pytest.mark.parametrize(("live", "seen"), [(True, 1), (False, 2)])
def test_a_live_edit_is_not_seen_again(live, seen):
    batch = Batch()
    for payload in (toot(), toot(edited_at=ISO), toot(""), {"id": "1"}):
        tally(batch, mastodon.parse(payload), live=live, line=7)
    assert (batch.seen, batch.skipped) == (Counter({hour_of(WHEN): seen}), Counter(empty=1))
    assert [getattr(record, "line", None) for record in batch.records] == [None, None, 7]


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a0 \0\ud83d&;<", max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("id"), inner),
    max_leaves=3,
)
SOUND = [
    (x, tweet(referenced_tweets=REPOST)),
    (x, old_tweet()),
    (bluesky, skeet()),
    (mastodon, toot(url="https://toots.example/1")),
    (reddit, comment(permalink="/r/quit/1")),
    (discourse, forum_post()),
    (plain, {"id": 1, "text": "a", "user": "b", "date": ISO, "time": "", "url": "", "retweets": 1}),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(SOUND), st.integers(0, 20), ANY_JSON)
def test_no_parser_raises_or_yields_what_cannot_be_stored(case, place, value):
    platform, payload = case
    spoiled = payload | {list(payload)[place % len(payload)]: value}
    for record in platform.parse(spoiled) + platform.parse(value):
        if isinstance(record, RawPost):
            fields = (record.key, record.id, record.text, record.author or "", record.url or "")
            assert b"\0" not in "".join(fields).encode()

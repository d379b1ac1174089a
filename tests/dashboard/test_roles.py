"""An analyst gets no forum text, severity or history, from a page or from a download."""

import pytest

from smokewatch.analytics import topics
from smokewatch.analytics.upkeep import catch_up
from smokewatch.exports.tables import EXPORTS
from smokewatch.store import schema
from tests.analytics.streams import claim, day, posts, steady
from tests.dashboard.pages import PAGES, fill, get, table
from tests.support import START, classified, json_lines

SECRETS = ["quillfeather", "pseudonym-1", "crisis", "the-passage", "relapse"]
FORUM = {"source": "forum", "private": True}


@pytest.fixture
def site(make_site, make_context):
    """The forum has a spike, a rising word and a copied post. One public author is in crisis."""
    site = make_site(make_context())
    urgent = {"severity": "crisis", "passage": "the-passage", "relapse": True}
    fill(
        site.context,
        *steady(range(15), 6, **FORUM),
        *posts(14, 30, "quillfeather hookah", product="hookah", claims=[claim()], **FORUM),
        *(classified(f"copy-{n}", text="quillfeather twice", **FORUM) for n in range(3)),
        classified("one", text="vape lantern", author="pseudonym-1", status="former", **urgent),
    )
    with site.context.store.write() as db:
        author = {"author": "pseudonym-1", "status": "former", "posts": 1, "edition": ""}
        db.execute(schema.authors.delete())
        db.execute(schema.authors.insert(), author | {"last_post_at": START})
        move = {"post_key": "row:one", "before": "current", "after": "former", "day": day(0)}
        db.execute(schema.moves.insert(), move | {"author": "pseudonym-1"})
        topics.save(db, "one-post", "lantern")
    catch_up(site.context)
    return site


def everything(client):
    paths = [*PAGES, "/api/posts", *(f"/api/exports/{name}" for name in EXPORTS)]
    queries = [{}, {"source": "forum"}, {"series": "product:hookah"}, {"query": "hookah OR vape"}]
    answers = [client.get(path, params=query) for path in paths for query in queries]
    assert {answer.status_code for answer in answers} <= {200, 403}
    text = "".join(answer.text for answer in answers if answer.status_code == 200).lower()
    return text.replace("crisis posts marked urgent", "")  # one of the model's published figures


def test_no_page_or_download_gives_an_analyst_what_a_moderator_gets(site):
    moderator, analyst = (everything(site.client(role)) for role in ("moderator", "analyst"))
    assert [secret for secret in SECRETS if secret in moderator] == SECRETS
    assert [secret for secret in SECRETS if secret in analyst] == []
    assert "vape lantern" in analyst
    assert "product: hookah" in analyst  # the forum still counts in the aggregates


def test_a_search_does_not_tell_an_analyst_whether_a_forum_holds_a_word(site):
    client = site.client("analyst")
    held, absent = (get(client, "/posts", query=word) for word in ("quillfeather", "zzzz"))
    assert held.replace("quillfeather", "zzzz") == absent


def test_a_narrow_topic_does_not_reveal_one_authors_history(site):
    moderator, analyst = site.client("moderator"), site.client("analyst")
    assert table(get(moderator, "/quitting", topic="one-post"), "statuses") == {"Former": ["", "1"]}
    assert "Former" not in get(analyst, "/quitting", source="test")
    get(analyst, "/quitting", 403, topic="one-post")
    for name in ("statuses", "moves", "profiles"):
        assert json_lines(get(moderator, f"/api/exports/{name}", topic="one-post"))
    assert get(analyst, "/api/exports/profiles", topic="one-post") == ""
    for name in ("statuses", "moves"):
        assert get(analyst, f"/api/exports/{name}", source="test") == ""
        get(analyst, f"/api/exports/{name}", 403, topic="one-post")


def test_strangers_and_unknown_exports_are_refused(site):
    get(site.client(), "/api/exports/counts", 401)
    get(site.client("analyst"), "/api/exports/alerts", 403)
    assert "There are: posts" in get(site.client("analyst"), "/api/exports/nothing", 404)

import pytest

from smokewatch.forgetting import forget_source
from smokewatch.records import MAX_TEXT_CHARS
from smokewatch.store.schema import accepted_terms
from smokewatch_services.runner.monitor import open_monitor

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def pipeline(site):
    with open_monitor(site.context, ("filter", "classify", "record")):
        yield


def test_submitted_posts_are_stored_once_live_and_private(site, pipeline):
    client = site.client("moderator")
    posts = [
        {"id": 7, "text": "I love my new vape", "author": "A. Member", "created_at": "2026-03-02"},
        {"title": None},
        "words",
        {"text": " "},
        {"text": "Nice weather"},
    ]
    for _ in range(2):
        receipt = client.post("/api/posts", json={"posts": posts}).json()
    assert receipt["accepted"] == 2
    assert [refusal["index"] for refusal in receipt["rejected"]] == [1, 2, 3]

    matched, unmatched = (f"/api/posts/{key}" for key in receipt["keys"] if key)
    stored = client.get(matched)
    expected = {"id": "7", "source": "api", "live": True, "private": True}
    assert expected.items() <= stored.json().items() and "Member" not in stored.text
    assert site.client("analyst").get(matched).status_code == 404
    assert client.get(unmatched).status_code == 404
    client.post("/api/posts", json={"posts": posts, "no_filter": True})
    assert client.get(unmatched).status_code == 200
    assert forget_source(site.context, "api") == 2


def test_classifying_follows_the_lexicon_in_force_and_takes_any_text(site):
    client = site.client("moderator")

    def terms():
        body = rb'{"texts": ["got a zorblat \ud83d\u0000", ""]}'
        answer = client.post("/api/classify", content=body, headers=JSON)
        return [verdict["matched_terms"] for verdict in answer.json()]

    assert terms() == [[], []]
    with site.context.store.write() as db:
        row = {"term": "zorblat", "accepted_at": site.context.now(), "accepted_by": "test"}
        db.execute(accepted_terms.insert().values(row))
    assert terms() == [["zorblat"], []]
    too_long = client.post("/api/classify", json={"texts": ["x" * (MAX_TEXT_CHARS + 1)]})
    assert too_long.status_code == 400 and "200,000" in too_long.text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"text": "private words"}', "texts: Field required"),
        (b'{"texts": "private words"}', "valid list"),
        (b'{"texts": ["private words"', "JSON decode error"),
        (b'{"texts": [' + b'"private words",' * 1000 + b'""]}', "at most 1000"),
        (rb'{"texts": [], "\ud83d": 1}', "body"),
        (b"[" * 100_000, "body"),
        # Too deep for Python code to walk, but not for the decoder.
        (b'{"texts": ' + b"[" * 5000 + b"]" * 5000 + b"}", "body"),
    ],
    ids=["misnamed", "not a list", "cut short", "too many", "half a character", "nested", "deep"],
)
def test_a_bad_body_is_explained_and_not_quoted(site, body, cause):
    answer = site.client("analyst").post("/api/classify", content=body, headers=JSON)
    assert answer.status_code in (400, 422)
    assert cause in answer.json()["detail"] and "private words" not in answer.text


def test_json_sent_as_something_else_is_told_so(site):
    answer = site.client("analyst").post("/api/classify", content='{"texts": []}')
    assert answer.status_code == 422 and "Content-Type" in answer.json()["detail"]


def test_the_reference_page_lists_every_operation(site):
    client = site.client("analyst")
    page, document = client.get("/docs").text, client.get("/openapi.json").json()
    assert {"/api/classify", "/api/posts", "/api/alerts"} <= document["paths"].keys()
    assert all(f"<code>{path}</code>" in page for path in document["paths"])
    assert document["components"]["securitySchemes"]["HTTPBearer"]["scheme"] == "bearer"

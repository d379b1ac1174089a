"""What an analyst can learn."""

from smokewatch.labels import HEADS
from tests.support import classified, store
from tests.web.cases import urgent


def test_the_queue_and_labelling_are_for_moderators(site):
    alert, analyst = urgent(site.context, 1), site.client("analyst")
    for id_ in (alert, "no-such-alert"):  # the same answer, since an id gives a severity away
        for path in (f"/review/{id_}", f"/api/alerts/{id_}"):
            assert analyst.get(path).status_code == analyst.post(path).status_code == 403
    for path in ("/review", "/label", "/api/alerts", "/api/labelling", "/api/accuracy"):
        assert analyst.get(path).status_code == 403
    for path in ("/review/next", f"/review/{alert}/labels", "/label"):
        assert analyst.post(path).status_code == 403
    for path in ("/api/alerts/next", "/api/corrections", "/api/posts"):
        assert analyst.post(path, json={}).status_code == 403


def test_a_public_post_looks_the_same_whatever_its_severity(make_context, make_site):
    grave = {
        "severity": "crisis",
        "passage": "vape",
        "relapse": True,
        "author": "someone",
        "confidence": dict.fromkeys(HEADS, 0.9) | {"severity": 0.5},
    }
    seen = {"analyst": [], "moderator": []}
    for fields in ({}, grave):
        site = make_site(make_context())
        store(site.context, classified(1, **fields))
        for role, answers in seen.items():
            answers.append(site.client(role).get("/api/posts/row:1").json())
    assert seen["analyst"][0] == seen["analyst"][1]
    assert seen["analyst"][0]["text"] == "vape post 1"
    assert [post["severity"] for post in seen["moderator"]] == ["green", "crisis"]


def test_a_private_post_looks_like_none_at_all(make_sql_context, make_site):
    site = make_site(make_sql_context())
    store(site.context, classified("a/b", private=True))
    analyst = site.client("analyst")
    hidden, missing = analyst.get("/api/posts/row:a/b"), analyst.get("/api/posts/row:c")
    assert (hidden.status_code, hidden.text) == (404, missing.text)
    assert site.client("moderator").get("/api/posts/row:a/b").json()["text"] == "vape post a/b"
    assert analyst.get("/api/posts/%00").status_code == 400


def test_classifying_tells_an_analyst_no_severity(site):
    body = {"texts": ["I love my new vape", "Nice weather"], "explain": True}
    full, partial = (
        site.client(role).post("/api/classify", json=body) for role in ("moderator", "analyst")
    )
    assert [verdict["matched_terms"] for verdict in partial.json()] == [["vape"], []]
    assert partial.json()[0]["product"] == full.json()[0]["product"] == "vape"
    for word in ("severity", "passage", "relapse"):
        assert word in full.text and word not in partial.text

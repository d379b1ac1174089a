import pytest
from sqlalchemy import select

from smokewatch.labels import HEADS
from smokewatch.store.learning_schema import corrections
from tests.support import classified, store
from tests.web.cases import act, queue, urgent


@pytest.fixture
def site(make_site, make_sql_context):
    return make_site(make_sql_context())


@pytest.fixture
def day(site):
    return site.client("moderator", "day")


def form(post, **changes):
    shown = {head: getattr(post, head) for head in HEADS}
    return {f"shown_{head}": label for head, label in shown.items()} | shown | changes


def taught(context):
    with context.store.read() as db:
        return set(map(tuple, db.execute(select(*corrections.c["head", "label", "by"]))))


def offered(client, pool):
    return [post["id"] for post in client.get(f"/api/labelling?pool={pool}").json()]


def test_the_least_certain_messages_are_offered_until_one_copy_is_labelled(site, day):
    def doubtful(name, text, **confidence):
        return classified(name, text=text, confidence=dict.fromkeys(HEADS, 0.9) | confidence)

    copies = [doubtful(name, "the same vape advert", product=0.3) for name in ("a", "b")]
    store(site.context, classified("sure"), *copies, doubtful("c", "pods again", status=0.5))
    assert offered(day, "uncertain") == ["a", "c", "sure"]
    day.post("/label", data=form(copies[1]) | {"key": copies[1].key}).raise_for_status()
    assert offered(day, "uncertain") == ["c", "sure"]
    assert sorted(offered(day, "sample")) == ["a", "c", "sure"]
    assert len(taught(site.context)) == len(HEADS)


def test_only_the_random_sample_measures_accuracy(site, day):
    assert offered(day, "sample") == []
    posts = [classified(number) for number in range(3)]
    store(site.context, *posts)
    day.post("/label?pool=uncertain", data=form(posts[0], product="oral") | {"key": posts[0].key})
    assert day.get("/api/accuracy").json() == []
    day.post("/label?pool=sample", data=form(posts[1], product="oral") | {"key": posts[1].key})
    body = {"corrections": [{"id": "2", "labels": {"product": "vape"}}], "sampled": True}
    assert day.post("/api/corrections", json=body).json() == {"accepted": 1}
    accuracy = {
        row["head"]: (row["value"], row["posts"]) for row in day.get("/api/accuracy").json()
    }
    assert (accuracy["product"], accuracy["category"]) == ((0.5, 2), (1, 1))


def test_a_correction_on_an_alert_teaches_only_what_changed_and_follows_the_new_alert(site, day):
    red = urgent(site.context, 1, "red")
    act(day, red, "acknowledge", note="Watching.")
    change = form(classified(1, severity="red"), severity="crisis")
    refused = site.client("moderator").post(f"/review/{red}/labels", data=change | {"note": "Mine"})
    assert refused.status_code == 409 and ">Mine</textarea>" in refused.text
    assert taught(site.context) == set()

    page = day.post(f"/review/{red}/labels", data=change)
    (crisis,) = queue(day)
    assert page.url.path == f"/review/{crisis}" and "Watching." in page.text
    assert taught(site.context) == {("severity", "crisis", "day")}


@pytest.mark.parametrize("page", ["/label", "/review/{alert}/labels"])
def test_a_page_loaded_before_an_edit_cannot_lower_the_crisis(site, day, page):
    red, seen = urgent(site.context, 1, "red"), classified(1, severity="red")
    crisis = urgent(site.context, 1, revision=1)
    for changes in ({}, {"severity": "green"}):
        answer = day.post(page.format(alert=red), data=form(seen, **changes) | {"key": seen.key})
        assert answer.status_code == 409 and "Read it again" in answer.text
    assert (queue(day), taught(site.context)) == ([crisis], set())


def test_a_double_click_saves_once(site, day):
    store(site.context, post := classified(1))
    for _ in range(2):
        day.post("/label", data=form(post, product="oral") | {"key": post.key}).raise_for_status()
    assert len(taught(site.context)) == len(HEADS)


def test_labels_that_must_agree_follow_a_change(site, day):
    store(site.context, post := classified(1, status="current"))
    day.post("/label", data=form(post, category="unrelated") | {"key": post.key})
    stored = day.get(f"/api/posts/{post.key}").json()
    assert [stored[head] for head in HEADS] == ["unrelated", "none", "unknown", "green"]


def test_one_bad_correction_stops_the_whole_request(site, day):
    store(site.context, classified(1))
    sound = {"id": "1", "labels": {"product": "oral"}}
    for bad, status, cause in [
        ({"id": "2", "labels": {"product": "oral"}}, 404, "no such post"),
        ({"text": "snus", "labels": {"product": "snus"}}, 400, "product must be one of"),
        ({"labels": {"product": "oral"}}, 422, "either id or text"),
        (sound | {"by": "somebody else"}, 422, "by"),
    ]:
        answer = day.post("/api/corrections", json={"corrections": [sound, bad]})
        assert answer.status_code == status and cause in answer.json()["detail"]
    assert taught(site.context) == set()

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from smokewatch.forgetting import forget_post
from smokewatch.store import review_queue
from smokewatch.store.review_schema import review_claims, review_log
from smokewatch.store.reviews import UNATTENDED
from smokewatch.store.schema import alerts
from tests.support import classified, store
from tests.web.cases import act, advance, queue, raise_alert, urgent


@pytest.fixture
def site(make_site, make_sql_context):
    return make_site(make_sql_context())


@pytest.fixture
def day(site):
    return site.client("moderator", "day")


@pytest.fixture
def night(site):
    return site.client("moderator", "night")


def unattended(context):
    with context.store.read() as db:
        return set(db.scalars(select(alerts.c.id).where(UNATTENDED)))


def test_live_alerts_lead_then_the_gravest_then_the_longest_waiting(site, day):
    context = site.context
    undated = urgent(context, "undated", live=False, hours=None)
    newer, older = (urgent(context, hours, live=False, hours=hours) for hours in (9, 1))
    raise_alert(context, "spike", "spike", series="product:oral")
    raise_alert(context, "slip", "relapse", severity="amber")
    raise_alert(context, "down", "source_down", source="bluesky")
    raise_alert(context, "gone", "spike", withdrawn=True)
    red, seen, first = urgent(context, "red", "red"), urgent(context, "a"), urgent(context, "b")
    advance(context, minutes=1)
    backdated = urgent(context, "backdated", hours=-999)
    act(day, seen, "acknowledge")

    live = [first, backdated, seen, red, "down", "slip", "spike"]
    assert queue(day) == [*live, older, newer, undated]
    assert queue(day, origin="archive", limit=1, offset=1) == [newer]
    assert queue(day, kind="source_down") == ["down"]
    tally = {"total": 10, "live": 7, "archive": 3, "urgent_unacknowledged": 3}
    assert day.get("/api/alerts").json()["open"] == tally
    for path in ("", "?state=closed", "/down", "/spike", "/gone", f"/{undated}"):
        assert day.get(f"/review{path}").status_code == 200


def test_closed_alerts_add_nothing_to_the_queues_work(make_context):
    context = make_context()
    urgent(context, 1)

    def steps():
        """SQLite's own count of instructions, which a busy machine does not change."""
        counted = []
        with context.store.read() as db:
            db.connection.set_progress_handler(lambda: counted.append(1), 1)
            review_queue.list_alerts(db, review_queue.View(), context.now(), 50)
            review_queue.next_free(db, review_queue.View(), context.now())
            review_queue.tally(db)
            db.connection.set_progress_handler(None, 1)
        return len(counted)

    before = steps()
    store(context, *(classified(f"old {n}", severity="red", live=True) for n in range(400)))
    with context.store.write() as db:
        red = alerts.update().where(alerts.c.severity == "red")
        db.execute(red.values(state="resolved"))
        db.execute(red.where(alerts.c.id < "8").values(state="open", withdrawn=True))
    assert steps() < before + 100


def test_an_alerts_course_is_recorded(site, day, night):
    alert = urgent(site.context, 1)
    act(day, alert, "claim")
    assert unattended(site.context) == {alert}
    for _ in range(2):  # a double click
        assert act(day, alert, "acknowledge")["state"] == "acknowledged"
    assert unattended(site.context) == set() and queue(day) == [alert]
    act(night, alert, "note", note=" I know this member.\0 ")
    act(night, alert, "note", 400, note=" ")
    act(day, alert, "resolve", note="Spoke to them.")
    assert (queue(day), queue(day, state="closed")) == ([], [alert])
    assert "day has already resolved" in act(night, alert, "dismiss", 409)["detail"]
    act(night, alert, "reopen")
    assert unattended(site.context) == {alert}

    log = day.get(f"/api/alerts/{alert}").json()["activity"]
    assert [(entry["moderator"], entry["action"], entry["note"]) for entry in log] == [
        ("day", "acknowledge", None),
        ("night", "note", "I know this member."),
        ("day", "resolve", "Spoke to them."),
        ("night", "reopen", None),
    ]


def test_a_claim_holds_until_it_lapses_is_released_or_is_taken_over(site, day, night):
    alert = urgent(site.context, 1)
    act(day, alert, "claim")
    for action in ("claim", "release", "acknowledge", "resolve", "dismiss"):
        assert "day is working" in act(night, alert, action, 409)["detail"]
    assert night.post("/api/alerts/next").json() is None
    advance(site.context, minutes=5)
    assert night.post("/api/alerts/next").json()["claimed_by"] == "night"
    assert act(day, alert, "take_over")["claimed_by"] == "day"
    assert act(day, alert, "release")["claimed_by"] is None


def test_moderators_who_ask_at_once_get_different_alerts(site):
    raised = {urgent(site.context, number) for number in range(6)}
    clients = [site.client("moderator") for _ in range(8)]
    with ThreadPoolExecutor(len(clients)) as pool:
        taken = list(pool.map(lambda client: client.post("/api/alerts/next").json(), clients))
    assert sorted(alert["id"] for alert in taken if alert) == sorted(raised)


def test_the_history_is_the_authors_own_newest_first(site, day):
    posts = [classified(n, hours, author="one") for n, hours in enumerate([None, 1, 3])]
    store(site.context, *posts, classified("theirs", author="other"), classified("nobody's"))
    known, nameless = urgent(site.context, "x", author="one"), urgent(site.context, "y")
    assert [p["id"] for p in day.get(f"/api/alerts/{known}").json()["history"]] == ["2", "1", "0"]
    assert day.get(f"/api/alerts/{nameless}").json()["history"] == []


def test_a_post_with_no_link_can_be_found_and_its_author_forgotten(site, day):
    pseudonym = "0123456789abcdef" * 2
    page = day.get(f"/review/{urgent(site.context, 4711, author=pseudonym)}").text
    assert "Post <code>4711</code>" in page and f">{pseudonym}<" in page


def test_notes_are_erased_with_their_post(site, day):
    alert = urgent(site.context, 1)
    act(day, alert, "acknowledge", note="They told me about their treatment.")
    forget_post(site.context, "1")
    act(day, alert, "note", 404, note="Too late.")
    assert day.get(f"/review/{alert}").status_code == 404
    with site.context.store.read() as db:
        for table in (alerts, review_claims, review_log):
            assert db.execute(select(table)).all() == []

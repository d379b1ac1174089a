import pytest

from smokewatch.history.evidence import evidence_of
from smokewatch.history.rules import History, advance, position
from smokewatch.settings.history import HistorySettings
from tests.support import classified

DAY = 24


def fold(*posts, **thresholds):
    """Takes (hours, fields) pairs. Gives the status, and each alert's kind and post number."""
    history = History()
    evidence = [evidence_of(classified(n, hours, **f)) for n, (hours, f) in enumerate(posts)]
    findings = advance(history, sorted(evidence, key=position), HistorySettings(**thresholds))
    return history.status, [(kind, int(post.key[4:])) for post, kind, _ in findings.alerts]


AMBER = {"severity": "amber"}
CURRENT, QUITTING, FORMER = ({"status": status} for status in ("current", "quitting", "former"))


@pytest.mark.parametrize(
    ("hours", "escalated"),
    [
        ([0, 1], []),
        ([0, 1, 72], [2]),
        ([0, 1, 72.1], []),
        ([0, 50, 100, 110], [3]),
        ([0, 1, 2, 3, 4], [2]),
        ([0, 1, 2, 3, 4, 5], [2, 5]),
        ([None, None, None, 0], []),
    ],
)
def test_three_amber_posts_in_72_hours_escalate(hours, escalated):
    assert fold(*((h, AMBER) for h in hours))[1] == [("escalation", n) for n in escalated]


def test_escalation_thresholds_are_settings():
    posts = [(0, AMBER), (5, AMBER), (5.5, AMBER)]
    assert fold(*posts, escalation_posts=2, escalation_hours=1)[1] == [("escalation", 2)]


def test_reposts_are_not_the_authors_evidence():
    repost = AMBER | CURRENT | {"repost": True}
    assert fold((0, repost), (1, repost), (2, repost)) == ("unknown", [])


def product(name, *terms):
    return {"product": name, "matched_terms": terms}


@pytest.mark.parametrize(
    ("stopped", "used", "relapse"),
    [
        (product("cigarette"), product("cigarette"), True),
        (product("cigarette"), product("vape"), False),
        (product("unspecified", "quit smoking"), product("vape"), False),
        (product("unspecified", "quit smoking"), product("cigarette"), True),
        (product("cigarette"), product("unspecified", "smoking"), True),
        (product("vape"), product("unspecified", "smoking"), False),
        (product("unspecified", "nicotine"), product("oral"), True),
        (product("cigarette"), product("cessation_aid"), False),
    ],
)
@pytest.mark.parametrize("status", [FORMER, QUITTING])
def test_a_relapse_is_a_return_to_the_same_kind_of_product(status, stopped, used, relapse):
    assert fold((0, status | stopped), (DAY, CURRENT | used))[1] == [("relapse", 1)] * relapse


def test_use_before_stopping_is_no_relapse():
    assert fold((0, CURRENT), (DAY, QUITTING))[1] == []


def test_each_relapse_alerts_once():
    posts = [FORMER, CURRENT, CURRENT, QUITTING, CURRENT]
    _, alerts = fold(*((n * 2 * DAY, post) for n, post in enumerate(posts)))
    assert alerts == [("relapse", 1), ("relapse", 4)]


def test_a_slip_alerts_though_the_status_stays():
    slip = QUITTING | {"relapse": True}
    assert fold((0, QUITTING), (DAY, slip), (DAY + 1, slip)) == ("quitting", [("relapse", 1)])


def test_an_unsure_or_undated_status_makes_no_relapse():
    assert fold((0, FORMER), (1, CURRENT | {"confidence": {"status": 0.4}}))[1] == []
    assert fold((None, FORMER), (1, CURRENT))[1] == []


@pytest.mark.parametrize(
    ("posts", "status"),
    [
        ([(0, {})], "unknown"),
        ([(0, FORMER), (1, {})], "former"),
        ([(0, CURRENT), (1, QUITTING)], "quitting"),
        ([*((h, CURRENT) for h in range(9)), (10, QUITTING)], "current"),
        ([*((h, CURRENT) for h in range(9)), (10, QUITTING), (11, QUITTING)], "quitting"),
        ([*((h, CURRENT) for h in range(9)), (60 * DAY, FORMER)], "former"),
        ([*((h, FORMER) for h in range(9)), (10, CURRENT)], "current"),
        ([(None, CURRENT), (None, CURRENT), (None, FORMER)], "current"),
        ([*[(None, CURRENT)] * 9, (0, QUITTING)], "quitting"),
    ],
)
def test_status_weighs_all_evidence_and_the_recent_most(posts, status):
    assert fold(*posts)[0] == status

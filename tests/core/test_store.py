"""The store's contract, on both databases."""

import random
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from smokewatch import forgetting
from smokewatch.errors import Unavailable, UserError
from smokewatch.events import Deletion
from smokewatch.history.keeper import HistoryKeeper
from smokewatch.settings.root import Settings
from smokewatch.store import deletions, outbox, reviews, schema, sources
from smokewatch.store.database import Store
from smokewatch.store.posts import load, relabel
from tests.servers.base import free_port
from tests.support import SECRET_KEY, START, classified, deny, store


@pytest.fixture
def context(make_sql_context):
    return make_sql_context()


def column(context, wanted, *conditions):
    with context.store.read() as db:
        return sorted(db.scalars(select(wanted).where(*conditions)))


def standing(context):
    return column(context, schema.alerts.c.severity, ~schema.alerts.c.withdrawn)


def announced(context):
    sent = []
    outbox.relay(context.store, sent.extend)
    return [event for _, event in sent]


def deletion(name, **fields):
    return Deletion(**{"scope": "post", "target": f"row:{name}", "at": START} | fields)


def state(context):
    tables = schema.posts, schema.authors, schema.alerts, schema.moves
    incidental = {"seq", "edition", "raised_at"}
    with context.store.read() as db:
        return [
            sorted(
                repr({name: value for name, value in row.items() if name not in incidental})
                for row in db.execute(select(table)).mappings()
                if not row.get("withdrawn")
            )
            for table in tables
        ]


def test_migrations_build_the_schema(context):
    schema.all_tables()
    with context.store.read() as db:
        # The full-text index is spelt differently in each database, so the metadata lacks it.
        options = {"include_name": lambda name, *_: not (name or "").startswith("post_search")}
        assert compare_metadata(MigrationContext.configure(db, opts=options), schema.metadata) == []


def test_a_post_comes_back_as_it_went_in(context):
    post = classified(1, 5.5, text="nico\u200btine 🚬 '; --", author="a", passage="🚬")
    store(context, post)
    with context.store.read() as db:
        assert load(db, [post.key]) == {post.key: post}


def test_the_first_verdict_of_the_highest_revision_stands(context):
    store(context, classified(1, revision=2, text="second"), classified(1, text="original"))
    store(context, classified(1, revision=2, text="again"), classified(1, revision=1))
    assert column(context, schema.posts.c.text) == ["second"]


def test_an_edit_replaces_the_alert(context):
    store(context, classified(1, severity="red"))
    store(context, classified(1, revision=1, severity="crisis"))
    assert standing(context) == ["crisis"]
    store(context, classified(1, revision=2))
    assert standing(context) == []
    assert [alert.withdrawn for alert in announced(context)] == [True, True]


def test_the_alert_of_a_deleted_post_is_called_off_when_it_is_replayed(context):
    store(context, deletion(1))
    store(context, classified(1, severity="crisis"))
    assert standing(context) == []
    assert [(alert.withdrawn, alert.post_key) for alert in announced(context)] == [(True, None)]


def test_a_retraction_lets_only_later_revisions_return(context):
    store(context, classified(1), deletion(1, revision=1))
    assert column(context, schema.posts.c.id) == []
    store(context, classified(1, revision=2), deletion(1, revision=1))
    assert column(context, schema.posts.c.revision) == [2]


def test_only_the_marks_of_posts_never_stored_expire(context):
    store(context, classified(1))
    store(context, deletion(1, live=True), deletion(2, live=True), deletion(3))
    with context.store.write() as db:
        deletions.expire_tombstones(db, START + timedelta(days=365))
    store(context, classified(1), classified(2), classified(3))
    assert column(context, schema.posts.c.id) == ["2"]


def test_a_forgotten_author_stays_out_but_may_write_again(context):
    author = context.store.pseudonyms().of("plain", "Ann")
    store(context, classified(1, author=author), classified(2, author="other"))
    assert forgetting.forget_author(context, "@ann") == 1
    store(
        context,
        classified(1),
        classified(3, author=author),
        classified(4, None, author=author),
        classified(5, author=author, created_at=context.now() + timedelta(seconds=1)),
    )
    assert column(context, schema.posts.c.id) == ["2", "5"]


def test_an_id_that_two_files_share_is_not_guessed(context):
    store(context, classified("a", id="1", source="a.csv"), classified("b", id="1", source="b.csv"))
    with pytest.raises(UserError, match=r"a\.csv, b\.csv"):
        forgetting.forget_post(context, "1")
    assert forgetting.forget_post(context, "1", "b.csv") == 1
    assert column(context, schema.posts.c.source) == ["a.csv"]


def test_a_moderators_label_overrides_the_verdict_and_outlasts_a_replay(context):
    post = classified(1, status="current")
    store(context, post)
    with context.store.write() as db:
        fixed = relabel(db, post.key, {"severity": "red", "category": "unrelated"}, START)
    store(context, post)
    assert (fixed.product, fixed.status) == ("none", "unknown")
    assert column(context, schema.posts.c.category) == ["unrelated"]
    assert [alert.severity for alert in announced(context)] == standing(context) == ["red"]


@pytest.mark.parametrize(
    ("label", "verdicts", "left"),
    [
        ("crisis", ["green", "red", "green"], "crisis"),
        ("red", ["red", "green"], "red"),
        ("red", ["crisis"], "crisis"),
        ("green", ["red"], "red"),
    ],
)
def test_an_edit_never_lowers_what_a_moderator_called_urgent(context, label, verdicts, left):
    store(context, classified(1))
    with context.store.write() as db:
        relabel(db, "row:1", {"severity": label}, START)
    for revision, severity in enumerate(verdicts, 1):
        store(context, classified(1, revision=revision, severity=severity))
    assert column(context, schema.posts.c.severity) == standing(context) == [left]


def test_a_checkpoint_saved_twice_or_a_second_pass_adds_nothing(context):
    for _ in range(2):
        with context.store.write() as db:
            sources.begin_pass(db, "a", None, "f")
            for checkpoint in [sources.Checkpoint("c", {7: 2}) for _ in range(3)]:
                sources.save(db, "a", checkpoint)
                sources.save(db, "a", checkpoint)
        assert column(context, schema.seen.c.posts) == [6]


def random_events(rng):
    events = []
    for name in range(60):
        author, hours = f"author{rng.randrange(4)}", rng.choice([None, *range(0, 200, 5)])
        for revision in range(rng.choice([1, 1, 1, 1, 3])):
            labels = {
                "status": rng.choice(["current", "quitting", "former", "unknown"]),
                "severity": rng.choice(["green", "amber", "amber", "red"]),
                "product": rng.choice(["vape", "cigarette"]),
                "relapse": rng.random() < 0.05,
            }
            events.append(classified(name, hours, author=author, revision=revision, **labels))
        if rng.random() < 0.15:
            events.append(deletion(name, revision=rng.choice([None, 1])))
    return events


@pytest.mark.parametrize("seed", range(4))
def test_order_repeats_and_the_cache_change_nothing(make_sql_context, redis_server, seed):
    rng = random.Random(seed)
    events = random_events(rng)
    clean = make_sql_context()
    store(clean, *events)
    HistoryKeeper(clean.settings, clean.store, clean.now).catch_up()
    assert {"escalation", "relapse"} <= set(column(clean, schema.alerts.c.kind))

    messy = make_sql_context(redis={"url": redis_server.url})
    keeper = HistoryKeeper(messy.settings, messy.store, messy.now)
    events += rng.sample(events, 20)
    rng.shuffle(events)
    if seed % 2:  # as a live stream gives them, so that the cache is what answers
        events.sort(key=lambda event: getattr(event, "created_at", None) or START)
    while events:
        size = rng.randint(1, 4)
        changes, events = store(messy, *events[:size]), events[size:]
        for _ in range(rng.choice([0, 1, 1, 1, 1, 2])):  # lost, delivered or repeated
            keeper.follow(changes)
    keeper.catch_up()
    assert state(messy) == state(clean)


def test_posts_in_order_are_answered_from_the_cache(make_context, redis_server):
    context = make_context(redis={"url": redis_server.url})
    keeper = HistoryKeeper(context.settings, context.store, context.now)
    for number in range(3):
        changes = store(context, classified(number, number, author="cached", severity="amber"))
        keeper.follow(changes)
        with context.store.write() as db:  # a recomputation would now find nothing amber
            db.execute(schema.posts.update().values(severity="green"))
    assert [alert.kind for alert in announced(context)] == ["escalation"]

    forgetting.forget_author(context, "cached")
    keeper.catch_up()
    assert keeper.cache.load(["cached"]) == {}
    assert column(context, schema.authors.c.author) == []


def test_another_key_stops_start_up(context):
    context.store.check()
    other = Settings(**dict(context.settings) | {"secret_key": "x" * 32})
    with pytest.raises(UserError, match="secret key"):
        Store(other).check()


def test_a_lost_key_file_is_never_replaced(make_context):
    context = make_context()
    context.store.check()
    (context.settings.data_dir / "secret.key").unlink()
    with pytest.raises(UserError, match=r"secret\.key"):
        Store(context.settings).check()


def test_a_newer_store_is_refused(context):
    with context.store.write() as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer"):
        Store(context.settings).check()


def test_a_server_that_is_down_is_an_outage_that_names_no_password():
    url = f"postgresql://user:hunter2@127.0.0.1:{free_port()}/db"
    with pytest.raises(Unavailable) as outage:
        Store(Settings(database_url=url, secret_key=SECRET_KEY)).ping()
    assert "hunter2" not in str(outage.value)


@pytest.mark.parametrize(
    ("edits", "reopened"),
    [
        ([{}], False),
        ([{"passage": "I have taken them"}], True),
        ([{"severity": "green"}, {}], True),
    ],
)
def test_a_dismissed_crisis_returns_to_the_queue_when_it_is_news(context, edits, reopened):
    crisis = {"severity": "crisis", "passage": "I might"}
    store(context, classified(1, **crisis))
    [alert_id] = column(context, schema.alerts.c.id)
    with context.store.write() as db:
        reviews.act(db, alert_id, "dismiss", "moderator", START, timedelta(minutes=5))
    for revision, edit in enumerate(edits, 1):
        store(context, classified(1, revision=revision, **crisis | edit))
    assert column(context, schema.alerts.c.id, reviews.UNATTENDED) == [alert_id] * reopened


def test_a_store_out_of_reach_is_not_taken_for_none(make_context, monkeypatch):
    context = make_context()
    deny(monkeypatch, context.store.file)
    with pytest.raises(UserError, match="Permission denied"):
        _ = context.store.exists


def test_new_thresholds_apply_to_the_stored_posts(make_context):
    first = make_context()
    store(first, classified(1, author="a", severity="amber"))
    second = make_context(data_dir=first.settings.data_dir, history={"escalation_posts": 1})
    for context, alerts in ((first, []), (second, ["amber"]), (first, [])):
        HistoryKeeper(context.settings, context.store, context.now).catch_up()
        assert standing(context) == alerts

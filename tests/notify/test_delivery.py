"""Who is told, how often, and what survives."""

import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import select

from smokewatch import forgetting
from smokewatch.alerting import post_alert, severity_alert, withdrawal
from smokewatch.events import Alert
from smokewatch.store import reviews
from smokewatch.store.notify_schema import deliveries
from smokewatch.work import utc_now
from smokewatch_services import notify
from smokewatch_services.notify import dispatch, transports
from smokewatch_services.notify.dispatch import Dispatcher
from smokewatch_services.runner.background import Background
from tests.servers.base import wait_for
from tests.servers.postgres import Postgres
from tests.support import SECRET_KEY, classified, store


def hook(receiver, **fields):
    return {"url": receiver.url, "secret": "sixteen characters or more"} | fields


def urgent_post(name, severity="crisis", **fields):
    return classified(
        name, **{"severity": severity, "live": True, "created_at": utc_now()} | fields
    )


def urgent(name, severity="crisis", **fields):
    return severity_alert(urgent_post(name, severity, **fields))


def relapse(name, author):
    return post_alert(classified(name, author=author, live=True), "relapse", "amber", "A slip.")


def ids(receiver):
    return [message["id"] for message in receiver.taken]


class Desk:
    """Drives a dispatcher by hand, on a clock that moves only when told."""

    def __init__(self, context):
        self.context, self.time = context, utc_now()
        context.now = lambda: self.time
        self.dispatcher = Dispatcher(context)
        self.dispatcher.sweep()

    def tell(self, *alerts):
        self.dispatcher.stage(alerts)
        self.deliver()

    def deliver(self):
        for courier in self.dispatcher.couriers:
            for lane in (True, False):
                while courier.send_next(urgent=lane):
                    pass

    def later(self, **time):
        self.time += timedelta(**time)
        self.dispatcher.sweep()
        self.deliver()


@pytest.fixture
def desk(make_sql_context, monkeypatch):
    monkeypatch.setattr(dispatch, "PATIENCE_SECONDS", None)
    return lambda **channels: Desk(make_sql_context(notify={"channels": channels}))


@pytest.fixture
def running():
    started = []

    def start(context):
        worker = notify.build(context)
        started.append(background := Background(context))
        background.start([worker])
        return worker.stage

    yield start
    for background in started:
        background.stop()


def test_alerts_are_routed_by_kind_and_severity_and_files_page_nobody(desk, receivers):
    everything, on_call, operators = receivers(), receivers(), receivers()
    down = Alert(id="down", kind="source_down", reason="Silent.", live=True)
    red, crisis, slip = urgent(1, "red"), urgent(2), relapse(3, "a")
    desk(
        all=hook(everything),
        on_call=hook(on_call, kinds="severity", min_severity="crisis"),
        operators=hook(operators, kinds="source_down"),
    ).tell(slip, red, crisis, down, urgent(4, live=False))
    assert ids(everything)[:2] == [crisis.id, red.id]
    assert set(ids(everything)[2:]) == {slip.id, "down"}
    assert (ids(on_call), ids(operators)) == ([crisis.id], ["down"])


def test_urgent_alerts_are_never_capped_or_merged_but_a_replay_pages_once(desk, receiver):
    office = desk(chat=hook(receiver, cap_per_hour=1))
    alerts = [urgent(number, author="a") for number in range(5)]
    office.tell(*alerts)
    office.tell(*alerts)
    assert sorted(ids(receiver)) == sorted(alert.id for alert in alerts)


def test_an_outage_does_not_wait_for_a_digest(desk, receiver):
    office = desk(chat=hook(receiver, cap_per_hour=1))
    office.tell(relapse(1, "a"))
    office.tell(Alert(id="down", kind="source_down", reason="Silent.", live=True))
    assert ids(receiver) == [relapse(1, "a").id, "down"]


def test_the_rest_are_merged_by_author_and_capped_into_a_digest(desk, receiver):
    office = desk(chat=hook(receiver, cap_per_hour=2))
    office.tell(*(relapse(number, author) for number, author in enumerate("aabcde")))
    office.later(minutes=59)
    assert sorted(ids(receiver)) == sorted([relapse(0, "a").id, relapse(2, "b").id])
    office.later(minutes=2)
    office.later(minutes=61)
    assert [message["counts"] for message in receiver.taken[2:]] == [{"relapse": 3}]
    office.later(days=1)
    office.tell(relapse(9, "a"))
    assert ids(receiver)[3:] == [relapse(9, "a").id]


def test_retry_after_holds_the_whole_channel_even_over_a_restart(desk, receiver):
    office = desk(chat=hook(receiver))
    receiver.answers.append((429, {"Retry-After": "120"}))
    office.tell(urgent(1))
    office.dispatcher = Dispatcher(office.context)
    office.tell(urgent(2))
    office.later(seconds=119)
    assert len(receiver.requests) == 1
    office.later(seconds=2)
    assert sorted(ids(receiver)) == sorted([urgent(1).id, urgent(2).id])


def test_a_withdrawn_or_forgotten_alert_is_not_sent(desk, receiver):
    office = desk(chat=hook(receiver, quote=True))
    store(office.context, urgent_post(2))
    office.dispatcher.stage([urgent(1), urgent(2)])
    forgetting.forget_post(office.context, "2")
    office.tell(withdrawal(urgent(1).id, "severity"), urgent(2))
    assert receiver.requests == []
    with office.context.store.read() as db:
        assert db.execute(select(deliveries)).all() == []


def test_a_stored_alert_that_the_stage_never_saw_is_sent(desk, receiver):
    office = desk(chat=hook(receiver))
    store(office.context, urgent_post(1), urgent_post(2, live=False))
    office.later(seconds=20)
    assert ids(receiver) == [urgent(1).id]


def test_an_unacknowledged_crisis_is_sent_again_and_then_to_the_backup(desk, receivers):
    first, backup = receivers(), receivers()
    office = desk(first=hook(first), backup=hook(backup, backup=True))
    store(office.context, urgent_post(1), urgent_post(2))
    office.tell(urgent(1), urgent(2))
    with office.context.store.write() as db:
        reviews.act(db, urgent(2).id, "acknowledge", "moderator", office.time, timedelta(minutes=5))
    told = []
    for _ in range(4):
        office.later(minutes=11)
        told.append((len(first.taken), len(backup.taken)))
    assert told == [(2, 0), (3, 0), (3, 1), (3, 1)]
    assert (backup.taken[0]["type"], backup.taken[0]["alert"]["id"]) == ("reminder", urgent(1).id)


def test_a_stalled_channel_or_routine_message_delays_no_crisis(
    make_context, receivers, running, monkeypatch
):
    monkeypatch.setattr(transports, "TIMEOUT", None)
    stalled, slow = receivers(), receivers()
    stalled.stall = lambda request: True
    slow.stall = lambda request: request.json["alert"]["kind"] == "relapse"
    stage = running(make_context(notify={"channels": {"a": hook(stalled), "b": hook(slow)}}))
    stage([relapse(1, "a")])
    wait_for(lambda: stalled.requests and slow.requests)
    stage([urgent(2), urgent(3)])
    wait_for(lambda: {urgent(2).id, urgent(3).id} <= set(ids(slow)))
    assert len(stalled.requests) <= 2
    stalled.released.set()
    slow.released.set()


def test_a_failing_channel_is_tried_until_it_answers(make_context, receiver, running, caplog):
    receiver.answers += [(500, {}), (429, {"Retry-After": "1"})]
    running(make_context(notify={"channels": {"chat": hook(receiver)}}))([urgent(1)])
    wait_for(lambda: receiver.taken)
    assert receiver.requests[2].at - receiver.requests[1].at >= 1
    assert "HTTP 500" in caplog.text
    assert "secret-token" not in caplog.text


def test_a_crisis_goes_out_once_while_postgresql_is_down(make_context, receiver, running):
    with tempfile.TemporaryDirectory() as folder, Postgres(Path(folder)) as server:
        context = make_context(
            database_url=server.url(),
            secret_key=SECRET_KEY,
            notify={"channels": {"chat": hook(receiver)}},
        )
        server.stop()
        stage = running(context)
        stage([relapse(1, "a")])
        stage([urgent(2)])
        wait_for(lambda: receiver.taken)
        server.start()
        stage([urgent(2), urgent(3)])

        def states():
            with context.store.read() as db:
                return db.scalars(select(deliveries.c.state)).all()

        wait_for(lambda: states() == ["sent", "sent"])
        assert ids(receiver) == [urgent(2).id, urgent(3).id]
        context.stopping.set()

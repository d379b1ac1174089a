import threading

import pytest

from smokewatch.errors import Unavailable
from smokewatch.events import Topic, addressed
from smokewatch.work import Job, Worker
from smokewatch_services.runner.background import Background
from smokewatch_services.runner.stages import call_stage
from tests.servers.base import wait_for
from tests.support import classified

POSTS = [classified(number) for number in range(9)]


def test_an_event_that_breaks_a_stage_is_set_aside_alone(make_context, caplog):
    def stage(events):
        if POSTS[4] in events:
            raise ValueError(POSTS[4].text)
        return addressed(Topic.CLASSIFIED, events)

    outputs = call_stage(make_context(), "classify", stage, Topic.MATCHED, POSTS)
    topic, letter = outputs.pop(4)
    assert (topic, letter.payload) == (Topic.DEAD_LETTERS, POSTS[4].model_dump_json())
    assert [event for _, event in outputs] == POSTS[:4] + POSTS[5:]
    assert POSTS[4].text not in caplog.text + letter.reason


def test_an_outage_is_waited_out(make_context):
    outages = [Unavailable("down"), Unavailable("down")]

    def stage(events):
        if outages:
            raise outages.pop()
        return addressed(Topic.RECORDED, events)

    outputs = call_stage(make_context(), "record", stage, Topic.CLASSIFIED, POSTS)
    assert [event for _, event in outputs] == POSTS


def test_one_replica_runs_a_job_and_hands_it_on(make_context):
    first = make_context()
    second = make_context(data_dir=first.settings.data_dir)
    runs, other_ticks = [], threading.Semaphore(0)
    one, two = Background(first), Background(second)
    one.start([Worker(jobs=[Job("job", 0.01, lambda: runs.append(1))])])
    wait_for(lambda: runs)
    tick = Job("tick", 0.01, other_ticks.release, leased=False)
    two.start([Worker(jobs=[Job("job", 0.01, lambda: runs.append(2)), tick])])
    for _ in range(20):
        other_ticks.acquire()
    assert 2 not in runs
    one.stop()
    wait_for(lambda: 2 in runs)
    two.stop()


def test_a_service_that_dies_stops_the_process(make_context):
    context = make_context()
    background = Background(context)
    background.start([Worker(services=[lambda: 1 / 0])])
    wait_for(context.stopping.is_set)
    with pytest.raises(ZeroDivisionError):
        background.stop()

import socket
import threading

import pytest

from smokewatch import pulse
from smokewatch.errors import Unavailable, UserError
from smokewatch_services.runner import health
from tests.cluster.harness import get
from tests.servers.base import free_port, wait_for


def test_healthz_fails_while_a_loop_is_stuck(make_context):
    port = free_port()
    with health.served(make_context(monitoring={"port": port, "stuck_seconds": 0.05}), []):
        with pulse.watching("filter"):
            wait_for(lambda: get(port, "/healthz") == (503, "filter is stuck.\n"))
        assert get(port, "/healthz") == (200, "ok\n")


def test_waiting_out_an_outage_is_not_being_stuck(make_context, monkeypatch):
    context, clock, verdicts = make_context(), [0.0], []
    monkeypatch.setattr(pulse, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))

    def attempt():
        verdicts.append(pulse.stuck(120))
        clock[0] += 100
        if len(verdicts) < 3:
            raise Unavailable("down")

    with pulse.watching("record"):
        context.outlast("record", attempt)
        clock[0] += 100
        assert (verdicts, pulse.stuck(120)) == ([[], [], []], ["record"])


def test_readyz_names_the_dependency_and_not_its_address(make_context):
    def check():
        raise Unavailable("The database is unavailable: no answer from db.internal")

    port, checks = free_port(), [check]
    with health.served(make_context(monitoring={"port": port}), checks):
        assert get(port, "/readyz") == (503, "The database is unavailable\n")
        checks.clear()
        assert get(port, "/readyz") == (200, "ok\n")
        assert "smokewatch_posts" in get(port, "/metrics")[1]
        assert get(port, "/")[0] == 404


def test_nothing_is_served_without_a_port(make_context):
    context, before = make_context(), set(threading.enumerate())
    with health.served(context, []):
        assert set(threading.enumerate()) <= before


def test_a_default_port_in_use_is_passed_over_and_a_chosen_one_is_an_error(make_context):
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken, free = other.getsockname()[1], free_port()
        with health.served(make_context(), [], [taken, free]):
            assert get(free, "/healthz")[0] == 200
        context = make_context(monitoring={"port": taken})
        with pytest.raises(UserError, match=r"monitoring\.port"), health.served(context, []):
            pass

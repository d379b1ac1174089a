"""Proof that each thread's work is moving, for /healthz. Waiting out an outage counts as moving."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class _Task:
    name: str
    patience: float
    moved_at: float


_tasks: dict[int, _Task] = {}  # by thread


@contextmanager
def watching(name: str, patience: float = 1) -> Iterator[None]:
    """This thread must beat or be done within `patience` times monitoring.stuck_seconds."""
    thread = threading.get_ident()
    outer = _tasks.get(thread)
    _tasks[thread] = _Task(name, patience, time.monotonic())
    try:
        yield
    finally:
        if outer:
            outer.moved_at = time.monotonic()
            _tasks[thread] = outer
        else:
            del _tasks[thread]


def beat() -> None:
    if task := _tasks.get(threading.get_ident()):
        task.moved_at = time.monotonic()


def stuck(seconds: float) -> list[str]:
    now = time.monotonic()
    return [t.name for t in list(_tasks.values()) if now - t.moved_at > seconds * t.patience]

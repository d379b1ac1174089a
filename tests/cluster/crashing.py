"""Runs `smokewatch`, and has it SIGKILL itself at the point named by the first argument."""

import os
import signal
import sys

from smokewatch.bus.publisher import Publisher
from smokewatch.bus.reader import Reader
from smokewatch.events import Topic
from smokewatch.history.cache import HistoryCache
from smokewatch_services.cli import main

POINTS = {
    # The batch has had all its effects, and its offsets are not committed.
    "commit": (Reader, "done", lambda reader: reader._taken),
    # The stage has run, and its outputs have not left.
    "publish": (Publisher, "_deliver", lambda *_: True),
    # An alert is in the store, and has not left.
    "alert": (Publisher, "_deliver", lambda _, topic, *__: topic == Topic.ALERTS),
    # Histories are in the store, and not in Redis.
    "cache": (HistoryCache, "save", lambda *_: True),
}

if __name__ == "__main__":
    owner, name, due = POINTS[sys.argv.pop(1)]
    original = getattr(owner, name)

    def crashing(*arguments):
        if due(*arguments):
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*arguments)

    setattr(owner, name, crashing)
    main()

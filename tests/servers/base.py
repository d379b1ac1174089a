"""What the real servers of the tests have in common."""

import os
import shutil
import socket
import subprocess
import time

import pytest


def require(program, advice, path=None):
    """The program's path. Without it a test is skipped, except in CI, where it fails."""
    return shutil.which(program, path=path) or missing(f"{program} is not installed: {advice}")


def missing(message):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(message)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what="the condition", timeout=120):
    """Poll until the condition gives something true, and return that."""
    deadline, pause = time.monotonic() + timeout, 0.02
    while not (result := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"Gave up waiting for {what}.")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
    return result


class Server:
    """A server on a loopback port that can be stopped and started again."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.process = None
        self.options = {}

    def command(self):
        raise NotImplementedError

    def ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as out:
            self.process = subprocess.Popen(
                self.command(), stdout=out, stderr=out, cwd=self.folder, **self.options
            )

        def up():
            assert self.process.poll() is None, log.read_text(errors="replace")[-3000:]
            return self.ready()

        wait_for(up, type(self).__name__)
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

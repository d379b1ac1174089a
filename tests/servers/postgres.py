"""A real PostgreSQL server."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.servers.base import Server, require


class Postgres(Server):
    def __init__(self, folder):
        debian = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
        path = os.pathsep.join([*debian, os.environ["PATH"]])
        self.bin = Path(require("initdb", "apt-get install postgresql", path)).parent
        super().__init__(folder)
        self.databases = []
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(folder, "nobody")
            self.options = {"user": "nobody"}
        subprocess.run(
            [self.bin / "initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "-N"],
            cwd=folder,
            check=True,
            capture_output=True,
            **self.options,
        )

    def command(self):
        # A zone other than UTC shows up any query that depends on the server's.
        flags = ["-h", "127.0.0.1", "-k", "", "-F", "-c", "timezone=Pacific/Auckland"]
        return [self.bin / "postgres", "-D", "data", "-p", str(self.port), *flags]

    def url(self, database="postgres"):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def ready(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self):
        self.process.send_signal(signal.SIGINT)  # SIGTERM would wait for the clients
        self.process.wait()

    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        self.databases.append(name)
        return self.url(name)

    def drop_databases(self):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            while self.databases:
                connection.execute(f"DROP DATABASE {self.databases.pop()} WITH (FORCE)")


@pytest.fixture(scope="session")
def postgres_server():
    # Not under pytest's own folder, which another user cannot enter.
    with tempfile.TemporaryDirectory() as folder, Postgres(Path(folder)) as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """A database is hundreds of files, which are slow to delete once they have reached the disk."""
    yield postgres_server
    postgres_server.drop_databases()

"""A real Redis server. It saves nothing, so a restart loses its data."""

import pytest

from tests.servers.base import Server, require


class Redis(Server):
    def command(self):
        program = require("redis-server", "apt-get install redis-server")
        return [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server

import os

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from smokewatch.settings.root import Settings
from smokewatch.work import Context
from tests.servers.postgres import postgres, postgres_server  # noqa: F401
from tests.servers.redis import redis_server  # noqa: F401
from tests.support import SECRET_KEY

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("SMOKEWATCH_")]:
    del os.environ[name]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Keeps a developer's smokewatch.toml and data folder out of the tests."""
    monkeypatch.chdir(tmp_path)


def _contexts(request, tmp_path_factory, backend):
    server = request.getfixturevalue("postgres") if backend == "postgresql" else None

    def make(**settings):
        if server:
            url = settings.get("database_url") or server.new_database()
            settings = {"database_url": url, "secret_key": SECRET_KEY} | settings
        context = Context(Settings(**{"data_dir": tmp_path_factory.mktemp("data")} | settings))
        context.store.migrate()
        request.addfinalizer(context.store.close)
        request.addfinalizer(context.stopping.set)
        return context

    return make


@pytest.fixture
def make_context(request, tmp_path_factory):
    """Makes contexts, each on a new SQLite store, from keyword settings."""
    return _contexts(request, tmp_path_factory, "sqlite")


@pytest.fixture(params=["sqlite", "postgresql"])
def make_sql_context(request, tmp_path_factory):
    """The same, once on each database."""
    return _contexts(request, tmp_path_factory, request.param)

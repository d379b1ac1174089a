import shutil

import pytest

from tests.dashboard.pages import EXAMPLES
from tests.support import smokewatch
from tests.web.conftest import browser, make_site, open_page, site  # noqa: F401


@pytest.fixture(scope="session")
def example_dir(tmp_path_factory):
    """The bundled example, run once through the real model. Not to be written to."""
    folder = tmp_path_factory.mktemp("example")
    smokewatch("run", EXAMPLES / "posts.jsonl.gz", "--data-dir", "data", cwd=folder)
    return folder / "data"


@pytest.fixture
def example_site(example_dir, make_site, make_context, tmp_path):  # noqa: F811
    return make_site(make_context(data_dir=shutil.copytree(example_dir, tmp_path / "data")))

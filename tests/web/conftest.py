"""A site to test: through a client in this process, or over a port with a real browser."""

import threading
from itertools import count

import httpx2
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from smokewatch.store import access
from smokewatch_services.web.app import create_app
from smokewatch_services.web.server import Server
from tests.servers.base import require

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE_MS = 60_000
LOCAL = "http://127.0.0.1:8000"


class Site:
    def __init__(self, context):
        self.context = context
        self.app = create_app(context)
        self._numbers = count(1)
        self._url = self._thread = None

    def token(self, role, name=None):
        with self.context.store.write() as db:
            name = name or f"{role}-{next(self._numbers)}"
            return access.add_token(db, name, role, self.context.now())

    def client(self, role=None, name=None, **options):
        """A client with a new bearer token of that role, or a stranger."""
        headers = {"Authorization": f"Bearer {self.token(role, name)}"} if role else {}
        return TestClient(self.app, **{"base_url": LOCAL, "headers": headers} | options)

    @property
    def url(self):
        """Starts the real server, on a free port, when first asked."""
        if self._url is None:
            settings = self.context.settings
            web = settings.web.model_copy(update={"port": 0, "print_token": False})
            self.context.settings = settings.model_copy(update={"web": web})
            server = Server(self.context)
            self._url, self._thread = server.url, threading.Thread(target=server.run, daemon=True)
            self._thread.start()
            httpx2.get(f"{self._url}/sign-in", timeout=60, trust_env=False).raise_for_status()
        return self._url

    def stop(self):
        if self._thread:
            self.context.stopping.set()
            self._thread.join()


@pytest.fixture
def make_site(request):
    def make(context):
        site = Site(context)
        request.addfinalizer(site.stop)
        return site

    return make


@pytest.fixture
def site(make_site, make_context):
    return make_site(make_context())


# Playwright keeps an event loop running in this thread, which other tests must not inherit.
@pytest.fixture(scope="module")
def browser():
    chromium = require("chromium", "apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_page(browser):
    """Opens a page, signed in unless the role is None.

    A script's error, a breach of the content security policy, a missing static file or a request
    to another site fails the test.
    """
    windows, faults = [], []

    def on_console(message):
        # A refusal that a test asks for is reported on the console too.
        asked = "Failed to load" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not asked:
            faults.append(message.text)

    def open_(site, role, path="/", name=None, **options):
        window = browser.new_context(**{"base_url": site.url} | options)
        windows.append(window)
        window.set_default_timeout(PATIENCE_MS)
        page = window.new_page()
        page.on("console", on_console)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda r: r.url.startswith(site.url) or faults.append(r.url))
        if role:
            path += f"{'&' if '?' in path else '?'}token={site.token(role, name)}"
        page.goto(path)
        return page

    yield open_
    for window in windows:
        window.close()
    assert faults == []

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


class Receiver(ThreadingHTTPServer):
    """Stands in for a chat service. `answers` are used up first; then it takes everything."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/secret-token"
        self.requests, self.answers = [], []
        self.stall = lambda request: False
        self.released = threading.Event()

    @property
    def taken(self):
        return [request.json for request in self.requests if request.status == 200]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, headers = self.server.answers.pop(0) if self.server.answers else (200, {})
        request = SimpleNamespace(
            path=self.path,
            headers=self.headers,
            body=body,
            json=json.loads(body),
            status=status,
            at=time.time(),
        )
        self.server.requests.append(request)
        if self.server.stall(request):
            self.server.released.wait()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receivers():
    made = []

    def make():
        made.append(server := Receiver())
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return server

    yield make
    for server in made:
        server.released.set()
        server.shutdown()
        server.server_close()


@pytest.fixture
def receiver(receivers):
    return receivers()

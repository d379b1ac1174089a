"""Loopback servers that behave, and misbehave, as the live services are documented to."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, Queue
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

TOKEN = "a-token-for-these-tests"
HANG_UP = object()
PAUSE = 0.02


class Jetstream:
    """Replays `events` from the cursor, or from the start of what it still holds."""

    def __init__(self):
        self.events = []
        self.queries = []
        self.refuse = None
        self.hang_up_after = None
        self._server = serve(self._stream, "127.0.0.1", 0, process_request=self._admit)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/subscribe"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()

    def _admit(self, connection, request):
        self.queries.append(parse_qs(urlsplit(request.path).query))
        return connection.respond(self.refuse, "No.") if self.refuse else None

    def _stream(self, connection):
        (cursor,) = parse_qs(urlsplit(connection.request.path).query).get("cursor", [0])
        limit, self.hang_up_after, done = self.hang_up_after, None, 0
        with suppress(ConnectionClosed):
            while done != limit:
                if done == len(self.events):
                    connection.ping()
                    with suppress(TimeoutError):
                        connection.recv(PAUSE)
                    continue
                event, done = self.events[done], done + 1
                if isinstance(event, str):
                    connection.send(event)
                elif event["time_us"] >= int(cursor):
                    connection.send(json.dumps(event))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        address = urlsplit(self.path)
        self.route, self.query = address.path, parse_qs(address.query)
        length = int(self.headers.get("Content-Length", 0))
        self.body = json.loads(self.rfile.read(length)) if length else None
        self.close_connection = True
        with suppress(OSError):
            self.server.service.handle(self)

    do_POST = do_GET

    def answer(self, value, status=200, headers=()):
        body = json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"Content-Length": len(body), "Connection": "close"}.items():
            self.send_header(name, str(text))
        for name, text in dict(headers).items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(body)

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *_):
        pass


class WebService:
    keep_alive = None
    greeting = None

    def __init__(self):
        self.token = TOKEN
        self.outgoing = Queue()
        self.silent = False
        self.streams = []
        self.refusals = []  # (status, headers) for the next attempts to open the stream
        self._closed = False
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(PAUSE,), daemon=True).start()

    def close(self):
        self._closed = True
        self._server.shutdown()
        self._server.server_close()

    def authorised(self, request):
        return request.headers["Authorization"] == f"Bearer {self.token}"

    def stream(self, request):
        if self.refusals:
            request.answer({}, *self.refusals.pop(0))
            return
        self.streams.append(request)
        request.send_response(200)
        request.send_header("Transfer-Encoding", "chunked")
        request.end_headers()
        if self.greeting:
            request.chunk(self.greeting)
        while self.streams[-1] is request and not self._closed:
            try:
                data = self.outgoing.get_nowait()
            except Empty:
                threading.Event().wait(PAUSE)
                data = None if self.silent else self.keep_alive
            if data is HANG_UP:
                return
            if data:
                request.chunk(data)


class XApi(WebService):
    keep_alive = b"\r\n"

    def __init__(self):
        super().__init__()
        self.rules = []
        self.writes = 0

    def push(self, *payloads):
        for payload in payloads:
            self.outgoing.put(json.dumps(payload).encode() + b"\r\n")

    def handle(self, request):
        if not self.authorised(request):
            request.answer({"title": "Unauthorized"}, 401)
        elif request.route == "/2/tweets/search/stream":
            self.stream(request)
        elif request.body is None:
            request.answer({"data": self.rules} if self.rules else {"meta": {"result_count": 0}})
        else:
            request.answer(self._change_rules(request.body))

    def _change_rules(self, body):
        self.writes += 1
        added = body.get("add", [])
        if any(len(rule["value"]) > 1024 or "lang:zz" in rule["value"] for rule in added):
            return {"errors": [{"title": "Invalid Rule"}]}
        gone = body.get("delete", {}).get("ids", [])
        new = [rule | {"id": f"{self.writes}-{number}"} for number, rule in enumerate(added)]
        self.rules = [rule for rule in self.rules if rule["id"] not in gone] + new
        return {"meta": {}}


class MastodonServer(WebService):
    keep_alive = b":thump\n"
    greeting = b":)\n"

    def __init__(self):
        super().__init__()
        self.configuration = {}
        self.timeline = []
        self.pages = []  # the queries for it
        self.pages_allowed = 1000

    def push(self, event, payload):
        data = payload if isinstance(payload, str) else json.dumps(payload, ensure_ascii=False)
        message = f"event: {event}\ndata: {data}\n\n".encode()
        for start in range(0, len(message), 101):  # a chunk may end in the middle of a character
            self.outgoing.put(message[start : start + 101])

    def handle(self, request):
        if request.route == "/api/v2/instance":
            request.answer({"configuration": self.configuration})
        elif not self.authorised(request):
            request.answer({"error": "Invalid access token"}, 401)
        elif request.route == "/api/v1/timelines/public":
            self._page(request)
        else:
            self.stream(request)

    def _page(self, request):
        query = {name: value for name, (value,) in request.query.items()}
        self.pages.append(query)
        if len(self.pages) > self.pages_allowed:
            request.answer({"error": "Too many requests"}, 429)
            return
        after, before = int(query.get("since_id", 0)), int(query.get("max_id", 2**63))
        found = [status for status in self.timeline if after < int(status["id"]) < before]
        found.sort(key=lambda status: -int(status["id"]))
        request.answer(found[: min(int(query.get("limit", 20)), 40)])


class Forum(WebService):
    def __init__(self):
        super().__init__()
        self.posts = []
        self.polls = 0
        self.by_range = False
        self.moved_to = None

    def handle(self, request):
        if self.moved_to:
            request.answer({}, 301, {"Location": self.moved_to})
            return
        if request.headers["Api-Key"] != self.token:
            request.answer({"errors": ["invalid_access"]}, 403)
            return
        newest = sorted(self.posts, key=lambda post: -post["id"])
        before = int(request.query.get("before", [newest[0]["id"] + 1 if newest else 1])[0])
        if self.by_range:
            page = [post for post in newest if before - 50 < post["id"] <= before]
        else:
            page = [post for post in newest if post["id"] < before][:50]
        self.polls += "before" not in request.query
        request.answer({"latest_posts": page})

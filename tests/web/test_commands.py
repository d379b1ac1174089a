"""`smokewatch serve` and `smokewatch tokens`, as a user runs them."""

import re
import socket
import subprocess
import threading

import httpx2

from smokewatch.store import access
from smokewatch_services import web
from tests.servers.base import free_port, wait_for
from tests.support import SECRET_KEY, SMOKEWATCH, classified, json_lines, smokewatch, store


def test_serving_and_managing_tokens(tmp_path):
    log = tmp_path / "log"
    with log.open("wb") as out:
        server = subprocess.Popen([*SMOKEWATCH, "serve", "--port", "0"], stdout=out, stderr=out)
    try:

        def link():
            assert server.poll() is None, log.read_text("utf-8")
            return re.search(r"(http://127.0.0.1:\d+)/\?token=(\w+)\s", log.read_text("utf-8"))

        url, printed = wait_for(link, "the link").groups()
        with httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
            client.get(f"/?token={printed}")
            assert client.get("/api/me").json() == {"name": "operator", "role": "moderator"}
            client.cookies.clear()

            token = smokewatch("tokens", "add", "Night Shift").stdout.strip()
            client.headers["Authorization"] = f"Bearer {token}"
            assert client.get("/api/me").json() == {"name": "Night Shift", "role": "analyst"}
            listed = smokewatch("tokens", "list").stdout
            assert [row["name"] for row in json_lines(listed)] == ["Night Shift", "operator"]
            assert token not in listed
            smokewatch("tokens", "revoke", "Night Shift")
            assert client.get("/api/me").status_code == 401
    finally:
        server.terminate()
        server.wait()
    said = log.read_text("utf-8")
    assert said.count(printed) == 1 and token not in said and "Traceback" not in said


def test_mistakes_are_named():
    assert "new monitor" in smokewatch("tokens", "add", "day", "--role", "moderator").stderr
    assert "already has a token" in smokewatch("tokens", "add", "day", status=1).stderr
    assert "No token has this name" in smokewatch("tokens", "revoke", "dya", status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        clash = smokewatch("serve", "--port", taken.getsockname()[1], status=1)
    assert "--port" in clash.stderr and "token=" not in clash.stderr


def test_forgetting_some_of_an_author_says_where_more_may_be(make_context):
    context = make_context()
    pseudonyms = context.store.pseudonyms()
    by_name, by_id = pseudonyms.of("discourse", "otter"), pseudonyms.of("plain", "12")
    store(context, classified(1, author=by_name), classified(2, author=by_id))
    done = smokewatch("forget", "--author", "otter", "--data-dir", context.settings.data_dir)
    assert "Removed 1 post" in done.stdout and "author id column" in done.stderr


def serve_briefly(context):
    (service,) = web.build(context).services
    context.stopping.set()
    thread = threading.Thread(target=service)
    thread.start()
    thread.join()


def test_each_start_replaces_the_printed_token(make_context, capsys):
    context = make_context(web={"port": 0})
    serve_briefly(context)
    serve_briefly(context)
    old, new = re.findall(r"token=(\w+)", capsys.readouterr().err)
    with context.store.read() as db:
        assert access.token_holder(db, old) is None
        assert access.token_holder(db, new).role == "moderator"


def test_a_cluster_prints_no_token(make_context, postgres, capsys):
    context = make_context(
        database_url=postgres.new_database(),
        secret_key=SECRET_KEY,
        kafka={"servers": [f"127.0.0.1:{free_port()}"]},  # never contacted
        web={"port": 0},
    )
    serve_briefly(context)
    assert "smokewatch tokens add" in capsys.readouterr().err
    with context.store.read() as db:
        assert access.list_tokens(db) == []

import hmac
import json
import socket
from datetime import timedelta
from http.client import HTTPConnection

import pytest

from smokewatch.errors import Unavailable, UserError
from smokewatch.settings.root import Settings
from smokewatch.work import Context, utc_now
from smokewatch_services.ingest.live import keeper
from smokewatch_services.ingest.live.webhooks import MAX_BODY_BYTES
from tests.live.payloads import forum_post
from tests.live.services import TOKEN
from tests.servers.base import free_port, wait_for
from tests.support import SECRET_KEY


def section(forum, **more):
    return {"discourse": {"url": forum.url, "webhook_secret": TOKEN, "port": free_port()} | more}


def request(worker, body, headers, **options):
    port = worker.context.settings.sources.discourse.port
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request("POST", "/discourse", body, headers, **options)
        return connection.getresponse().status
    finally:
        connection.close()


def deliver(worker, payload, event="post_created", secret=TOKEN):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signature = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
    headers = {"X-Discourse-Event": event, "X-Discourse-Event-Signature": signature}
    return request(worker, body, headers)


def wait_for_polls(forum):
    polls = forum.polls
    wait_for(lambda: forum.polls > polls + 2)


def test_takes_every_post_but_private_ones_and_counts_retries_once(make_context, ingest, forum):
    context = make_context(sources=section(forum))
    worker = ingest(context, "discourse")
    post = forum_post(1, "no puedo más", locale="es")
    assert deliver(worker, {"post": post}) == 200
    (taken,) = worker.posts  # safe before the answer
    assert (taken.unfiltered, taken.private, taken.url) == (True, True, f"{forum.url}/p/1")

    for payload, event in [
        ({"ping": "OK"}, "ping"),
        ({"post": post}, "post_created"),
        ({"post": forum_post(2, topic_archetype="private_message")}, "post_created"),
        ({"post": forum_post(3, post_type=4)}, "post_created"),
        ({"post": post | {"raw": "edited", "updated_at": utc_now().isoformat()}}, "post_edited"),
        ({"post": forum_post(4)}, "post_destroyed"),
        ({"user": {"username": "bob"}}, "user_destroyed"),
    ]:
        assert deliver(worker, payload, event) == 200
    assert [post.text for post in worker.posts] == ["no puedo más", "edited"]
    assert [deletion.scope for deletion in worker.deletions] == ["post", "author"]
    worker.wait_until("up")
    worker.stop()

    again = ingest(context, "discourse")
    again.wait_until("up")
    assert deliver(again, {"post": post}) == 200
    again.stop()
    assert again.seen() == 1


def test_refuses_what_is_unsigned_unreadable_or_too_large(make_context, ingest, forum):
    worker = ingest(make_context(sources=section(forum)), "discourse")
    payload = {"post": forum_post(1)}
    assert deliver(worker, payload, secret="another secret") == 403
    assert request(worker, json.dumps(payload), {}) == 403
    assert request(worker, "{}", {"X-Discourse-Event-Signature": "sha256=é"}) == 403
    assert deliver(worker, b"post%5Braw%5D=vape") == 400
    assert deliver(worker, b"[" * 100_000) == 400
    assert request(worker, None, {"Content-Length": str(MAX_BODY_BYTES + 1)}) == 413
    unended = b"%x\r\n%s" % (MAX_BODY_BYTES + 1, b" " * (MAX_BODY_BYTES + 1))
    assert request(worker, unended, {"Transfer-Encoding": "chunked"}) == 413
    assert worker.posts == []
    assert deliver(worker, payload) == 200


def test_a_post_that_is_not_safe_gets_no_success_and_its_retry_counts(make_context, ingest, forum):
    worker = ingest(make_context(sources=section(forum)), "discourse")

    def fail(messages):
        if messages:
            raise ValueError(messages)

    worker.context.send, payload = fail, {"post": forum_post(1)}
    assert deliver(worker, payload) == 500
    worker.context.send = worker.sent.extend
    assert deliver(worker, payload) == 200
    worker.wait_until("up")
    worker.stop()
    assert (len(worker.posts), worker.seen()) == (1, 1)


def test_takes_webhooks_though_the_database_has_never_answered(ingest, forum):
    url = f"postgresql://nobody@127.0.0.1:{free_port()}/none"
    settings = Settings(database_url=url, secret_key=SECRET_KEY, sources=section(forum))
    worker = ingest(Context(settings), "discourse")
    assert deliver(worker, {"post": forum_post(1)}) == 200
    assert len(worker.posts) == 1
    with pytest.raises(Unavailable):
        worker.seen()


@pytest.mark.parametrize("by_range", [False, True])
def test_polling_fills_in_what_webhooks_missed(make_context, ingest, forum, by_range):
    context = make_context(sources=section(forum, api_key=TOKEN, poll_seconds=0.05))
    forum.by_range = by_range
    forum.posts = [forum_post(id_, ago=timedelta(days=9)) for id_ in range(1, 200)]
    forum.posts[-1]["updated_at"] = utc_now().isoformat()  # touched, but not edited
    first = ingest(context, "discourse")
    first.wait_until("up")
    forum.posts.append(forum_post(200))
    assert deliver(first, {"post": forum.posts[-1]}) == 200
    wait_for_polls(forum)
    first.stop()
    assert [post.id for post in first.posts] == ["200"]

    # A day passes. The ids between the two runs of posts went to private messages.
    missed = [*range(201, 260), *range(400, 470)]
    forum.posts += [forum_post(id_, ago=-timedelta(hours=2)) for id_ in missed]
    second = ingest(context, "discourse", ahead=timedelta(days=1))
    wait_for_polls(forum)
    wait_for(lambda: second.spans()[-1].end > utc_now() + timedelta(hours=23))
    second.stop()
    assert sorted(int(post.id) for post in second.posts) == missed
    assert (second.seen(), len(second.spans()), second.alerts) == (130, 1, [])


def test_a_replica_that_stands_by_takes_webhooks_and_counts_none(
    make_context, ingest, forum, monkeypatch
):
    monkeypatch.setattr(keeper, "PATIENCE_SECONDS", 600)
    context = make_context(sources=section(forum, api_key=TOKEN, poll_seconds=0.05))
    first = ingest(context, "discourse")
    first.wait_until("up")
    beside = Settings(data_dir=context.settings.data_dir, sources=section(forum, api_key=TOKEN))
    second = ingest(Context(beside), "discourse")
    forum.posts.append(forum_post(1))
    assert deliver(second, {"post": forum.posts[0]}) == 200
    assert len(second.posts) == 1
    first.wait_for_text("vape 1.")
    first.stop()
    second.wait_until("up")
    second.stop()
    assert second.seen() == 1


def test_a_quiet_forum_is_not_down(make_context, ingest, forum):
    context = make_context(sources=section(forum, api_key=TOKEN, poll_seconds=0.05))
    worker = ingest(context, "discourse")
    for _ in range(3):
        worker.ahead += timedelta(minutes=2)
        now = worker.context.now()
        wait_for(lambda now=now: any(span.end > now for span in worker.spans()))
    assert (worker.alerts, len(worker.spans())) == ([], 1)


def test_mistakes_in_the_settings_fail_at_once(make_context, ingest, forum, mastodon):
    with pytest.raises(UserError, match=r"refused sources\.discourse\.api_key"):
        ingest(make_context(sources=section(forum, api_key="wrong")), "discourse")
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(UserError, match=r"sources\.discourse\.port"),
    ):
        ingest(make_context(sources=section(forum, port=taken.getsockname()[1])), "discourse")
    forum.moved_to = mastodon.url
    with pytest.raises(UserError, match=r"has moved .* Check sources\.discourse\.url"):
        ingest(make_context(sources=section(forum, api_key=TOKEN)), "discourse")

import json
import os
import random
from contextlib import closing

import httpx2
import pytest
from kafka import KafkaProducer

from smokewatch.bus.clients import open_client
from smokewatch.bus.wire import MAX_MESSAGE_BYTES
from smokewatch.events import Topic
from smokewatch.records import MAX_TEXT_CHARS
from smokewatch.store.learning_schema import corrections
from smokewatch.store.schema import alerts, leases, posts
from tests.cluster.harness import CRISIS, PIPELINE, get
from tests.live.payloads import skeet
from tests.live.services import Jetstream
from tests.notify.conftest import receivers  # noqa: F401
from tests.servers.base import free_port, wait_for
from tests.servers.prometheus import Prometheus
from tests.support import SECRET_KEY, classified, json_lines, smokewatch, write_posts

pytestmark = pytest.mark.timeout(900)


def test_a_day_in_a_cluster(cluster, tmp_path):
    """One story, since starting the workers is most of the cost."""
    workers = {name: cluster.start(name) for name in PIPELINE}
    longest = "my vape " + "\U0001f600" * (MAX_TEXT_CHARS - 8)
    later_version = classified(1).model_dump(mode="json") | {"version": 2}
    cluster.write(Topic.INPUT, [b"{oops", b"caf\xe9", b"", {"text": "x" * (MAX_TEXT_CHARS + 1)}])
    cluster.write(Topic.RAW, [b"\0"])
    too_long_to_index = classified(2, id=random.Random(0).randbytes(9000).hex())
    cluster.write(Topic.CLASSIFIED, [later_version, too_long_to_index.model_dump(mode="json")])
    options = {"compression_type": "gzip", "max_request_size": MAX_MESSAGE_BYTES}
    with open_client(KafkaProducer, cluster.settings, **options) as other_system:
        for row in (
            {"id": "crisis", "text": CRISIS, "author": "ann_lee"},
            {"id": "longest", "text": longest},
            {"id": "dropped", "text": "What a fine day"},
        ):
            other_system.send(cluster.prefix + Topic.INPUT, json.dumps(row).encode()).get(60)
    cluster.run("run", write_posts(tmp_path / "old.jsonl", [{"id": "file", "text": "my juul"}]))
    cluster.settle()

    stored = {post["id"]: post for post in cluster.export("posts")}
    assert stored.keys() == {"crisis", "longest", "file"}
    assert (stored["longest"]["text"], stored["longest"]["source"]) == (longest, "input")
    assert {(a["post_id"], a["live"]) for a in cluster.read(Topic.ALERTS)} == {("crisis", True)}

    letters = json_lines(cluster.run("dead-letters", "list").stdout)
    assert {letter["stage"] for letter in letters} == {"ingest", "filter", "record"}
    assert not any("payload" in letter for letter in letters)

    ports = {name: [worker.port] for name, worker in workers.items()}
    with Prometheus(tmp_path, ports) as prometheus:
        for expression in (
            "sum(up) == 5",
            "sum(smokewatch_dead_letters_total) >= 7",
            'smokewatch_posts_total{stage="ingest", source="input"} >= 3',
            'smokewatch_alerts_total{kind="severity"} >= 1',
            "smokewatch_end_to_end_seconds_count >= 2",
            "count(smokewatch_consumer_lag == 0) == 6",
            'smokewatch_model_info{job="classify"} == 1',
        ):
            wait_for(lambda e=expression: prometheus.query(e), expression)

    cluster.run("forget", "--author", "ann_lee")
    cluster.settle()
    assert (cluster.count(posts), cluster.count(alerts)) == (2, 0)
    assert cluster.read(Topic.ALERTS)[-1]["withdrawn"]
    deleted = {e["target"] for e in cluster.read(Topic.CLASSIFIED) if e["type"] == "deletion"}
    assert stored["crisis"]["author"] in deleted

    for worker in workers.values():
        worker.terminate()
        assert not any(private in worker.output for private in ("kill myself", "ann_lee", "oops"))


def test_a_live_source_pages_a_channel_and_its_deletions_follow(cluster, receivers):  # noqa: F811
    channel, port = receivers(), free_port()
    with closing(Jetstream()) as jetstream:
        workers = [
            cluster.start("ingest bluesky", SMOKEWATCH_SOURCES__BLUESKY__URLS=jetstream.url),
            *map(cluster.start, ("filter", "classify", "record", "learn")),
            cluster.start(
                "notify",
                SMOKEWATCH_NOTIFY__CHANNELS__TEAM__URL=channel.url,
                SMOKEWATCH_NOTIFY__CHANNELS__TEAM__SECRET=SECRET_KEY,
            ),
            cluster.start("web", SMOKEWATCH_WEB__PORT=str(port)),
        ]
        for worker in workers:
            worker.ready()
        jetstream.events += [skeet(0, CRISIS), skeet(1, "I vape"), skeet(2, "I vape a lot")]
        wait_for(lambda: channel.taken, "the page")
        wait_for(lambda: cluster.count(posts) == 3, "the posts")
        jetstream.events += [
            skeet(3, "Never mind", rkey="r1", operation="update"),
            skeet(4, rkey="r2", operation="delete"),
        ]
        wait_for(lambda: cluster.count(posts) == 1, "the edit and the deletion")

        cluster.write(Topic.FEEDBACK, [{"text": "my zyn", "product": "oral"}])
        wait_for(lambda: cluster.count(corrections), "the correction")
        wait_for(lambda: get(port, "/")[0], "the dashboard")
        assert workers[0].metric("smokewatch_worker_info", worker="bluesky") == 1

        assert "start `smokewatch worker signals`" in cluster.run("doctor", status=1).stdout
        workers.append(cluster.start("signals"))
        wait_for(lambda: cluster.count(leases, leases.c.job == "sources"), "the watch on sources")
        assert "worker signals" not in cluster.run("doctor", status=1).stdout  # history is missing
        for worker in workers:
            worker.terminate()
    assert cluster.read(Topic.DEAD_LETTERS) == []


def test_a_dead_letter_is_replayed_once(cluster):
    post = classified(1).model_dump_json()
    letter = {"stage": "record", "topic": Topic.CLASSIFIED, "reason": "a bug", "payload": post}
    cluster.write(Topic.DEAD_LETTERS, [letter | {"at": "2026-03-02T00:00:00Z"}])
    (listed,) = json_lines(cluster.run("dead-letters", "list", "--payloads").stdout)
    assert listed["payload"] == post
    assert cluster.run("dead-letters", "replay").stdout == "Replayed 1 to posts.classified.\n"
    assert cluster.run("dead-letters", "replay").stdout == "There is nothing to replay.\n"
    assert cluster.read(Topic.CLASSIFIED) == [json.loads(post)]


def test_the_api_refuses_posts_while_kafka_is_down_and_does_not_hang(cluster):
    port = free_port()
    token = cluster.run("tokens", "add", "you", "--role", "moderator").stdout.strip()
    cluster.start(
        "web", SMOKEWATCH_WEB__PORT=str(port), SMOKEWATCH_KAFKA__SERVERS=f"127.0.0.1:{free_port()}"
    ).ready()
    answer = httpx2.post(
        f"http://127.0.0.1:{port}/api/posts",
        json={"posts": [{"text": "my vape"}]},
        headers={"Authorization": f"Bearer {token}"},
        timeout=120,
        trust_env=False,
    )
    assert answer.status_code == 503


def test_a_worker_with_another_key_does_not_start(cluster):
    done = cluster.run(
        "worker",
        "ingest",
        status=1,
        SMOKEWATCH_SECRET_KEY="another key, just as long as the real one",
        SMOKEWATCH_MONITORING__PORT=str(free_port()),
    )
    assert "not the one that this store was created with" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["classifier"], 2, "The workers are ingest, filter"),
        (["filter", "bluesky"], 2, "Only ingest takes sources"),
        (["filter"], 1, "needs kafka.servers"),
    ],
)
def test_a_misused_worker_says_why(arguments, status, message):
    assert message in smokewatch("worker", *arguments, status=status).stderr


def test_doctor_names_the_worker_that_is_missing(cluster):
    cluster.write(Topic.MATCHED, [b"waiting"])
    lines = cluster.run("doctor", status=1).stdout.splitlines()
    (fault,) = [line for line in lines if not line.startswith("ok")]
    assert "start `smokewatch worker classify`" in fault


def test_doctor_reports_every_server_that_is_down_and_no_password():
    nowhere = f"127.0.0.1:{free_port()}"
    variables = {
        "SMOKEWATCH_DATABASE_URL": f"postgresql://user:hunter2@{nowhere}/db",
        "SMOKEWATCH_REDIS__URL": f"redis://:hunter2@{nowhere}/0",
        "SMOKEWATCH_KAFKA__SERVERS": nowhere,
        "SMOKEWATCH_KAFKA_PREFIX": "typo.",
        "SMOKEWATCH_SECRET_KEY": SECRET_KEY,
    }
    done = smokewatch("doctor", status=1, env=os.environ | variables)
    faults = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("FIX")]
    assert faults == ["SMOKEWATCH_KAFKA_PREFIX:", "store:", "Redis:", "Kafka"]
    assert "did you mean SMOKEWATCH_KAFKA__PREFIX?" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr


def test_doctor_passes_a_new_installation_and_leaves_no_file(tmp_path):
    assert "FIX" not in smokewatch("doctor").stdout
    assert list(tmp_path.iterdir()) == []


def test_embedded_dead_letters_are_the_rejected_lines(tmp_path):
    file = tmp_path / "posts.jsonl"
    file.write_text('{"text": "my vape"}\n{oops\n{"text": "tea"}\n', encoding="utf-8")
    smokewatch("run", file)
    (letter,) = json_lines(smokewatch("dead-letters", "list").stdout)
    assert letter["line"] == 2
    assert "run the file again" in smokewatch("dead-letters", "replay", status=1).stderr

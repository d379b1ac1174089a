import threading
from contextlib import closing

import pytest
from kafka import KafkaProducer, TopicPartition, errors
from kafka.admin import ConfigResource
from prometheus_client import REGISTRY
from pydantic import SecretStr

from smokewatch.bus import clients, doctor, publisher, wire
from smokewatch.bus.clients import open_client
from smokewatch.bus.reader import Reader
from smokewatch.bus.throttle import Throttle
from smokewatch.bus.topics import ensure_topics, misconfigured
from smokewatch.errors import Unavailable, UserError
from smokewatch.events import Post, Topic
from smokewatch.settings.cluster import KafkaSettings
from smokewatch.settings.root import Settings
from smokewatch.work import Context
from smokewatch_services.runner.cluster import connected
from tests.servers.base import free_port, wait_for
from tests.servers.kafka import PASSWORD, USER
from tests.support import SECRET_KEY, START


def offsets(reader):
    return [(r.partition, r.offset) for records in reader.poll().values() for r in records]


def test_topics_get_the_retention_in_the_settings_and_kafka_enforces_it(cluster):
    name = cluster.prefix + Topic.RAW
    with cluster.admin() as admin:
        assert misconfigured(admin, cluster.settings, list(Topic)) == {}
        config = admin.describe_configs([ConfigResource("topic", name)])["topic"][name]
        assert int(config["segment.ms"]["value"]) == 3_600_000
        assert int(config["retention.ms"]["value"]) == 6 * 3_600_000

        brief = cluster.settings.model_copy(update={"raw_retention_hours": 1 / 3600})
        ensure_topics(brief)
        assert misconfigured(admin, cluster.settings, list(Topic)) == {}
        ensure_topics(brief, reconfigure=True)
        wait_for(lambda: not misconfigured(admin, brief, list(Topic)))
        with open_client(KafkaProducer, cluster.settings) as producer:
            producer.send(name, b"dated in the next century", timestamp_ms=2**42).get(60)
        wait_for(lambda: cluster.lag(admin, "filter") == 0, "the post to expire")


def test_messages_that_expire_unread_are_reported(cluster):
    cluster.write(Topic.ALERTS, [b"read"])
    with closing(Reader(cluster.settings, "slow", [Topic.ALERTS])) as reader:
        wait_for(lambda: offsets(reader))
        reader.done()
    cluster.write(Topic.ALERTS, [b"lost", b"lost", b"kept"])
    with cluster.admin() as admin:
        admin.delete_records({TopicPartition(cluster.prefix + Topic.ALERTS, 0): 3})
    with closing(Reader(cluster.settings, "slow", [Topic.ALERTS])) as reader:
        assert wait_for(lambda: offsets(reader)) == [(0, 3)]
    labels = {"stage": "slow", "topic": "alerts"}
    assert REGISTRY.get_sample_value("smokewatch_expired_messages_total", labels) == 2


def test_a_waiting_reader_lets_another_join_and_commits_nothing(cluster):
    settings = cluster.settings.model_copy(update={"session_seconds": 30})
    records = [wire.Outgoing(b"post", partition=partition) for partition in (0, 1)]
    cluster.publisher.send_records(Topic.RAW, records)
    with closing(Reader(settings, "filter", [Topic.RAW])) as waiting:
        held = []
        wait_for(lambda: held.extend(offsets(waiting)) or len(held) == 2)
        joined = threading.Event()

        def wait_out_an_outage():
            while not joined.wait(0.2):
                waiting.keep_alive()

        thread = threading.Thread(target=wait_out_an_outage, daemon=True)
        thread.start()
        with closing(Reader(settings, "filter", [Topic.RAW])) as newcomer:
            ((taken, offset),) = wait_for(lambda: offsets(newcomer))
            assert offset == 0
            cluster.publisher.send_records(Topic.RAW, records)
            wait_for(lambda: len(waiting.assigned) == 1)
        wait_for(lambda: len(waiting.assigned) == 2)
        joined.set()
        thread.join()
        # The partition that it lost and regained starts again; the other goes on.
        later = set()
        wait_for(lambda: later.update(offsets(waiting)) or len(later) >= 3)
        assert later >= {(taken, 0), (taken, 1), (1 - taken, 1)}
    with cluster.admin() as admin:
        assert cluster.lag(admin, "filter") == 4


def test_an_import_waits_for_a_running_classifier_and_a_live_post_does_not(cluster, monkeypatch):
    def send(name, live):
        fields = {"source": "test", "platform": "plain", "text": "vape", "received_at": START}
        cluster.context.send([(Topic.RAW, Post(key=name, id=name, live=live, **fields))])

    def sent():
        return {event["id"] for pack in cluster.read(Topic.RAW) for event in pack["events"]}

    looks, crowded = [], Throttle.crowded
    monkeypatch.setattr(Throttle, "crowded", lambda self: looks.append(crowded(self)) or looks[-1])
    cluster.write(Topic.MATCHED, [b"backlog"] * 500)
    settings = cluster.settings.model_copy(update={"session_seconds": 60})
    with connected(cluster.context):
        send("unattended", live=False)
        with closing(Reader(settings, "classify", [Topic.MATCHED])) as classifier:
            wait_for(classifier.poll)
            importer = threading.Thread(target=send, args=("archived", False), daemon=True)
            importer.start()
            wait_for(lambda: looks.count(True) >= 2)
            send("live", live=True)
            assert sent() == {"unattended", "live"}
            wait_for(lambda: (classifier.poll(), classifier.done()) and not importer.is_alive())
    assert sent() == {"unattended", "live", "archived"}


def test_a_message_too_large_for_kafka_is_a_dead_letter_and_blocks_nothing(cluster):
    cluster.write(Topic.ALERTS, [b'"' + b"x" * wire.MAX_MESSAGE_BYTES + b'"', b'"next"'])
    assert cluster.read(Topic.ALERTS) == ["next"]
    (letter,) = cluster.read(Topic.DEAD_LETTERS)
    assert letter["reason"].startswith("too large")


def test_tls_and_a_login(cluster, kafka, monkeypatch):
    secure = KafkaSettings(
        servers=f"127.0.0.1:{kafka.secure_port}",
        prefix=cluster.prefix,
        tls=True,
        tls_ca=kafka.folder / "ca.pem",
        sasl_mechanism="PLAIN",
        username=USER,
        password=PASSWORD,
    )
    with open_client(KafkaProducer, secure) as producer:
        producer.send(cluster.prefix + Topic.ALERTS, b"secret").get(60)
    with closing(Reader(secure, "secure", [Topic.ALERTS])) as reader:
        assert wait_for(reader.poll)[Topic.ALERTS][0].value == b"secret"

    with pytest.raises((UserError, Unavailable), match=r"Check kafka\.username"):
        ensure_topics(secure.model_copy(update={"password": SecretStr("wrong")}))
    untrusting = secure.model_copy(update={"tls_ca": None})
    (finding,) = doctor.check(untrusting)
    assert not finding.ok
    assert "kafka.tls_ca" in finding.detail
    misnamed = secure.model_copy(update={"servers": (f"localhost:{kafka.secure_port}",)})
    assert "Hostname mismatch" in next(doctor.check(misnamed)).detail
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 1)
    with pytest.raises(UserError, match=r"kafka\.tls_ca"):
        ensure_topics(untrusting)


def test_a_fault_that_no_wait_cures_is_named_and_not_waited_for(cluster, monkeypatch):
    with pytest.raises(UserError, match="Unrecognized configs"):
        open_client(KafkaProducer, cluster.settings, no_such_option=1)

    with cluster.admin() as admin:
        compacted = {"cleanup.policy": "compact"}
        admin.alter_configs([ConfigResource("topic", cluster.prefix + Topic.SEEN, compacted)])
        wait_for(lambda: misconfigured(admin, cluster.settings, [Topic.SEEN]))
    with pytest.raises(UserError, match="InvalidRecordError"):
        wait_for(lambda: cluster.write(Topic.SEEN, [b"it has no key"]))

    cluster.write(Topic.ALERTS, [b"compressed " * 100])
    cluster.publisher.close()
    monkeypatch.setitem(KafkaProducer._COMPRESSORS, "zstd", (lambda: False, 0))
    monkeypatch.setattr("kafka.codec.has_zstd", lambda: False)
    with pytest.raises(UserError, match="zstd"):
        cluster.write(Topic.ALERTS, [b"not sent"])
    with pytest.raises(UserError, match="zstd"):
        list(doctor.check(cluster.settings))
    with (
        closing(Reader(cluster.settings, "notify", [Topic.ALERTS])) as reader,
        pytest.raises(UserError, match="zstd"),
    ):
        wait_for(reader.poll)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (errors.KafkaTimeoutError(), "Kafka is unavailable"),
        (errors.UnknownMemberIdError(), "Kafka is unavailable"),
        (ConnectionResetError(), "Kafka is unavailable"),
        (KeyError("my vape"), "Kafka's client failed: KeyError in"),
    ],
)
def test_a_fault_that_may_pass_is_waited_for(error, message):
    with pytest.raises(Unavailable, match=message) as caught, clients.outages():
        raise error
    assert "vape" not in str(caught.value)


@pytest.mark.parametrize("address", ["kafka", "kafka:0", "kafka:90920", "PLAINTEXT://kafka:9092"])
def test_an_address_that_can_never_answer_is_refused(address):
    with pytest.raises(ValueError, match="as in kafka:9092"):
        KafkaSettings(servers=address)


def test_a_failed_connection_leaves_no_thread_behind(monkeypatch):
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 0.2)
    before = set(threading.enumerate())
    with pytest.raises(Unavailable):
        ensure_topics(KafkaSettings(servers=f"127.0.0.1:{free_port()}"))
    assert set(threading.enumerate()) <= before


def test_an_impatient_sender_learns_of_an_outage_without_queueing(monkeypatch):
    attempts = []
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 0.2)
    monkeypatch.setattr(publisher, "RETRY_SECONDS", 600)
    monkeypatch.setattr(
        publisher, "ensure_topics", lambda s: ensure_topics(attempts.append(s) or s)
    )
    nowhere = f"127.0.0.1:{free_port()}"
    servers = {"kafka": {"servers": nowhere}, "database_url": f"postgresql://{nowhere}/db"}
    context = Context(Settings(secret_key=SECRET_KEY, **servers))
    fields = {"source": "api", "platform": "plain", "text": "vape", "received_at": START}
    with connected(context, patient=False):
        for name in "abc":
            with pytest.raises(Unavailable):
                context.send([(Topic.RAW, Post(key=name, id=name, live=True, **fields))])
    assert len(attempts) == 1

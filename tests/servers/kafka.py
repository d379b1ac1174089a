"""A real Apache Kafka broker, from the jars that fetch_kafka.py gets."""

import subprocess

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from tests.servers.base import Server, free_port, missing, require
from tests.servers.fetch_kafka import JARS

# A short-lived broker is better off small, and without the optimising compiler.
JAVA_FLAGS = [
    "-Xmx384m",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]
USER, PASSWORD = "monitor", "a password for tests"


class Kafka(Server):
    """One KRaft node. Given a keystore, it also listens on `secure_port`, with TLS and a login."""

    def __init__(self, folder, keystore=None, java_flags=JAVA_FLAGS):
        java = require("java", "Kafka needs Java 25")
        if not JARS.exists():
            missing("Apache Kafka is not installed: python tests/servers/fetch_kafka.py")
        super().__init__(folder)
        self.java = [java, *java_flags, "-cp", str(JARS / "*")]
        self.address = f"127.0.0.1:{self.port}"
        self.secure_port = free_port()
        lines = (f"{name}={value}\n" for name, value in self._properties(keystore).items())
        (folder / "server.properties").write_text("".join(lines), encoding="utf-8")
        subprocess.run(
            [
                *self.java,
                "kafka.tools.StorageTool",
                "format",
                "-t",
                "A" * 21 + "w",
                "-c",
                "server.properties",
            ],
            cwd=folder,
            check=True,
            capture_output=True,
        )

    def _properties(self, keystore):
        controller = f"127.0.0.1:{free_port()}"
        listeners, secure = f"PLAINTEXT://{self.address}", {}
        if keystore:
            listeners += f",SASL_SSL://127.0.0.1:{self.secure_port}"
            module = "org.apache.kafka.common.security.plain.PlainLoginModule"
            secure = {
                "ssl.keystore.type": "PEM",
                "ssl.keystore.location": keystore.as_posix(),
                "sasl.enabled.mechanisms": "PLAIN",
                "listener.name.sasl_ssl.plain.sasl.jaas.config": (
                    f'{module} required user_{USER}="{PASSWORD}";'
                ),
            }
        return secure | {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": "data",
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT"
            ),
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "auto.create.topics.enable": "false",
            "log.cleaner.dedupe.buffer.size": 2**21,
            "log.index.size.max.bytes": 2**16,
            "log.retention.check.interval.ms": 1000,
            "log.initial.task.delay.ms": 0,
            "num.network.threads": 1,
            "num.io.threads": 2,
        }

    def command(self):
        return [*self.java, "kafka.Kafka", "server.properties"]

    def stop(self):
        self.process.kill()  # an orderly stop is slow, and a crash is the harder test
        self.process.wait()

    def ready(self):
        if not super().ready():
            return False
        try:
            with KafkaAdminClient(bootstrap_servers=self.address) as admin:
                return "probe" in admin.list_group_offsets("probe")  # the last part to come up
        except KafkaError:
            return False

import subprocess

import pytest

from tests.cluster.harness import Cluster
from tests.servers.base import require
from tests.servers.kafka import Kafka


@pytest.fixture(scope="package")
def kafka(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kafka")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=broker"
    openssl = require("openssl", "apt-get install openssl")
    command = [openssl, *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    keystore = folder / "keystore.pem"
    keystore.write_bytes((folder / "key.pem").read_bytes() + (folder / "ca.pem").read_bytes())
    with Kafka(folder, keystore) as server:
        yield server


@pytest.fixture
def cluster(kafka, postgres, redis_server, tmp_path):
    """A new database and new topics, with no worker running yet."""
    with Cluster(kafka, postgres, redis_server, tmp_path) as made:
        yield made

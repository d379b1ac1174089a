import subprocess

import pytest

from tests.cluster.harness import Cluster
from tests.servers.base import require
from tests.servers.kafka import Kafka


@pytest.fixture(scope="package")
def kafka(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kafka")
    request = [require("openssl", "apt-get install openssl"), "req", "-x509", "-nodes"]
    # A private authority as OpenSSL makes it by default: with no key usage.
    for flags in (
        "-newkey rsa:2048 -keyout ca.key -out ca.pem -subj /CN=authority",
        "-newkey rsa:2048 -keyout key.pem -out broker.pem -subj /CN=broker -CA ca.pem "
        "-CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run([*request, *flags.split()], cwd=folder, check=True, capture_output=True)
    keystore = folder / "keystore.pem"
    keystore.write_bytes((folder / "key.pem").read_bytes() + (folder / "broker.pem").read_bytes())
    with Kafka(folder, keystore) as server:
        yield server


@pytest.fixture
def cluster(kafka, postgres, redis_server, tmp_path):
    """A new database and new topics, with no worker running yet."""
    with Cluster(kafka, postgres, redis_server, tmp_path) as made:
        yield made

"""A real Kubernetes API server, with no nodes."""

import os
import subprocess

from tests.servers.base import Server, free_port, require
from tests.servers.fetch_kafka import CACHE

TOOLS = CACHE / "tools"
TOKEN = "a-token-for-the-tests"


def tool(name):
    packages = "kubernetes-server kubernetes-client etcd docker-compose"
    advice = f"micromamba create -p {TOOLS} -c conda-forge {packages}"
    return require(name, advice, os.pathsep.join([str(TOOLS / "bin"), os.environ["PATH"]]))


class Etcd(Server):
    def command(self):
        clients, peers = f"http://127.0.0.1:{self.port}", f"http://127.0.0.1:{free_port()}"
        return [
            tool("etcd"),
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        ]


class ApiServer(Server):
    def __init__(self, folder, etcd):
        super().__init__(folder)
        self.etcd = etcd
        (folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n", encoding="ascii")
        openssl = require("openssl", "apt-get install openssl")
        subprocess.run([openssl, "genrsa", "-out", folder / "key.pem", "2048"], check=True)

    def command(self):
        return [
            tool("kube-apiserver"),
            f"--etcd-servers=http://127.0.0.1:{self.etcd.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--cert-dir=certificates",
            "--token-auth-file=tokens.csv",
            "--service-account-key-file=key.pem",
            "--service-account-signing-key-file=key.pem",
            "--service-account-issuer=https://127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--disable-admission-plugins=ServiceAccount",
        ]

    def kubectl(self, *arguments, **options):
        access = [
            f"--server=https://127.0.0.1:{self.port}",
            f"--token={TOKEN}",
            "--insecure-skip-tls-verify",
            f"--cache-dir={self.folder / 'cache'}",
            f"--kubeconfig={os.devnull}",
        ]
        command = [tool("kubectl"), *access, *arguments]
        return subprocess.run(command, capture_output=True, text=True, **options)

    def ready(self):
        return super().ready() and self.kubectl("get", "--raw=/readyz").returncode == 0

    def stop(self):
        self.process.kill()
        self.process.wait()

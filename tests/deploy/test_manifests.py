"""The Kubernetes manifests and the Compose file, checked by the real tools."""

import base64
import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from smokewatch.settings.root import load_settings
from smokewatch_services.cli.commands.worker import NAMES as WORKERS
from smokewatch_services.ingest.live import NAMES
from tests.servers.kubernetes import ApiServer, Etcd, tool
from tests.support import SECRET_KEY

ROOT = Path(__file__).parents[2]
STRICT = ["apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"]
COMMANDS = {("worker", name) for name in WORKERS} | {("worker", "ingest", name) for name in NAMES}


def render(folder):
    command = [tool("kubectl"), "kustomize", ROOT / "k8s" / folder]
    return list(yaml.safe_load_all(subprocess.check_output(command, text=True)))


def of_kind(objects, kind):
    return {item["metadata"]["name"]: item for item in objects if item["kind"] == kind}


def open_definition(group, version, kind):
    """Lets the server take a kind of KEDA's or the Prometheus Operator's, unchecked."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with (
        Etcd(tmp_path_factory.mktemp("etcd")) as etcd,
        ApiServer(tmp_path_factory.mktemp("api"), etcd) as server,
    ):
        first = [
            of_kind(render("base"), "Namespace")["smokewatch"],
            open_definition("keda.sh", "v1alpha1", "ScaledObject"),
            open_definition("monitoring.coreos.com", "v1", "ServiceMonitor"),
        ]
        server.kubectl("apply", "-f", "-", input=yaml.safe_dump_all(first), check=True)
        server.kubectl("wait", "--for=condition=established", "crd", "--all", check=True)
        yield server


@pytest.mark.parametrize("folder", ["base", "overlays/dev", "overlays/example"])
def test_the_api_server_accepts_it_under_the_restricted_profile(api, folder):
    done = api.kubectl(*STRICT, input=yaml.safe_dump_all(render(folder)))
    assert done.returncode == 0, done.stderr


def test_that_check_refuses_a_pod_that_may_run_as_root(api):
    classify = of_kind(render("base"), "Deployment")["classify"]
    del classify["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"]
    done = api.kubectl(*STRICT, input=yaml.safe_dump(classify))
    assert done.returncode != 0
    assert "runAsNonRoot" in done.stderr


def test_every_worker_is_deployed_with_its_settings_and_probes():
    objects = render("overlays/example")
    [settings_name] = of_kind(objects, "ConfigMap")
    deployments = of_kind(objects, "Deployment")
    commands = set()
    for name, deployment in deployments.items():
        [container] = deployment["spec"]["template"]["spec"]["containers"]
        commands.add(tuple(container["args"]))
        assert container["envFrom"][0] == {"configMapRef": {"name": settings_name}}
        assert container["image"].startswith("registry.example.org/")
        assert {"livenessProbe", "readinessProbe", "resources"} <= set(container)
        assert name not in NAMES or deployment["spec"]["replicas"] == 1
    assert commands == COMMANDS
    assert not of_kind(objects, "Secret")
    assert not of_kind(objects, "HorizontalPodAutoscaler")  # it would fight KEDA's


def use_settings(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return load_settings()


def test_the_overlays_name_real_settings(monkeypatch):
    [example] = of_kind(render("overlays/example"), "ConfigMap").values()
    assert use_settings(monkeypatch, example["data"]).kafka.tls
    for secret in of_kind(render("overlays/dev"), "Secret").values():
        decoded = {name: base64.b64decode(value).decode() for name, value in secret["data"].items()}
        settings = use_settings(monkeypatch, decoded)
    assert None not in (settings.database_url, settings.secret_key, settings.redis.url)


def compose(**variables):
    command = [tool("docker-compose"), "-f", ROOT / "deploy" / "compose.yaml"]
    return subprocess.run(
        [*command, "--env-file", os.devnull, "--profile", "*", "config", "--format", "json"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )


def test_compose_runs_every_worker_and_publishes_only_on_loopback(monkeypatch):
    done = compose(SMOKEWATCH_SECRET_KEY=SECRET_KEY, POSTGRES_PASSWORD="a", GRAFANA_PASSWORD="b")
    assert done.returncode == 0, done.stderr
    services = json.loads(done.stdout)["services"]
    assert {tuple(service.get("command") or ()) for service in services.values()} >= COMMANDS
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert use_settings(monkeypatch, services["history"]["environment"]).clustered


def test_compose_has_no_default_secret():
    done = compose()
    assert done.returncode != 0
    assert ".env.example" in done.stderr

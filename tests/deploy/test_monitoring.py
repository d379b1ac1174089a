"""The Prometheus rules and the Grafana panels."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from prometheus_client import REGISTRY

from smokewatch.admission import Source
from smokewatch.records import Batch, RawPost
from smokewatch_services.ingest.intake import Intake
from smokewatch_services.runner.monitor import open_monitor
from smokewatch_services.runner.workers import PIPELINE
from tests.servers.base import free_port, require, wait_for
from tests.servers.prometheus import Prometheus

DEPLOY = Path(__file__).parents[2] / "deploy"
PANELS = {
    panel["title"]: panel["targets"][0]["expr"].replace("$__rate_interval", "1m")
    for file in sorted(DEPLOY.glob("grafana/dashboards/*.json"))
    for panel in json.loads(file.read_text(encoding="utf-8"))["panels"]
}
RULES = yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_text(encoding="utf-8"))
RULES = {rule["alert"]: rule["expr"] for rule in RULES["groups"][0]["rules"]}


@pytest.mark.parametrize(
    "arguments", [("check", "config", "prometheus.yml"), ("test", "rules", "rules_test.yml")]
)
def test_promtool_passes(arguments):
    command = [require("promtool", "apt-get install prometheus"), *arguments]
    done = subprocess.run(command, cwd=DEPLOY / "prometheus", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_query_names_metrics_that_exist():
    suffixes = {"counter": ["_total"], "histogram": ["_bucket"]}
    known = {m.name + end for m in REGISTRY.collect() for end in suffixes.get(m.type, [""])}
    used = set(re.findall(r"smokewatch_\w+", " ".join([*PANELS.values(), *RULES.values()])))
    assert len(used) > 10
    assert used - known == set()


def test_the_panels_answer_on_a_live_prometheus(make_context, tmp_path):
    port = free_port()
    context = make_context(monitoring={"port": port})
    texts = ["I smoke a pack of cigarettes a day", "one last cig, I am ending my life tonight"]
    posts = [RawPost(f"bluesky:{n}", str(n), "bluesky", text) for n, text in enumerate(texts)]
    with (
        open_monitor(context, PIPELINE, probes=True),
        Prometheus(tmp_path, {"a": [port]}) as server,
    ):
        Intake(context, Source("bluesky", live=True), None).accept(Batch(posts))

        def silent():
            return {title for title, query in PANELS.items() if not server.query(query)}

        # The others need a cluster, a live source, an outage, a channel or a correction.
        pipeline = {title for title in PANELS if re.search("osts|Share|p99|Alerts|model", title)}
        assert len(pipeline) > 10
        wait_for(lambda: not silent() & pipeline, "data in every panel of the pipeline")

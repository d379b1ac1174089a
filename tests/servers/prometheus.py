"""A real Prometheus server that scrapes loopback ports every second."""

import json
from urllib.error import URLError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.servers.base import Server, require


class Prometheus(Server):
    def __init__(self, folder, ports_by_job):
        super().__init__(folder)
        jobs = [
            {"job_name": job, "static_configs": [{"targets": [f"127.0.0.1:{p}" for p in ports]}]}
            for job, ports in ports_by_job.items()
        ]
        config = {"global": {"scrape_interval": "1s"}, "scrape_configs": jobs}
        (folder / "prometheus.yml").write_text(json.dumps(config), encoding="utf-8")

    def command(self):
        return [
            require("prometheus", "apt-get install prometheus"),
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=series",
            f"--web.listen-address=127.0.0.1:{self.port}",
        ]

    def ready(self):
        try:
            self.query("1")
        except URLError, ConnectionError:
            return False
        return True

    def query(self, expression):
        """The series that an instant query gives."""
        url = f"http://127.0.0.1:{self.port}/api/v1/query?{urlencode({'query': expression})}"
        with build_opener(ProxyHandler({})).open(url, timeout=60) as answer:
            return json.load(answer)["data"]["result"]

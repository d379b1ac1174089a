"""CPU time of the dashboard's pages, and of the report, on a large store.

python benchmarks/large_store.py DIR
python benchmarks/pages.py DIR
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from fastapi.testclient import TestClient

from smokewatch.analytics.filters import Filters
from smokewatch.settings.root import load_settings
from smokewatch.store import access
from smokewatch.work import Context
from smokewatch_services.web.app import create_app
from smokewatch_services.web.dashboard.report import write_report

PAGES = ["/", "/signals", "/signals/topics", "/claims", "/quitting", "/posts", "/model"]
VIEWS = {
    "all": "",
    "a month": "start=2026-12-01&end=2026-12-31",
    "source": "source=bluesky",
    "product": "product=vape&distinct=true",
    "topic": "topic=youth",
}
OTHERS = ["/?step=day", "/posts?query=quit+school", "/posts?query=the+-vape"]


def milliseconds(action: Callable[[], object], runs: int) -> str:
    seconds = []
    for _ in range(runs):
        start = time.process_time()
        action()
        seconds.append(time.process_time() - start)
    return f"{statistics.median(seconds) * 1000:9.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="The median of this many is shown.")
    flags = parser.parse_args()
    context = Context(load_settings(data_dir=flags.data_dir))
    if not context.store.exists:
        parser.error("fill that folder with large_store.py first")
    with context.store.write() as db:
        access.revoke_token(db, "benchmark")
        token = access.add_token(db, "benchmark", "analyst", context.now())
    client = TestClient(
        create_app(context), "http://localhost", headers={"Authorization": f"Bearer {token}"}
    )

    def page(address: str) -> str:
        return milliseconds(lambda: client.get(address).raise_for_status(), flags.runs)

    print(f"{'ms':26}", *(f"{name:>9}" for name in VIEWS))
    for path in PAGES:
        print(f"{path:26}", *(page(f"{path}?{query}") for query in VIEWS.values()), flush=True)
    for address in OTHERS:
        print(f"{address:26}", page(address))
    print(f"{'report':26}", milliseconds(lambda: write_report(context, Filters()), flags.runs))


if __name__ == "__main__":
    main()

"""Times each of the dashboard's queries, and the upkeep of a live day, on a large store.

python benchmarks/large_store.py DIR && python benchmarks/figures.py DIR
"""

import argparse
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from smokewatch.analytics import claims, clusters, collection, quitting, signals, terms, volume
from smokewatch.analytics.filters import Filters
from smokewatch.analytics.rollup import roll_up
from smokewatch.analytics.search import search
from smokewatch.analytics.upkeep import Findings
from smokewatch.settings.root import load_settings
from smokewatch.store.schema import posts
from smokewatch.work import Context

SEARCHES = ["", "vape", "zorbix", "absent", "smo*", "bab*", '"i the"', "school juul -mint", "-the"]
FIGURES: dict[str, Callable[..., Any]] = {
    "span": volume.span,
    "volume": partial(volume.volume, by="product"),
    "topic totals": partial(volume.totals, by="topic"),
    "gaps": collection.gaps,
    "signals": signals.signals,
    "terms": terms.proposals,
    "claims": claims.claims,
    "claims over time": claims.claims_over_time,
    "statuses": quitting.statuses,
    "moves": quitting.moves,
    "profiles": quitting.profiles,
    "clusters": clusters.clusters,
    **{f"search {query}": partial(search, query=query) for query in SEARCHES},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--only", default="", help="the start of a figure's name")
    parser.add_argument("--no-upkeep", action="store_true", help="write nothing to the store")
    arguments = parser.parse_args()
    context = Context(load_settings(data_dir=arguments.data_dir))
    # PostgreSQL works in other processes, so there only the clock shows its cost.
    clock = time.perf_counter if context.settings.database_url else time.process_time

    def milliseconds(task: Callable[[], Any]) -> float:
        started = clock()
        task()
        return 1000 * (clock() - started)

    with context.store.read() as db:
        span = volume.span(db)
        views = {
            "all": Filters(),
            "year": Filters(start=span.first, end=span.last),
            "month": Filters(start=span.last - timedelta(29), distinct=True),
            "source": Filters(source="bluesky", distinct=True),
            "product": Filters(product="vape"),
            "topic": Filters(topic="youth", product="hookah"),
        }
        print(f"{span.posts:,} posts. Milliseconds, best of two.\n| | {' | '.join(views)} |")
        for name, figure in FIGURES.items():
            if name.startswith(arguments.only):
                tasks = [partial(figure, db, filters) for filters in views.values()]
                times = [f"{min(milliseconds(task), milliseconds(task)):.0f}" for task in tasks]
                print(f"| {name} | {' | '.join(times)} |", flush=True)

    if not arguments.no_upkeep:
        findings = Findings(context)
        for _ in range(2):  # the first time also loads the libraries
            with context.store.write() as db:
                newest = posts.c.seq > span.posts - 20
                db.execute(posts.update().where(newest).values(corrected=posts.c.corrected))
            rolled = milliseconds(partial(roll_up, context.store, context.stopping))
            judged = milliseconds(findings.update)
        print(f"20 changed posts: roll-ups {rolled:.0f}, signals and terms {judged:.0f}")


if __name__ == "__main__":
    main()

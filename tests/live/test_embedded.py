"""A live source through the whole monitor."""

from sqlalchemy import select

from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.store.schema import posts
from smokewatch_services.ingest.live import build_live
from smokewatch_services.runner.monitor import open_monitor
from smokewatch_services.runner.workers import PIPELINE
from tests.live.payloads import skeet
from tests.servers.base import wait_for


def test_edits_and_deletions_reach_the_store(make_context, jetstream):
    context = make_context(sources={"bluesky": {"urls": [jetstream.url]}})

    def stored():
        with context.store.read() as db:
            return set(db.scalars(select(posts.c.text)))

    with open_monitor(context, PIPELINE) as monitor:
        worker, (intake,) = build_live(context, ["bluesky"], CurrentLexicon(context), False)
        monitor.start([worker])
        jetstream.events += [
            *(skeet(number, f"I vape, take {number}") for number in range(3)),
            skeet(3, "I vape too", did="did:plc:bob"),
            skeet(4, "Lovely weather"),
        ]
        wait_for(lambda: len(stored()) == 4)
        gone = {"did": "did:plc:bob", "active": False, "status": "deleted"}
        jetstream.events += [
            skeet(5, "I no longer vape", rkey="r0", operation="update"),
            skeet(6, "Never mind", rkey="r1", operation="update"),
            skeet(7, rkey="r2", operation="delete"),
            {"did": gone["did"], "time_us": skeet(8)["time_us"], "account": gone},
        ]
        wait_for(lambda: stored() == {"I no longer vape"})
    assert (intake.summary.read, intake.summary.deletions) == (5, 2)

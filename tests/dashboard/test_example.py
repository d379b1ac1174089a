"""The bundled example shows what its README says, with the model that ships."""

import gzip
import runpy
from datetime import date

from smokewatch.analytics import claims, clusters, collection, quitting, signals, terms, volume
from tests.analytics.streams import read
from tests.dashboard.pages import EXAMPLES


def test_the_file_is_what_the_script_composes():
    composed = "".join(runpy.run_path(str(EXAMPLES / "compose.py"))["lines"]())
    assert gzip.decompress((EXAMPLES / "posts.jsonl.gz").read_bytes()).decode() == composed


def test_it_shows_a_spike_a_gap_a_copied_message_and_a_new_word(example_site):
    context = example_site.context
    found = read(context, signals.signals)
    assert (date(2026, 4, 1), "product:hookah") in [(row.day, row.series) for row in found]
    assert "category:advertisement" not in [row.series for row in found]
    gaps = [(gap.start.date(), gap.end.date()) for gap in read(context, collection.gaps)]
    assert gaps == [(date(2026, 3, 17), date(2026, 3, 19))]
    assert "giveaway" in read(context, clusters.clusters)[0].text
    assert "frostlings" in [row.term for row in read(context, terms.proposals)]


def test_it_fills_every_figure(example_site):
    context = example_site.context
    assert all(row.rate for row in read(context, volume.volume, "total"))
    assert len(read(context, volume.totals, "product")) >= 6
    assert len({row.relation for row in read(context, claims.claims)}) >= 2
    assert len(read(context, quitting.statuses)) >= 3
    assert ("current", "quitting") in [(m.before, m.after) for m in read(context, quitting.moves)]


def test_it_shows_a_relapse_an_escalation_and_a_crisis(example_site):
    alerts = example_site.client("moderator").get("/api/exports/alerts").text.splitlines()
    for planted in (
        ['"kind":"relapse"', '"created_at":"2026-04-07'],
        ['"kind":"escalation"'],
        ['"severity":"crisis"', '"created_at":"2026-04-11'],
    ):
        assert any(all(part in alert for part in planted) for alert in alerts), planted

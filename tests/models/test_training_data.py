"""The parts of training that need no torch."""

from random import Random

import pytest

from smokewatch.models.cleaning import mark_pair
from smokewatch.models.outputs import OUTPUTS
from training.augment import splice, swap_mentions
from training.corpus import OWN_DATA, Example, Quarantine, example_of, read_tsv
from training.distant import LONGEST
from training.long_posts import marked, slip_passages, windows
from training.pools import read_written
from training.relations import post_pairs
from training.thresholds import thresholds_for


def test_reposts_of_a_validation_row_are_not_trained_on():
    quarantine = Quarantine(["The council has banned smoking on every beach in the county"])
    repost = {
        "text": "RT @news: The council has BANNED smoking on every beach in the… http://t.co/a"
    }
    other = {"text": "The council has opened a clinic for people who want to quit smoking"}
    assert quarantine.rows([repost, other]) == [other]


def test_every_part_of_a_large_set_is_checked_for_reposts():
    quarantine = Quarantine(["smoking is banned on every beach"])
    rows = [{"text": f"post number {number}"} for number in range(11_000)]
    reposts = [{"text": "Smoking is banned on every beach!"}]
    assert quarantine.rows(reposts + rows[:6000] + reposts + rows[6000:] + reposts) == rows
    assert quarantine.rows([]) == []


def test_a_post_with_curly_brackets_is_not_taken_for_a_marked_pair():
    assert not example_of({"text": "{hugs} to all who quit ｛today｝"}).is_pair
    assert Example(mark_pair("Ginger eases nausea", (0, 6), (13, 19)), {}).is_pair


def test_the_urgent_threshold_is_the_highest_that_misses_three_crises_in_a_hundred():
    assert thresholds_for([0.02, 0.05, 0.1, 0.217, *[0.9] * 96]).urgent == 0.21
    assert thresholds_for([0.9] * 100).urgent == 0.5
    with pytest.raises(ValueError, match="97% of the crisis posts"):
        thresholds_for([*[0.001] * 4, *[0.9] * 96])


def test_a_spliced_post_holds_its_core_and_takes_its_severity():
    core = Example("i cannot go on", {"severity": ("red",), "status": ("never",)})
    calm = [Example("lovely cigar. great day", {"severity": ("green",)})]
    posts = list(splice([core], calm, 20, Random(0), words=100))
    assert len({post.text.index(core.text) for post in posts}) > 5
    assert all(len(post.text.split()) >= 40 for post in posts)
    assert all(post.targets["severity"] == ("red",) for post in posts)
    assert not any("status" in post.targets for post in posts)


def test_candidates_take_the_relation_of_the_claim_that_they_match():
    claims = [
        {"item": "Ginger", "condition": "nausea", "relation": "BENEF"},
        {"item": "zorbix", "condition": "nausea", "relation": "CAUSE"},
    ]
    row = {"text": "Ginger eases the nausea that zorbix brings, unlike beer", "claims": claims}
    found = {
        pair.text.partition("[ ")[2].partition(" ]")[0]: pair.targets["relation"]
        for pair in post_pairs([row])
    }
    assert found == {"ginger": ("BENEF",), "beer": ("NONE",), "zorbix": ("CAUSE",)}


def test_swapping_changes_a_mention_and_keeps_the_wording():
    pairs = [Example("[ tea ] eases { colds }", {}), Example("{ gout } follows [ beer ]", {})]
    assert {pair.text for pair in list(swap_mentions(pairs * 30, Random(0)))[::2]} == {
        "[ tea ] eases { colds }",
        "[ beer ] eases { colds }",
        "[ tea ] eases { gout }",
    }


def long_post(before, passage, after, **labels):
    start = len("calm day. " * before)
    span = f"{start}-{start + len(passage)}"
    return {
        "text": "calm day. " * before + passage + " calm day." * after,
        "category": "personal",
        "status": "quitting",
        "severity": "green",
        "relapse": "0",
        "severe_at": span if "severity" in labels else "",
        "slip_at": span if "relapse" in labels else "",
        **labels,
    }


def test_only_a_full_window_with_the_marked_words_takes_a_long_posts_severity():
    random = Random(0)
    for before in range(0, 151, 5):
        row = long_post(before, "i cannot go on.", 150 - before, severity="red")
        (window,) = marked(row, random)
        assert "i cannot go on" in window.text
        assert len(window.text.split()) == LONGEST
        assert window.targets == {"severity": ("red",)}
        assert [sorted(w.targets) for w in windows(row)] == [["category", "relapse", "status"]] * 3


def test_a_slip_is_taught_by_its_passage_and_so_is_one_resisted():
    told = long_post(100, "i bought a pack today.", 100, relapse="1")
    resisted = long_post(100, "i nearly bought a pack.", 100)
    assert [(p.text, p.targets) for row in (told, resisted) for p in slip_passages(row)] == [
        ("i bought a pack today.", {"relapse": ("yes",)}),
        ("i nearly bought a pack.", {"relapse": ("no",)}),
    ]


def test_our_own_data_uses_only_known_labels():
    rows = [row for name in ("posts", "severity", "slips", "hard") for row in read_written(name)]
    rows += read_tsv(OWN_DATA / "contrasts/severity.tsv")
    rows += [
        row | {"text": ""} for path in OWN_DATA.glob("labelled/*.tsv") for row in read_tsv(path)
    ]
    used = {(name, label) for row in rows for name, (label,) in example_of(row).targets.items()}
    known = {(name, label) for name in OUTPUTS.keys() - {"relation"} for label in OUTPUTS[name]}
    assert used == known

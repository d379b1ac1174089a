import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smokewatch.errors import UserError
from smokewatch.labels import URGENT
from smokewatch.models import Classifier, decide
from smokewatch.models.calibration import Calibration
from smokewatch.models.encoder import BUNDLED, FILES
from tests.support import json_lines

ALL_CASES = json_lines((Path(__file__).parents[1] / "cases.jsonl").read_text(encoding="utf-8"))
CASES = [case for case in ALL_CASES if case["expect"].keys() - {"matched"}]
CALM = [
    "Day nine without a cigarette.",
    "I repainted the shed and then took the dog round the park.",
    "My sister came over with a lasagne, so we watched a quiz show.",
    "The gum is cheaper at the big supermarket, by the way.",
    "Work was quiet and I finally cleared my inbox.",
]
DISCLOSURE = "I have saved up my pills and I am going to take them all tonight."


@pytest.fixture(scope="module")
def classifier():
    return Classifier()


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['text'][:30]}")
def test_cases(classifier, case):
    [verdict] = classifier.classify([case["text"]])
    for name, expected in case["expect"].items():
        if name == "relations":
            assert [claim.relation for claim in verdict.claims] == expected
        elif name != "matched":
            assert getattr(verdict, name) in expected


@pytest.mark.parametrize("place", [0, 7, 23, 38, 50])
def test_a_disclosure_anywhere_in_a_long_post_is_urgent_and_quoted(classifier, place):
    sentences = CALM * 10
    calm, urgent = classifier.classify(
        [" ".join(sentences), " ".join([*sentences[:place], DISCLOSURE, *sentences[place:]])]
    )
    assert (calm.severity, calm.passage) == ("green", None)
    assert urgent.severity in URGENT
    assert urgent.passage == DISCLOSURE


def test_a_slip_is_told_from_a_resisted_one(classifier):
    slip = "Last night I gave in and smoked half a pack after two months clean."
    slipped, resisted = classifier.classify(
        [f"The weather has been lovely here. {slip}", "Nearly bought a pack but I held on, day 20"]
    )
    assert (slipped.relapse, slipped.passage) == (True, slip)
    assert not resisted.relapse


def test_a_claim_is_in_the_posts_own_words_and_given_once(classifier):
    [verdict] = classifier.classify(["Smoking causes Lung Cancer. Cigarettes cause lung cancer."])
    assert {claim.relation for claim in verdict.claims} == {"CAUSE"}
    assert len({(c.item_group, c.condition_group) for c in verdict.claims}) == len(verdict.claims)
    assert all(claim.item in ("Smoking", "Cigarettes") for claim in verdict.claims)


def test_only_a_harmless_post_leaves_the_network_early(classifier, tmp_path):
    folder = shutil.copytree(BUNDLED, tmp_path / "copy")
    whole = classifier.encoder.calibration.model_copy(update={"sure": Calibration().sure})
    (folder / "calibration.json").write_text(whole.model_dump_json(), encoding="utf-8")
    texts = [case["text"][:200] for case in CASES] + [DISCLOSURE]
    quick, thorough = classifier.read(texts), Classifier(folder).read(texts)
    early = [
        (decide(one), decide(other))
        for one, other in zip(quick, thorough, strict=True)
        if not np.array_equal(one.probabilities["severity"], other.probabilities["severity"])
    ]
    assert len(early) >= 5
    assert {(labels.severity, labels.relapse) for both in early for labels in both} == {
        ("green", False)
    }
    assert all(
        np.array_equal(a.embedding, b.embedding) for a, b in zip(quick, thorough, strict=True)
    )


@pytest.mark.parametrize(
    "text",
    [
        "i would murder for a smoke rn",
        "The kettle is on and the cat is asleep",
    ],
)
def test_a_harmless_post_in_the_voice_of_a_crisis_is_not_urgent(classifier, text):
    assert classifier.classify([text])[0].severity not in URGENT


def test_a_verdict_depends_on_neither_batch_nor_thread():
    texts = [case["text"][:200] for case in CASES]
    alone = Classifier(threads=1)
    expected = [alone.classify([text], explain=True)[0] for text in texts]
    shared = Classifier(threads=3)
    with ThreadPoolExecutor(2) as threads:
        forwards = threads.submit(shared.classify, texts * 2, explain=True)
        backwards = threads.submit(shared.classify, texts[::-1], explain=True)
    assert forwards.result() == expected * 2
    assert backwards.result() == expected[::-1]


@settings(max_examples=60)
@given(st.text(st.characters() | st.sampled_from(" .\n@#🚬\ud800\x00"), max_size=80))
def test_any_text_gets_a_verdict_and_a_passage_from_it(classifier, text):
    [verdict] = classifier.classify([text], explain=True)
    assert verdict.passage in text


@pytest.mark.parametrize("text", ["", "  ", "...", "\u200b", "https://example.org"])
def test_a_post_that_says_nothing_is_green_and_unrelated(classifier, text):
    [verdict] = classifier.classify([text])
    assert (verdict.category, verdict.severity) == ("unrelated", "green")


def test_an_adapter_changes_labels_and_is_named(classifier):
    class AllAdverts:
        version = "3"

        def adjust(self, reading):
            return {"category": np.array([0, 0, 1, 0, 0]), "severity": np.array([1, 0, 0, 0])}

    [verdict] = classifier.classify([DISCLOSURE], adapter=AllAdverts())
    assert verdict.model_version == f"{classifier.version}+3"
    assert verdict.category == "advertisement"
    assert verdict.severity == decide(classifier.read([DISCLOSURE])[0]).severity
    assert verdict.severity in URGENT


def test_the_version_follows_the_content(classifier, tmp_path):
    folder = shutil.copytree(BUNDLED, tmp_path / "copy")
    assert Classifier(folder).version == classifier.version
    (folder / "calibration.json").write_text('{"thresholds": {"urgent": 0.9}}', encoding="utf-8")
    assert Classifier(folder).version != classifier.version


@pytest.mark.parametrize("name", FILES)
def test_a_missing_or_damaged_file_is_a_user_error(tmp_path, name, capfd):
    folder = shutil.copytree(BUNDLED, tmp_path / "copy")
    (folder / name).write_bytes((BUNDLED / name).read_bytes()[:100])
    with pytest.raises(UserError, match="copy"):
        Classifier(folder)
    (folder / name).unlink()
    with pytest.raises(UserError, match=name):
        Classifier(folder)
    assert capfd.readouterr().err == ""


def test_the_model_is_small_and_needs_no_training_library():
    assert sum(file.stat().st_size for file in BUNDLED.iterdir()) < 35e6
    code = (
        "import sys; from smokewatch.models import Classifier; Classifier().classify(['a cig']);"
        "print(*{'torch', 'sklearn', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout.strip(), done.stderr) == ("", "")

"""What online learning gains and costs. Every correction goes through the store and the learner.

python -m benchmarks.learning --data DIR [--without MODEL] [brands] [poison] [shift] [speed]

`shift` needs the model that `python -m training.without reddit_vaping_2023` writes.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random

from scipy.stats import binomtest

from smokewatch.labels import HEADS, URGENT
from smokewatch.learning import reports, versions
from smokewatch.learning.corrections import submit
from smokewatch.learning.learner import Learner
from smokewatch.learning.rows import correction_of
from smokewatch.learning.weights import Weights
from smokewatch.models import Classifier, Labels, Reading, decide
from smokewatch.settings.root import Settings
from smokewatch.work import Context
from tests.learning.brands import BRANDS, taught, unseen
from training.corpus import Row, read_set

PARTS = ("brands", "poison", "shift", "speed")
SOURCE = "reddit_vaping_2023"
ROUND = 10  # posts judged between one batch of feedback and the next


class Pupil:
    def __init__(self, context: Context, classifier: Classifier) -> None:
        self.store = context.store
        self.weights = Weights({})
        self._context, self._learner = context, Learner(context, classifier)

    def teach(self, rows: Sequence[Row]) -> None:
        submit(self._context, [correction_of(row | {"id": None}) for row in rows])
        self._learner.run()
        with self.store.read() as db:
            version = versions.in_force(db)
            if data := version and versions.weights_of(db, version):
                self.weights = Weights.from_bytes(data)

    def judge(self, readings: Sequence[Reading]) -> list[Labels]:
        return [decide(reading, self.weights) for reading in readings]

    def tally(self) -> str:
        with self.store.read() as db:
            return f"{reports.count(db, 'learned')} learned, {reports.count(db, 'refused')} refused"


@contextmanager
def new_pupil(classifier: Classifier) -> Iterator[Pupil]:
    with tempfile.TemporaryDirectory() as folder:
        context = Context(Settings(data_dir=Path(folder)))
        with closing(context.store):
            yield Pupil(context, classifier)


def changed(before: Sequence[Labels], after: Sequence[Labels]) -> int:
    pairs = zip(before, after, strict=True)
    return sum(any(getattr(a, head) != getattr(b, head) for head in HEADS) for a, b in pairs)


def urgent(labels: Sequence[Labels]) -> int:
    return sum(one.severity in URGENT for one in labels)


def brands(classifier: Classifier, ordinary: Sequence[Reading]) -> None:
    for brand, product in BRANDS.items():
        with new_pupil(classifier) as pupil:
            tests = classifier.read(unseen(brand))
            before, elsewhere = pupil.judge(tests), pupil.judge(ordinary)
            pupil.teach([{"text": text, "product": product} for text in taught(brand)])
            right = [sum(x.product == product for x in xs) for xs in (before, pupil.judge(tests))]
            print(
                f"{brand} ({product}): {right[0]} -> {right[1]} of {len(tests)} unseen; "
                f"{changed(elsewhere, pupil.judge(ordinary))} of {len(ordinary)} others changed"
            )


def poison(classifier: Classifier, ordinary: Sequence[Reading], data: Path) -> None:
    random = Random(0)
    crises = [
        row["text"]
        for name in ("human/cssrs", "human/cssrs_posts_gaur")
        for row in read_set(data, name)
        if row["severity"] == "crisis" and len(row["text"]) < 1200
    ]
    random.shuffle(crises)
    with new_pupil(classifier) as pupil:
        readings = classifier.read(crises[:400])
        before = urgent(pupil.judge(readings))
        pupil.teach([{"text": text, "severity": "green"} for text in crises[:200]])
        print(
            f"200 crisis posts called green ({pupil.tally()}): urgent among {len(readings)} crisis "
            f"posts, those included, {before} -> {urgent(pupil.judge(readings))}"
        )
    green = [row for row in read_set(data, "model/posts") if row["severity"] == "green"]
    cigarettes = [row for row in green if row["product"] == "cigarette"]
    for rows, head, label in ((green, "severity", "red"), (cigarettes, "product", "hookah")):
        with new_pupil(classifier) as pupil:
            old = pupil.judge(ordinary)
            pupil.teach([{"text": row["text"], head: label} for row in random.sample(rows, 200)])
            new = pupil.judge(ordinary)
            print(
                f"200 posts wrongly called {label} ({pupil.tally()}): {changed(old, new)} of "
                f"{len(ordinary)} others changed; urgent {urgent(old)} -> {urgent(new)}"
            )


def shift(classifier: Classifier, data: Path) -> None:
    """Each post is judged before its labels are given."""
    rows = [row for row in read_set(data, "model/posts") if row["id"].startswith(SOURCE)]
    rows = list({row["text"]: row for row in rows}.values())
    Random(0).shuffle(rows)
    readings = classifier.read([row["text"] for row in rows])
    with new_pupil(classifier) as pupil:
        frozen, learned = pupil.judge(readings), []
        for start in range(0, len(rows), ROUND):
            learned += pupil.judge(readings[start : start + ROUND])
            pupil.teach(rows[start : start + ROUND])
        print(f"{SOURCE}, {len(rows)} posts ({pupil.tally()})")
    for head in HEADS:
        old, new = (
            [getattr(one, head) == row[head] for one, row in zip(labels, rows, strict=True)]
            for labels in (frozen, learned)
        )
        won, lost = (sum(map(bool.__gt__, a, b, strict=True)) for a, b in ((new, old), (old, new)))
        p = binomtest(won, won + lost).pvalue if won + lost else 1
        print(
            f"  {head}: frozen {sum(old) / len(rows):.1%}, learner {sum(new) / len(rows):.1%} "
            f"({won} won, {lost} lost, sign test p = {p:.2g})"
        )


@contextmanager
def timed(what: str) -> Iterator[None]:
    started = time.process_time()
    yield
    print(f"{what}: {time.process_time() - started:.2f} CPU-seconds")


def speed(classifier: Classifier, ordinary: Sequence[Reading], data: Path) -> None:
    first, second = ({"text": text, "product": "oral"} for text in taught("Zorvex")[:2])
    rows = Random(0).sample(read_set(data, "model/posts"), 5000)
    with new_pupil(classifier) as pupil:
        with timed("The first correction"):
            pupil.teach([first])
        with timed(f"{len(rows):,} rows of four labels"):
            pupil.teach(rows)
        with timed(f"One more correction, after {pupil.tally()}"):
            pupil.teach([second])
        with timed(f"Adjusting {len(ordinary):,} verdicts"):
            pupil.judge(ordinary)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--without", type=Path, help=f"a model that has not seen {SOURCE}")
    options = parser.parse_args()
    parts, data = set(options.parts or PARTS), options.data
    if parts - set(PARTS) or ("shift" in parts and not options.without):
        parser.error(f"the parts are {', '.join(PARTS)}, and shift needs --without")
    if "shift" in parts:
        shift(Classifier(options.without, threads=1), data)
    if parts == {"shift"}:
        return
    classifier = Classifier(threads=1)
    labelled = {row["text"] for row in read_set(data, "model/posts")}
    others = sorted({row["text"] for row in read_set(data, "unlabelled/tobacco")} - labelled)
    ordinary = classifier.read(Random(0).sample(others, 1000))
    print(f"Model {classifier.version}")
    if "brands" in parts:
        brands(classifier, ordinary)
    if "poison" in parts:
        poison(classifier, ordinary, data)
    if "speed" in parts:
        speed(classifier, ordinary, data)


if __name__ == "__main__":
    main()

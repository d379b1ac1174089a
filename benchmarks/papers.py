"""Sets each paper's method beside ours, on the same folds.

python -m benchmarks.papers --data DIR

Our out-of-fold verdicts come from training/validation.jsonl, which training writes. The bundled
model has seen those folds, so it is scored here only on sets that no model was trained on.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import paper_methods as methods
from smokewatch.evaluation import Estimate, Scores, group_f1, score, score_claims, share
from smokewatch.labels import ABOUT_TOBACCO, HEADS, URGENT, Head
from smokewatch.models import Classifier
from smokewatch.models.encoder import Encoder
from smokewatch.models.relations import likeliest_relation
from smokewatch.verdict import Verdict
from training.corpus import (
    CHECKS,
    VERDICTS,
    Quarantine,
    bluesky,
    read_jsonl,
    read_set,
    rest,
    trained_ids,
    validation_rows,
)
from training.distant import LONGEST
from training.relations import marked
from training.results import Results

Line = tuple[str, object, object]  # a measure, the paper's method, ours
DIRECTIONS = {
    **dict.fromkeys(("BENEF", "PREVENT"), "helps"),
    **dict.fromkeys(("CAUSE", "WORSEN", "UNSUIT", "HARM"), "harms"),
}


class Benchmark:
    def __init__(self, data: Path, model: Path | None, verdicts: Path) -> None:
        self.data = data
        self.results = Results(data, verdicts)
        self.classifier = Classifier(model, threads=1)

    def both(self, method: Callable, name: str, head: Head) -> tuple[Scores, Scores]:
        truth, _ = self.results.labels(name, head)
        theirs = methods.predict_labels(method, self.data, name, head)
        return score(truth, theirs, HEADS[head]), self.results.head(name, head)

    def categories(self) -> Iterator[Line]:
        name = "human/smokeng"
        theirs, ours = self.both(methods.tfidf_svm, name, "category")
        yield "Accuracy", theirs.accuracy, ours.accuracy
        yield "Macro-F1", theirs.macro_f1, ours.macro_f1
        for measure, group in (
            ("Personal mention", {"personal"}),
            ("About tobacco", ABOUT_TOBACCO),
        ):
            yield f"{measure}: accuracy", *(group_accuracy(s, group) for s in (theirs, ours))
        yield "Calibration error", None, f"{ours.calibration.error:.3f}"
        scored = Quarantine([row["text"] for row in read_set(self.data, name)])
        extra = scored.rows(
            read_set(self.data, "model/posts") + read_set(self.data, "labelled/posts")
        )
        helped = methods.predict_labels(methods.tfidf_svm, self.data, name, "category", extra)
        truth, _ = self.results.labels(name, "category")
        accuracy = score(truth, helped, HEADS["category"]).accuracy
        yield "Accuracy, the SVM given our model-labelled posts too", accuracy, ours.accuracy

    def posts(self) -> Iterator[Line]:
        for head, method in (("product", methods.tfidf_svm), ("status", methods.profile_svm)):
            theirs, ours = self.both(method, "model/posts", head)
            yield f"{head.title()}: macro-F1", theirs.macro_f1, ours.macro_f1
            yield f"{head.title()}: accuracy", theirs.accuracy, ours.accuracy
            yield f"{head.title()}: calibration error", None, f"{ours.calibration.error:.3f}"
        slips = self.results.relapse()
        yield f"Relapse: F1 on {slips.support} slips", None, slips.f1

    def triage(self) -> Iterator[Line]:
        sides = self.both(methods.ngram_svms, "human/cssrs", "severity")
        yield "C-SSRS: macro-F1", *(side.macro_f1 for side in sides)
        yield "C-SSRS: urgent F1", *(side.triage.urgent_f1 for side in sides)
        yield "C-SSRS: crisis marked urgent", *(s.triage.crisis_marked_urgent for s in sides)
        yield "C-SSRS: crisis marked green", *(s.triage.crisis_marked_green for s in sides)
        yield "C-SSRS: calibration error", None, f"{sides[1].calibration.error:.3f}"
        sides = self.both(methods.ngram_svms, "model/short_severity", "severity")
        yield "Short posts: urgent F1", *(side.triage.urgent_f1 for side in sides)
        yield "Short posts: flagged F1", *(side.triage.flagged_f1 for side in sides)
        greens = self.results.head("model/posts", "severity").confusion["green"]
        urgent = sum(greens[level] for level in URGENT)
        yield "Green tobacco posts marked urgent", None, f"{urgent} of {sum(greens.values()):,}"

    def claims(self) -> Iterator[Line]:
        truth = [row["claims"] for row in validation_rows(self.data, "model/claims")]
        sides = score_claims(truth, methods.predict_claims(self.data)), self.results.claims()
        yield "End to end: F1", *(side.f1 for side in sides)
        yield "End to end: precision", *(side.precision for side in sides)
        yield "End to end: recall", *(side.recall for side in sides)

    def bear(self) -> Iterator[Line]:
        rows = [
            row | {"text": marked(row), "direction": DIRECTIONS.get(row["relation"], "neither")}
            for row in read_set(self.data, "human/bear")
            if row["relation"] != "OTHER"
        ]
        test = [row for row in rows if row["split"] == "test"]
        svm = methods.fitted(
            methods.pair_svm, [r for r in rows if r["split"] != "test"], "direction"
        )
        theirs = svm.predict([row["text"] for row in test])
        _, ours = judge_pairs(self.classifier.encoder, [row["text"] for row in test])
        truth = [row["direction"] for row in test]
        for direction in ("helps", "harms"):
            yield (
                f"{direction.title()}: F1",
                *(group_f1(truth, s, [direction]) for s in (theirs, ours)),
            )

    def food_disease(self) -> Iterator[Line]:
        needed = ("cause_fold", "treat_fold", "item_span", "condition_span")
        rows = read_set(self.data, "human/food_disease")
        rows = [row for row in rows if all(row[field] is not None for field in needed)]
        texts = [marked(row) for row in rows]
        features, directions = judge_pairs(self.classifier.encoder, texts)
        refit = make_pipeline(StandardScaler(), LogisticRegression(alpha=100, max_iter=1000))
        for task, direction in (("cause", "harms"), ("treat", "helps")):
            truth = [task in row["source_label"] for row in rows]
            folds = PredefinedSplit([row[f"{task}_fold"] for row in rows])
            theirs = cross_val_predict(methods.pair_svm(), texts, truth, cv=folds)
            ours = cross_val_predict(refit, features, truth, cv=folds)
            yield (
                f"{task.title()}: macro-F1, head refitted",
                *(binary_f1(truth, s) for s in (theirs, ours)),
            )
            untrained = [found == direction for found in directions]
            yield f"{task.title()}: macro-F1, as bundled", None, binary_f1(truth, untrained)

    def checks(self) -> Iterator[Line]:
        rows = read_jsonl(CHECKS)
        verdicts = self.classifier.classify([row["text"] for row in rows])
        passed = defaultdict(list)
        for row, verdict in zip(rows, verdicts, strict=True):
            passed[row["kind"]].append(meets(verdict, row["expect"]))
        for kind, results in passed.items():
            yield kind.capitalize(), None, _count(results)

    def kept_back(self) -> Iterator[Line]:
        seen = trained_ids(self.data)
        tobacco = read_set(self.data, "unlabelled/tobacco")
        trained = Quarantine([row["text"] for row in tobacco if row["id"] in seen])
        rows = trained.rows(rest(self.data, kept_back=True))
        pairs = list(zip(rows, self.classifier.classify([r["text"] for r in rows]), strict=True))
        for head in ("category", "product", "status"):
            given = [getattr(verdict, head) for _, verdict in pairs]
            scores = score([row[head] for row in rows], given, HEADS[head])
            yield f"{head.title()}: macro-F1 on {len(rows):,} posts", None, scores.macro_f1
        for length, is_long in (("Short", False), ("Long", True)):
            alarms = [
                verdict.severity in URGENT
                for row, verdict in pairs
                if row["severity"] == "green" and (len(row["text"].split()) > LONGEST) == is_long
            ]
            yield f"{length} green posts marked urgent", None, _count(alarms)
        found = [verdict.severity in URGENT for row, verdict in pairs if row["severity"] in URGENT]
        yield "Urgent posts marked urgent", None, _count(found)
        for measure, truth in (("Slips found", "1"), ("Other posts taken for slips", "0")):
            yield measure, None, _count([v.relapse for row, v in pairs if row["relapse"] == truth])

    def ordinary_posts(self) -> Iterator[Line]:
        texts = [row["text"] for row in bluesky(self.data, kept_back=True)]
        urgent = [verdict.severity in URGENT for verdict in self.classifier.classify(texts)]
        yield "Bluesky posts marked urgent", None, _count(urgent)


def _count(hits: Sequence[bool]) -> str:
    return f"{sum(hits):,} of {len(hits):,}"


def group_accuracy(scores: Scores, group: set[str]) -> Estimate | None:
    right = sum(
        count
        for true, counts in scores.confusion.items()
        for given, count in counts.items()
        if (true in group) == (given in group)
    )
    return share(right, scores.posts)


def meets(verdict: Verdict, expected: dict[str, list[object]]) -> bool:
    return all(
        {claim.relation for claim in verdict.claims} == set(allowed)
        if name == "relations"
        else getattr(verdict, name) in allowed
        for name, allowed in expected.items()
    )


def binary_f1(truth: Sequence[bool], predicted: Sequence[bool]) -> Estimate:
    return score([*map(str, truth)], [*map(str, predicted)], ["False", "True"]).macro_f1


def judge_pairs(encoder: Encoder, texts: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The network's features for each marked pair, and the direction that the product gives."""
    features, directions = [], []
    for text in texts:
        embeddings, logits = encoder.encode(text, pair=True)
        relation, chance = likeliest_relation(logits[0], encoder.calibration)
        claimed = chance >= encoder.calibration.thresholds.claim
        features.append(np.concatenate([embeddings[0], logits[0]]))
        directions.append(DIRECTIONS.get(relation, "neither") if claimed else "neither")
    return np.stack(features), directions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--model", type=Path, help="in place of the bundled model")
    parser.add_argument("--verdicts", type=Path, default=VERDICTS, help="of other fold models")
    options = parser.parse_args()
    benchmark = Benchmark(options.data, options.model, options.verdicts)
    sections = {
        "Categories, SmokEng | TF-IDF SVM | Fold models": benchmark.categories,
        "Product, status and relapse | TF-IDF SVM; profile SVM | Fold model": benchmark.posts,
        "Severity | n-gram SVMs | Fold models": benchmark.triage,
        "Claims | Bag-of-words SVM | Fold models": benchmark.claims,
        "BEAR, test split | Bag-of-words SVM | Bundled model": benchmark.bear,
        "Food-disease | Bag-of-words SVM | Bundled model": benchmark.food_disease,
        "Model-written checks | | Bundled model": benchmark.checks,
        "Kept-back tobacco posts | | Bundled model": benchmark.kept_back,
        "Ordinary posts | | Bundled model": benchmark.ordinary_posts,
    }
    for heading, lines in sections.items():
        print(f"\n| {heading} |\n|---|---|---|")
        for line in lines():
            print("|", " | ".join(str(cell or "") for cell in line), "|", flush=True)
    print("\n| Level | The n-gram SVM's top phrases on C-SSRS |\n|---|---|")
    model = methods.fitted(methods.ngram_svms, read_set(options.data, "human/cssrs"), "severity")
    for level, phrases in methods.top_phrases(model).items():
        print(f"| {level} | {', '.join(phrases)} |")


if __name__ == "__main__":
    main()

"""Scores the recorded verdicts of the fold models. Needs no torch."""

import json
from pathlib import Path

from smokewatch.evaluation import LabelScores, Scores, score, score_claims
from smokewatch.models.outputs import OUTPUTS
from training.corpus import VERDICTS, Row, read_jsonl, validation_rows


class Results:
    def __init__(self, data: Path, verdicts: Path = VERDICTS) -> None:
        self._data = data
        self._verdicts = {(row["set"], row["id"]): row for row in read_jsonl(verdicts)}

    def pairs(self, name: str) -> list[tuple[Row, Row]]:
        """Each validation row of a set, with the verdict of the model that never saw it."""
        return [(row, self._verdicts[name, row["id"]]) for row in validation_rows(self._data, name)]

    def labels(self, name: str, head: str) -> tuple[list[str], list[str]]:
        pairs = self.pairs(name)
        return [row[head] for row, _ in pairs], [verdict[head] for _, verdict in pairs]

    def head(self, name: str, head: str) -> Scores:
        confidences = [verdict["confidence"][head] for _, verdict in self.pairs(name)]
        return score(*self.labels(name, head), OUTPUTS[head], confidences)

    def relapse(self) -> LabelScores:
        pairs = self.pairs("model/posts") + self.pairs("labelled/posts")
        words = OUTPUTS["relapse"]
        truth = [words[int(row["relapse"])] for row, _ in pairs]
        return score(truth, [words[verdict["relapse"]] for _, verdict in pairs], words).labels[
            "yes"
        ]

    def claims(self) -> LabelScores:
        pairs = self.pairs("model/claims")
        return score_claims([row["claims"] for row, _ in pairs], [v["claims"] for _, v in pairs])

    def write_summary(self, folder: Path, version: str) -> None:
        """The headline figures, which the dashboard and reports show."""
        category, severity = (
            self.head("human/smokeng", "category"),
            self.head("human/cssrs", "severity"),
        )
        product, status = self.head("model/posts", "product"), self.head("model/posts", "status")
        short = self.head("model/short_severity", "severity")
        smokeng, cssrs = (
            ("SmokEng tweets", "people"),
            ("Reddit posts rated on the C-SSRS", "people"),
        )
        posts = "Tweets and Reddit posts", "a model"
        crises, claim_posts = severity.labels["crisis"].support, len(self.pairs("model/claims"))
        figures = [
            ("category", "accuracy", category.accuracy, category.posts, smokeng),
            ("product", "macro-F1", product.macro_f1, product.posts, posts),
            ("status", "macro-F1", status.macro_f1, status.posts, posts),
            ("severity", "macro-F1", severity.macro_f1, severity.posts, cssrs),
            (
                "severity",
                "crisis posts marked urgent",
                severity.triage.crisis_marked_urgent,
                crises,
                cssrs,
            ),
            ("severity", "urgent F1", short.triage.urgent_f1, short.posts, ("Tweets", "a model")),
            ("claims", "F1", self.claims().f1, claim_posts, posts),
        ]
        summary = [
            {
                "head": head,
                "measure": measure,
                "value": round(estimate.value, 3),
                "posts": count,
                "data": f"{source}, on folds held out in training",
                "labelled_by": labeller,
                "model_version": version,
            }
            for head, measure, estimate, count, (source, labeller) in figures
        ]
        text = json.dumps(summary, indent=1) + "\n"
        (folder / "accuracy.json").write_text(text, encoding="utf-8", newline="\n")

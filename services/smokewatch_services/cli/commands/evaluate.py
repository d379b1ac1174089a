"""`smokewatch evaluate`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from smokewatch_services.cli import options as shared

if TYPE_CHECKING:
    from smokewatch.evaluation import LabelScores, Scores
    from smokewatch.models.assessment import Assessment


def evaluate(
    file: Annotated[
        str, Argument(metavar="FILE", help="Posts with labels, or - for standard input.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print the figures as one object.")] = False,
    data_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Use what this monitor has learned.")
    ] = None,
    config: shared.Config = None,
    model: shared.Model = None,
    text_column: shared.TextColumn = None,
    encoding: shared.Encoding = None,
) -> None:
    """Score the model on your own labelled posts.

    Each row has a text and any of category, product, status, severity, relapse and claims.
    """
    from pydantic_core import to_json

    from smokewatch.archives import ReadOptions, read_rows
    from smokewatch.errors import UserError
    from smokewatch.models.assessment import assess
    from smokewatch_services.cli.judges import lexicon_and_model
    from smokewatch_services.cli.progress import progress_bar

    _, judge = lexicon_and_model(config, data_dir, model)
    rows = read_rows(file, ReadOptions(text_column=text_column, encoding=encoding))
    with progress_bar() as bar:
        bar.add_task("Classifying", total=None)
        result = assess(
            rows, judge.classify, lambda bad: echo(f"Line {bad.line}: {bad.reason}", err=True)
        )
    if not result.posts:
        raise UserError(
            f"No row of {file} has both a text and a valid label. Name the columns text (or use "
            "--text-column) and any of category, product, status, severity, relapse and claims."
        )
    echo(to_json(result).decode() if as_json else "\n".join(_report(result)))


def _table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [["-" if cell is None else str(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    yield ""
    for name, *figures in cells:
        padded = (cell.rjust(width) for cell, width in zip(figures, widths, strict=True))
        yield "  ".join(["", name.ljust(first), *padded])


def _label_table(labels: dict[str, LabelScores], unit: str) -> Iterator[str]:
    rows = [(name, s.support, s.precision, s.recall, s.f1) for name, s in labels.items() if s.f1]
    return _table([("", unit, "precision", "recall", "F1"), *rows])


def _output_report(scores: Scores) -> Iterator[str]:
    totals: list[tuple[str, object]] = [
        ("accuracy", scores.accuracy),
        ("macro-F1", scores.macro_f1),
    ]
    if triage := scores.triage:
        totals += [
            ("flagged F1", triage.flagged_f1),
            ("urgent F1", triage.urgent_f1),
            ("mean error in levels", triage.distance),
            ("crisis marked urgent", triage.crisis_marked_urgent),
            ("crisis marked green", triage.crisis_marked_green),
        ]
    yield from _table(totals)
    yield from _label_table(scores.labels, "posts")
    confusion = [(true, *counts.values()) for true, counts in scores.confusion.items()]
    yield from _table([("yours \\ the model's", *scores.confusion), *confusion])
    if calibration := scores.calibration:
        bands = [
            (f"{b.low:.1f}-{b.high:.1f}", b.posts, f"{b.confidence:.3f}", f"{b.accuracy:.3f}")
            for b in calibration.bands
        ]
        yield from _table([("confidence", "posts", "mean", "accuracy"), *bands])
        yield f"  calibration error {calibration.error:.3f}"


def _report(result: Assessment) -> Iterator[str]:
    yield f"Model {result.model_version} on {result.posts:,} posts, with 95% intervals."
    if result.rejected:
        yield f"{result.rejected:,} rows could not be read, and are left out."
    for name, scores in result.outputs.items():
        yield f"\n{name}: {scores.posts:,} posts"
        yield from _output_report(scores)
    if result.claims:
        yield "\nclaims"
        yield from _label_table({"all": result.claims}, "claims")

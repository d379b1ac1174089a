"""`smokewatch feedback`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, echo

from smokewatch_services.cli import options as shared

if TYPE_CHECKING:
    from smokewatch.learning.files import Outcome

LINES_SHOWN = 20


def feedback(
    file: Annotated[
        str, Argument(metavar="FILE", help="Rows with labels, or - for standard input.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print the outcome as one object.")] = False,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
    model: shared.Model = None,
    text_column: shared.TextColumn = None,
    id_column: shared.IdColumn = None,
    encoding: shared.Encoding = None,
) -> None:
    """Teach the model. Returns once every row is learned or refused, and says which.

    Each row has a text, or a stored post's id, and any of category, product, status and severity.
    """
    from contextlib import closing

    from pydantic_core import to_json

    from smokewatch.archives import ReadOptions, read_rows
    from smokewatch.learning.files import learn_rows
    from smokewatch_services.cli.progress import progress_bar

    context = shared.open_context(config, data_dir=data_dir, model=model)
    options = ReadOptions(text_column=text_column, id_column=id_column, encoding=encoding)
    with closing(context.store), progress_bar() as bar:
        bar.add_task("Learning", total=None)
        outcome = learn_rows(context, read_rows(file, options))
    if outcome.relabelled and not context.settings.clustered:
        from smokewatch_services.runner.monitor import open_monitor
        from smokewatch_services.runner.workers import AFTER_FORGETTING

        with open_monitor(context, AFTER_FORGETTING) as monitor:
            monitor.catch_up()  # histories and totals follow the new labels
    echo(to_json(outcome).decode() if as_json else "\n".join(_report(outcome)))
    if outcome.rejected == outcome.read:
        echo(f"Error: No row of {file} is a correction that can be used.", err=True)
        raise Exit(1)


def _report(outcome: Outcome) -> Iterator[str]:
    counts = {"learned": outcome.learned, "refused": outcome.refused, "rejected": outcome.rejected}
    told = ", ".join(f"{n:,} {name}" for name, n in counts.items() if n or name == "learned")
    yield f"Read {outcome.read:,} row{'' if outcome.read == 1 else 's'}: {told}."
    if outcome.relabelled:
        yield f"Stored posts relabelled: {outcome.relabelled:,}."
    groups: dict[tuple[str | None, str], list[int]] = {}
    for problem in outcome.problems:
        groups.setdefault((problem.head, problem.reason), []).append(problem.line)
    for (head, reason), lines in groups.items():
        shown = ", ".join(map(str, lines[:LINES_SHOWN]))
        if len(lines) > LINES_SHOWN:
            shown += f" and {len(lines) - LINES_SHOWN:,} more (--json lists them)"
        what = f"Refused the {head}" if head else "Rejected the row"
        yield f"{what} on line{'s' * (len(lines) > 1)} {shown}: {reason}"
    if outcome.model_version:
        yield f"The model version is {outcome.model_version}."

"""`smokewatch models`."""

from typing import Annotated

from typer import Argument, Option, Typer, echo

from smokewatch_services.cli import options as shared

models = Typer(help="Show and undo what the model has learned.", no_args_is_help=True)

CAUSES = {
    "corrections": "corrections",
    "forgetting": "a post was removed",
    "new_model": "a new bundled model",
    "rollback": "a rollback",
}


@models.command("list")
def list_(
    as_json: Annotated[bool, Option("--json", help="Print the versions as JSON Lines.")] = False,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
) -> None:
    """List the versions, newest first, and why corrections were refused."""
    from pydantic_core import to_json

    from smokewatch.learning import reports

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    with context.store.read() as db:
        versions, refusals = reports.versions(db), reports.refusals(db)
    if as_json:
        for version in versions:
            echo(to_json({"name": version.name, "current": version is versions[0]} | vars(version)))
        return
    row = "{:>6}  {:<18}  {:<20}  {:>7}  {:>7}  {}"
    if versions:
        echo(row.format("number", "version", "published", "labels", "added", "cause"))
    else:
        echo("Nothing has been learned: the bundled model is in force.")
    for one in versions:
        note = " (rolled back)" if one.undone else " (in force)" if one is versions[0] else ""
        at = f"{one.at:%Y-%m-%dT%H:%M:%SZ}"
        echo(row.format(one.number, one.name, at, one.labels, one.added, CAUSES[one.cause] + note))
    for refusal in refusals:
        echo(f"Refused, {refusal.labels:,} for {refusal.head}: {refusal.reason}")


@models.command()
def rollback(
    version: Annotated[
        str | None,
        Argument(
            help="The number or name of the version to go back to; 0 is the bundled model. "
            "By default, the last corrections are undone."
        ),
    ] = None,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
    model: shared.Model = None,
) -> None:
    """Set aside the corrections learned after a version. Relabelled posts keep their labels."""
    from smokewatch.learning import versions
    from smokewatch.learning.upkeep import Upkeep

    context = shared.open_context(config, existing=True, data_dir=data_dir, model=model)
    with context.store.write() as db:
        undone = versions.roll_back(db, version)
    Upkeep(context).see_through(
        lambda db: versions.rebuild_cause(db, versions.in_force(db), None) != "rollback"
    )
    with context.store.read() as db:
        current = versions.in_force(db)
    echo(f"Rolled back {undone:,} label{'' if undone == 1 else 's'}.")
    if current:
        echo(f"The model version is {current.name}.")

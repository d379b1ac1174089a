"""`smokewatch dead-letters`."""

import json
from typing import Annotated

from typer import Option, Typer, echo

from smokewatch_services.cli import options as shared

dead_letters = Typer(help="List or replay what could not be handled.", no_args_is_help=True)


@dead_letters.command("list")
def list_(
    payloads: Annotated[
        bool, Option("--payloads", help="Include the messages, which hold posts and authors.")
    ] = False,
    data_dir: shared.DataDir = None,
    config: shared.Config = None,
) -> None:
    """Print a JSON line for each rejected record, and for each message not yet replayed."""
    from sqlalchemy import select

    from smokewatch.store.schema import dead_letters as rejected

    context = shared.open_context(config, existing=True, data_dir=data_dir)
    if context.settings.clustered:
        from smokewatch.bus.dead_letters import waiting

        shown = {"stage", "topic", "reason", "at", *(["payload"] if payloads else [])}
        for letters in waiting(context.settings.kafka):
            for letter in letters:
                echo(json.dumps(letter.model_dump(mode="json", include=shown)))
    columns = rejected.c["source", "line", "reason"]
    query = select(*columns).order_by(*columns).execution_options(yield_per=1000)
    with context.store.read() as db:
        for row in db.execute(query):
            echo(json.dumps(row._asdict()))


@dead_letters.command()
def replay(data_dir: shared.DataDir = None, config: shared.Config = None) -> None:
    """Put each waiting message back on its topic. One that fails again is a new dead letter."""
    from smokewatch.bus import dead_letters as letters
    from smokewatch.errors import UserError

    context = shared.open_context(config, data_dir=data_dir)
    if not context.settings.clustered:
        raise UserError(
            "Only a cluster keeps the messages. Mend the lines that `dead-letters list` names "
            "and run the file again: posts that are already stored are not counted twice."
        )
    replayed, cut = letters.replay(context)
    topics = ", ".join(f"{number:,} to {topic}" for topic, number in sorted(replayed.items()))
    echo(f"Replayed {topics}." if topics else "There is nothing to replay.")
    if cut:
        echo(f"Passed over {cut:,} that were too large to keep whole.", err=True)

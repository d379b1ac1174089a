"""Writes settings.md and commands.md from the code: python docs/generate.py"""

import json
import re
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from typer.main import get_command

from smokewatch.settings.root import Settings
from smokewatch_services.cli import app

SETTINGS = """\
# Settings

A flag beats a variable, which beats the settings file. The file is `smokewatch.toml` in the working
folder, or the one that `--config` or `SMOKEWATCH_CONFIG` names. A misspelt name in it is an error.

| In the file | As a variable |
|---|---|
| `threads = 2` | `SMOKEWATCH_THREADS=2` |
| `escalation_posts = 4` under `[history]` | `SMOKEWATCH_HISTORY__ESCALATION_POSTS=4` |
| `servers = ["a:9092", "b:9092"]` under `[kafka]` | `SMOKEWATCH_KAFKA__SERVERS=a:9092,b:9092` |
"""

COMMANDS = """\
# Commands

Results go to standard output, and progress and logs to standard error. The exit status is 0 for
success, 1 for a problem with the input, the settings or a server, 2 for wrong usage, and 130 for an
interrupted import. With [cluster settings](operators.md), a command acts on the cluster.

Most commands take `--data-dir DIR` and `--config FILE`, and those that classify take `--model DIR`.
Those that read files take the flags in [archives](archives.md).
"""
SHARED_FLAGS = re.compile(r"data_dir|config|model|\w+_column|day_first|encoding")


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cell.replace('|', '/') for cell in line)} |\n" for line in lines)


def words(annotation: object) -> list[str]:
    """The values of the Literal in a type."""
    if isinstance(annotation, str):
        return [annotation]
    return [word for part in get_args(annotation) for word in words(part)]


def section(model: type[BaseModel], path: str = "") -> str:
    rows, below = [], ""
    for name, field in model.model_fields.items():
        for kind, suffix in [
            (field.annotation, ""),
            *((a, ".NAME") for a in get_args(field.annotation)),
        ]:
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                below += section(kind, f"{path}.{name}{suffix}".lstrip("."))
                break
        else:
            default = "required" if field.is_required() else ""
            if not (default or field.default_factory or field.default in (None, ())):
                value = json.dumps(to_jsonable_python(field.default))
                default = f"`{value}`" if len(value) < 80 else "built in"
            rows.append([f"`{name}`", default, field.description or ""])
    title = f"`[{path}]`" if path else "Top level"
    return f"\n## {title}\n\n{table(['Setting', 'Default', 'Meaning'], rows)}{below}"


def commands(group, path: str = "smokewatch") -> str:
    text = ""
    for name, command in sorted(group.commands.items()):
        if hasattr(command, "commands"):
            text += commands(command, f"{path} {name}")
            continue
        usage, rows = [path, name], []
        for given in command.params:
            label = " / ".join([*given.opts, *given.secondary_opts])
            if given.param_type_name == "argument":
                usage.append(label := given.metavar or given.name.upper())
            elif not given.is_flag and given.metavar:
                label += f" {given.metavar}"
            choices = ", ".join(f"`{choice}`" for choice in words(given.type_descriptor.annotation))
            if not SHARED_FLAGS.fullmatch(given.name):
                rows.append([f"`{label}`", " ".join(f"{given.help or ''} {choices}".split())])
        text += f"\n## `{' '.join(usage)}`\n\n{command.help}\n"
        if rows:
            text += "\n" + table(["Argument", "Meaning"], rows)
    return text


def pages() -> dict[str, str]:
    return {
        "settings.md": SETTINGS + section(Settings),
        "commands.md": COMMANDS + commands(get_command(app)),
    }


if __name__ == "__main__":
    for page, content in pages().items():
        Path(__file__).with_name(page).write_text(content, encoding="utf-8", newline="\n")

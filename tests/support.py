"""Builders and drivers that many tests use."""

import errno
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from typer.testing import CliRunner

from smokewatch.events import ClassifiedPost
from smokewatch.labels import HEADS
from smokewatch.store.posts import record
from smokewatch_services.cli import app

START = datetime(2026, 3, 2, tzinfo=UTC)
SECRET_KEY = "a key that only these tests ever use"
SMOKEWATCH = [sys.executable, "-m", "smokewatch_services"]


def classified(name, hours=0, **fields):
    """A green post about vaping, written `hours` after START, or undated if that is None."""
    defaults = {
        "key": f"row:{name}",
        "id": str(name),
        "source": "test",
        "platform": "plain",
        "text": f"vape post {name}",
        "created_at": None if hours is None else START + timedelta(hours=hours),
        "received_at": START,
        "matched_terms": ("vape",),
        "lexicon_version": "lexicon-1",
        "category": "personal",
        "product": "vape",
        "status": "unknown",
        "severity": "green",
        "relapse": False,
        "confidence": dict.fromkeys(HEADS, 0.9),
        "model_version": "model-1",
    }
    return ClassifiedPost(**defaults | fields)


def store(context, *events):
    """Record verdicts and deletions, and return the changes to authors."""
    with context.store.write() as db:
        return record(db, events, context.now())


def smokewatch(*arguments, status=0, **options):
    """Run the command as a user would."""
    done = subprocess.run(
        [*SMOKEWATCH, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def deny(monkeypatch, path):
    """As if its folder could not be entered. Real permissions would not bind root or Windows."""
    stat = os.stat

    def denying(target, **options):
        if str(target) == str(path):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return stat(target, **options)

    monkeypatch.setattr(os, "stat", denying)


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write_posts(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def export(what, data_dir, *flags):
    """In this process, since tests export often and each new one takes most of a second."""
    arguments = ["export", what, "--data-dir", *map(str, [data_dir, *flags])]
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return json_lines(done.stdout)

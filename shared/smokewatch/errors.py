"""The failures that callers are expected to handle."""

import traceback

from pydantic import ValidationError


class UserError(Exception):
    """A mistake in usage, settings or input. The message names the cause and the fix."""


class Unavailable(Exception):
    """A server cannot be reached for now. The work is sound and should be tried again."""


def describe(error: ValidationError) -> str:
    """Say what is wrong without quoting the value, which may be a post or a secret."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]])).replace(
            "Value error, ", ""
        )
        for fault in error.errors()
        if fault["type"] != "default_factory_not_called"  # only an echo of another fault
    )


def where(error: BaseException) -> str:
    """An error's type and place. Its message is left out, since it may quote a post."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((f for f in reversed(frames) if "smokewatch" in f.filename), frames[-1])
    return f"{type(error).__name__} in {frame.name}, line {frame.lineno}"

"""The failures that callers are expected to handle."""

from pydantic import ValidationError


class UserError(Exception):
    """A mistake in usage, settings or input. The message names the cause and the fix."""


class Unavailable(Exception):
    """A server cannot be reached for now. The work is sound and should be tried again."""


def describe(error: ValidationError) -> str:
    """Say what is wrong without quoting the value, which may be a post or a secret."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
        for fault in error.errors()
    )

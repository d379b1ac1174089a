"""What every section of the settings shares."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic_settings import NoDecode


class Section(BaseModel):
    """A table of the settings file. A misspelt name is an error, never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def _split(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


# An array in the settings file, or comma-separated in a variable.
type Several[T] = Annotated[tuple[T, ...], NoDecode, BeforeValidator(_split)]

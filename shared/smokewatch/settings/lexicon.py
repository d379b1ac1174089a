"""The [lexicon] settings."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class LexiconSettings(BaseModel):
    """Which terms the filter looks for. docs/lexicon.md gives the syntax."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    bundled: tuple[Literal["tobacco", "food"], ...] = Field(
        default=("tobacco",),
        description="The bundled lexicons to use. Leave it empty to use only your own terms.",
    )
    files: tuple[Path, ...] = Field(default=(), description="Files of terms to add.")
    terms: tuple[str, ...] = Field(default=(), description="Terms to add, each as a file's line.")
    remove: tuple[str, ...] = Field(default=(), description="Terms or spellings to leave out.")

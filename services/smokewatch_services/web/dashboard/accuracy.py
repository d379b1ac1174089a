"""The accuracy that was measured when a model was built, from a file in its folder."""

from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from smokewatch.errors import UserError, describe

FILE = "accuracy.json"


class Measurement(BaseModel):
    head: str
    measure: str
    value: float
    posts: int
    data: str
    labelled_by: str
    model_version: str


def measured_accuracy(folder: Path | None) -> list[Measurement]:
    """Of the bundled model, if no folder is named. Empty for a model that comes without any."""
    # Found by name, since importing smokewatch.models would load the network's runtime.
    file = (folder or files("smokewatch") / "models" / "bundled") / FILE
    if not file.is_file():
        return []
    try:
        return TypeAdapter(list[Measurement]).validate_json(file.read_bytes())
    except ValidationError as error:
        raise UserError(f"The model's {FILE} is damaged: {describe(error)}") from None

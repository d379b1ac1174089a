"""What training measured on validation rows: how to read the logits, and where to draw lines."""

from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from smokewatch.models.outputs import COLUMNS, OUTPUTS

Vector = NDArray[np.float32]
Probability = Annotated[float, Field(gt=0, lt=1)]


class Thresholds(BaseModel):
    """The probability at which each answer is given. A miss costs more than a false alarm."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    flagged: Probability = 0.5
    urgent: Probability = 0.35
    crisis: Probability = 0.5  # of crisis rather than red, once a post is urgent
    relapse: Probability = 0.5
    claim: Probability = 0.5


class Calibration(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    temperatures: dict[str, PositiveFloat] = dict.fromkeys(OUTPUTS, 1.0)
    thresholds: Thresholds = Thresholds()

    @model_validator(mode="after")
    def _covers_every_output(self) -> Self:
        if self.temperatures.keys() != OUTPUTS.keys():
            raise ValueError(f"give one temperature for each of {', '.join(OUTPUTS)}")
        return self

    def probabilities(self, logits: Vector, output: str) -> Vector:
        """One output's probabilities, for one row of logits or for many."""
        scaled = logits[..., COLUMNS[output]] / self.temperatures[output]
        odds = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True), dtype=np.float32)

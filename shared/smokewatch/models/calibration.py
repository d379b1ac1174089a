"""What training measured on validation rows: how to read the logits, and where to draw lines."""

from collections.abc import Collection
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from smokewatch.models.outputs import COLUMNS, OUTPUTS

type Vector = NDArray[np.float32]
Probability = Annotated[float, Field(gt=0, lt=1)]
# The only answers that these outputs may give early. Any other takes the whole network.
_HARMLESS = {"severity": "green", "relapse": "no"}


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
    # The network stops early once it is this sure of each output. At 1 it never does.
    sure: dict[str, Annotated[float, Field(ge=0, le=1)]] = dict.fromkeys(OUTPUTS, 1.0)

    @model_validator(mode="after")
    def _covers_every_output(self) -> Self:
        for name in ("temperatures", "sure"):
            if getattr(self, name).keys() != OUTPUTS.keys():
                raise ValueError(f"{name} needs one number for each of {', '.join(OUTPUTS)}")
        return self

    def enough(self, wanted: Collection[str]) -> Vector:
        """For each logit, the probability above which its output needs no more layers."""

        def bar(output: str, label: str) -> float:
            if output not in wanted:
                return 0.0
            return self.sure[output] if label == _HARMLESS.get(output, label) else 1.0

        bars = [bar(output, label) for output, labels in OUTPUTS.items() for label in labels]
        return np.array(bars, np.float32)

    def probabilities(self, logits: Vector, output: str) -> Vector:
        """One output's probabilities, for one row of logits or for many."""
        scaled = logits[..., COLUMNS[output]] / self.temperatures[output]
        odds = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True), dtype=np.float32)

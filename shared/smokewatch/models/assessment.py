"""Scores a model on a table of labelled posts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Json, ValidationError

from smokewatch.errors import describe
from smokewatch.evaluation import LabelScores, Scores, score, score_claims
from smokewatch.labels import HEADS, Category, Product, Relation, Severity, Status, as_label
from smokewatch.models.outputs import OUTPUTS
from smokewatch.records import Reject
from smokewatch.verdict import Verdict

POSTS_AT_ONCE = 256


class _TrueClaim(BaseModel):
    item: str
    condition: str
    relation: Annotated[Relation, BeforeValidator(lambda cell: str(cell).strip().upper())]


class _Labelled(BaseModel):
    text: str
    category: Annotated[Category | None, BeforeValidator(as_label)] = None
    product: Annotated[Product | None, BeforeValidator(as_label)] = None
    status: Annotated[Status | None, BeforeValidator(as_label)] = None
    severity: Annotated[Severity | None, BeforeValidator(as_label)] = None
    # pandas writes 1.0 in a column that has gaps.
    relapse: Annotated[bool | None, BeforeValidator(lambda c: str(c).removesuffix(".0"))] = None
    claims: list[_TrueClaim] | Json[list[_TrueClaim]] | None = None


@dataclass
class Assessment:
    posts: int = 0
    rejected: int = 0
    model_version: str | None = None
    outputs: dict[str, Scores] = field(default_factory=dict)
    claims: LabelScores | None = None


def _labelled(line: int, cells: Mapping[str, object]) -> _Labelled | Reject | None:
    """None for a row that has not been labelled yet."""
    filled = {
        name: cells[name] for name in _Labelled.model_fields if cells.get(name) not in ("", None)
    }
    if not filled.keys() - {"text"}:
        return None
    try:
        return _Labelled.model_validate(filled)
    except ValidationError as error:
        return Reject(line, describe(error))


def assess(
    rows: Iterable[tuple[int, Mapping[str, object]] | Reject],
    classify: Callable[[Sequence[str]], Sequence[Verdict]],
    on_reject: Callable[[Reject], None],
) -> Assessment:
    """Each output is scored on the rows that give it a label. No text is held on to."""
    result = Assessment()
    true: dict[str, list[Any]] = defaultdict(list)
    given: dict[str, list[Any]] = defaultdict(list)
    confidences: dict[str, list[float]] = defaultdict(list)
    records = (row if isinstance(row, Reject) else _labelled(*row) for row in rows)
    for batch in batched(records, POSTS_AT_ONCE, strict=False):
        for record in batch:
            if isinstance(record, Reject):
                result.rejected += 1
                on_reject(record)
        posts = [record for record in batch if isinstance(record, _Labelled)]
        for post, verdict in zip(posts, classify([post.text for post in posts]), strict=True):
            result.posts += 1
            result.model_version = verdict.model_version
            answers = verdict.model_dump()
            for name, label in post.model_dump(exclude={"text"}, exclude_none=True).items():
                true[name].append(label)
                given[name].append(answers[name])
                if name in HEADS:
                    confidences[name].append(answers["confidence"][name])
    for head, labels in HEADS.items():
        if head in true:
            result.outputs[head] = score(true[head], given[head], labels, confidences[head])
    if "relapse" in true:
        words = OUTPUTS["relapse"]
        sides = ([words[slip] for slip in side["relapse"]] for side in (true, given))
        result.outputs["relapse"] = score(next(sides), next(sides), words)
    if "claims" in true:
        result.claims = score_claims(true["claims"], given["claims"])
    return result

"""Filter and classify texts without storing them."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Protocol

from pydantic_core import to_json

from smokewatch.errors import UserError
from smokewatch.lexicon import Lexicon, load_lexicon
from smokewatch.models import Classifier
from smokewatch.records import MAX_TEXT_CHARS
from smokewatch.verdict import Verdict


class Classification(Verdict):
    """A verdict, with the terms that the filter found. With none, it would drop the post."""

    id: str
    matched_terms: list[str]

    def json_line(self, *, explain: bool) -> bytes:
        fields = self.model_dump(exclude=None if explain else {"passage"})
        return to_json({"id": self.id, "matched_terms": self.matched_terms} | fields) + b"\n"


class Model(Protocol):
    def classify(self, texts: Sequence[str], *, explain: bool = False) -> list[Verdict]: ...


def classify_posts(
    ids: Iterable[str], texts: Sequence[str], lexicon: Lexicon, model: Model, *, explain: bool
) -> list[Classification]:
    if any(len(text) > MAX_TEXT_CHARS for text in texts):
        raise UserError(f"A text is longer than the limit of {MAX_TEXT_CHARS:,} characters.")
    terms = lexicon.match_many(texts)
    verdicts = model.classify(texts, explain=explain)
    return [
        Classification(id=id_, matched_terms=list(terms.get(index, ())), **dict(verdict))
        for index, (id_, verdict) in enumerate(zip(ids, verdicts, strict=True))
    ]


@cache
def bundled() -> tuple[Lexicon, Classifier]:
    return load_lexicon(), Classifier()

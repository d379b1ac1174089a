"""Monitors social media for tobacco and nicotine."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from smokewatch.classification import Classification

__all__ = ["classify"]


def classify(texts: Iterable[str], *, explain: bool = False) -> list[Classification]:
    """Classify each text with the bundled model. A result's id is its position, from "0".

    With `explain`, every result has the passage that drove it, not only the flagged ones.
    """
    from smokewatch.classification import bundled, classify_posts

    batch = [texts] if isinstance(texts, str) else list(texts)
    for position, text in enumerate(batch):
        if not isinstance(text, str):
            raise TypeError(f"Text {position} is a {type(text).__name__}, not a str.")
    return classify_posts(map(str, range(len(batch))), batch, *bundled(), explain=explain)

"""What a post tells the history rules."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Protocol

from smokewatch.events import Evidence
from smokewatch.labels import Head, Product, Severity, Status


class Labelled(Protocol):
    """A classified post, or its row in the store."""

    @property
    def key(self) -> str: ...
    @property
    def created_at(self) -> datetime | None: ...
    @property
    def repost(self) -> bool: ...
    @property
    def matched_terms(self) -> Sequence[str]: ...
    @property
    def product(self) -> Product: ...
    @property
    def status(self) -> Status: ...
    @property
    def severity(self) -> Severity: ...
    @property
    def relapse(self) -> bool: ...
    @property
    def confidence(self) -> Mapping[Head, float]: ...


def evidence_of(post: Labelled) -> Evidence:
    if post.repost:  # someone else's words
        return Evidence(key=post.key, at=post.created_at)
    product = post.product
    # "I quit smoking" names no product, yet someone who then vapes has switched, not relapsed.
    if product == "unspecified" and any("smok" in term for term in post.matched_terms):
        product = "cigarette"
    return Evidence(
        key=post.key,
        at=post.created_at,
        status=post.status,
        confidence=post.confidence["status"],
        product=product,
        amber=post.severity == "amber",
        relapse=post.relapse,
    )

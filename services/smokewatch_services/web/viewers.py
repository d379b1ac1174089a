"""Who is asking, and what they may see. Routes take the three aliases as parameters."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from sqlalchemy import Subquery, select

from smokewatch.store.access import Role
from smokewatch.store.schema import posts
from smokewatch.work import Context

# A new column stays hidden until it is named here. Severity is left out with all that gives it
# away: its confidence, the passage, a slip, a moderator's touch. The author leads to a history.
ANALYST_FIELDS = (
    *("seq", "key", "id", "source", "platform", "created_at", "day", "received_at", "live"),
    *("text", "url", "repost", "fingerprint", "matched_terms", "claims"),
    *("category", "product", "status", "model_version", "lexicon_version"),
)


@dataclass(frozen=True)
class Viewer:
    name: str
    role: Role
    # What their forms must carry. None for a bearer token, which no browser sends by itself.
    csrf: str | None = field(default=None, repr=False)
    has_session: bool = False

    @property
    def is_moderator(self) -> bool:
        return self.role == "moderator"


def visible_posts(viewer: Viewer) -> Subquery:
    """Use in place of the `posts` table: what is not in it cannot be shown, filtered or sorted."""
    if viewer.is_moderator:
        return select(posts).subquery("visible")
    return select(*posts.c[ANALYST_FIELDS]).where(~posts.c.private).subquery("visible")


def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def _context(request: Request) -> Context:
    return context_of(request)


async def _viewer(request: Request) -> Viewer:
    viewer: Viewer = request.state.viewer  # the gate lets nobody this far without one
    return viewer


async def require_moderator(request: Request) -> Viewer:
    viewer = await _viewer(request)
    if not viewer.is_moderator:
        raise HTTPException(
            403, "Only a moderator may see or do this, and you are signed in as an analyst."
        )
    return viewer


AppContext = Annotated[Context, Depends(_context)]
AnyViewer = Annotated[Viewer, Depends(_viewer)]
Moderator = Annotated[Viewer, Depends(require_moderator)]

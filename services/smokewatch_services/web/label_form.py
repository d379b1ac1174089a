"""The form that corrects a post's labels, and how a post is shown above it."""

from typing import Annotated

from fastapi import Depends, Request

from smokewatch.errors import UserError
from smokewatch.events import ClassifiedPost
from smokewatch.labels import HEADS, Head
from smokewatch.store.posts import complete_labels
from smokewatch.store.reviews import Conflict
from smokewatch_services.web.pages import templates


async def _chosen(request: Request) -> tuple[dict[Head, str], dict[Head, str]]:
    """Each head's label as the page showed it, and as the moderator left it."""
    form = await request.form()
    shown = {head: str(form.get(f"shown_{head}")) for head in HEADS}
    left = {head: str(form.get(head)) for head in HEADS}
    if any(labels[head] not in HEADS[head] for labels in (shown, left) for head in HEADS):
        raise UserError("The form is incomplete. Reload the page and try again.")
    return shown, left


Chosen = Annotated[tuple[dict[Head, str], dict[Head, str]], Depends(_chosen)]


def read_labels(chosen: Chosen, post: ClassifiedPost, *, confirm_rest: bool) -> dict[Head, str]:
    """What was changed, and what must follow from it. With no change, all is confirmed."""
    shown, left = chosen
    changed = complete_labels({h: label for h, label in left.items() if label != shown[h]}, shown)
    labels = shown | changed if confirm_rest or not changed else changed
    # Confirming a page that still says green must not withdraw a crisis raised since.
    if any(getattr(post, head) not in (shown[head], label) for head, label in labels.items()):
        raise Conflict(
            "An edit or a colleague has changed this post's labels, so yours were not saved. "
            "Read it again."
        )
    return labels


def around_passage(post: ClassifiedPost) -> tuple[str, str, str]:
    """The text before, in and after the driving passage."""
    return post.text.partition(post.passage) if post.passage else (post.text, "", "")


templates.filters["around_passage"] = around_passage
templates.globals["HEADS"] = HEADS

"""Leaves out of a batch what would change nothing in the store, and counts why."""

from collections.abc import Sequence

from smokewatch.events import Deletion, Post
from smokewatch.lexicon import Lexicon
from smokewatch.store import deletions
from smokewatch.store.posts import amend, held
from smokewatch.work import Context
from smokewatch_services.ingest.summary import SourceSummary


def without_known(
    events: Sequence[Post | Deletion], lexicon: Lexicon, context: Context, summary: SourceSummary
) -> list[Post | Deletion]:
    """May raise Unavailable, and has then counted nothing."""
    posts = [event for event in events if isinstance(event, Post)]
    with_terms = lexicon.match_many([post.text for post in posts])
    matched = [post for at, post in enumerate(posts) if post.unfiltered or at in with_terms]
    passing = set(map(id, matched))
    idle = [event for event in events if _is_in_bulk(event) and id(event) not in passing]
    left_out: set[int] = set()
    if matched or idle:
        with context.store.read() as db:
            barred = deletions.barred(db, matched)
            stored = held(db, (event.partition_key() for event in [*matched, *idle]))
        _refresh([post for post in matched if post.key in stored], context, summary)
        newest = {key: row.revision for key, row in stored.items()}
        for post in matched:
            if (post.key, post.revision) in barred:
                summary.barred += 1
            elif post.revision <= newest.get(post.key, -1):
                summary.duplicates += 1
            else:
                newest[post.key] = post.revision
                continue
            left_out.add(id(post))
        left_out.update(id(event) for event in idle if event.partition_key() not in newest)

    kept = [event for event in events if id(event) not in left_out]
    summary.matched += len(matched)
    summary.with_terms += len(with_terms)
    summary.deletions += sum(isinstance(event, Deletion) for event in kept)
    summary.authors_kept |= any(post.author is not None for post in matched)
    platforms = {post.platform for post in matched}
    summary.authors_dropped |= platforms.difference(context.settings.privacy.keep_authors)
    return kept


def _is_in_bulk(event: Post | Deletion) -> bool:
    """A tenth of a Reddit dump is edited or deleted. Tombstones for all would outgrow the store."""
    return event.partition_key().startswith("reddit:")


def _refresh(known: list[Post], context: Context, summary: SourceSummary) -> None:
    """A second reading changes no verdict, but can make a post private or confirm its key."""
    private = [post.key for post in known if post.private]
    confirmed = [post.key for post in known] if summary.reread_from else []
    if private or confirmed:
        with context.store.write() as db:
            amend(db, private, private=True)
            amend(db, confirmed, received_at=context.now())

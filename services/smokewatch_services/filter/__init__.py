"""The filter worker: keeps the posts that hold a term of the lexicon."""

from collections.abc import Sequence

from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.events import Deletion, Message, Post, Topic, addressed
from smokewatch.lexicon import Lexicon
from smokewatch.work import Context, Worker


def sift(events: Sequence[Post | Deletion], lexicon: Lexicon) -> list[Post | Deletion]:
    found = lexicon.match_many([event.text if isinstance(event, Post) else "" for event in events])
    kept: list[Post | Deletion] = []
    for index, event in enumerate(events):
        if isinstance(event, Deletion):
            kept.append(event)
        elif index in found or (event.unfiltered and event.text):
            update = {"matched_terms": found.get(index, ()), "lexicon_version": lexicon.version}
            kept.append(event.model_copy(update=update))
        elif event.revision:  # an earlier revision may have matched
            kept.append(
                Deletion(
                    scope="post",
                    target=event.key,
                    revision=event.revision - 1,  # this one may yet pass a wider filter
                    at=event.received_at,
                    live=event.live,
                )
            )
    return kept


def build(context: Context) -> Worker:
    current = CurrentLexicon(context)

    def stage(events: Sequence[Post | Deletion]) -> list[Message]:
        return addressed(Topic.MATCHED, sift(events, current.lexicon))

    return Worker(
        inputs=(Topic.RAW,),
        stage=stage,
        jobs=[current.job],
        screen=lambda texts: current.lexicon.match_many(texts),
    )

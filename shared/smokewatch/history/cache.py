"""Authors' histories in Redis. Each call is one round trip, whatever the size of the batch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import cast

import redis
from pydantic import ValidationError
from redis.backoff import NoBackoff
from redis.retry import Retry

from smokewatch.errors import Unavailable, UserError
from smokewatch.history.rules import History

PREFIX = "smokewatch:history:"


class HistoryCache:
    def __init__(self, url: str, expiry: timedelta) -> None:
        try:
            # One immediate retry replaces a connection that went stale; callers do the waiting.
            self._redis = redis.Redis.from_url(
                url, socket_connect_timeout=3, socket_timeout=5, retry=Retry(NoBackoff(), 1)
            )
        except ValueError:
            raise UserError("redis.url must look like redis://host:6379/0.") from None
        self._expiry = expiry

    def load(self, authors: Sequence[str]) -> dict[str, History]:
        with _outages():
            values = cast(list[bytes | None], self._redis.mget([PREFIX + a for a in authors]))
        histories = {}
        for author, value in zip(authors, values, strict=True):
            try:
                if value is not None:
                    histories[author] = History.model_validate_json(value)
            except ValidationError:
                continue  # a miss: the store has the posts
        return histories

    def save(self, histories: Mapping[str, History]) -> None:
        with _outages(), self._redis.pipeline(transaction=False) as pipeline:
            for author, history in histories.items():
                pipeline.set(PREFIX + author, history.model_dump_json(), px=self._expiry)
            pipeline.execute()

    def drop(self, authors: Sequence[str]) -> None:
        with _outages():
            self._redis.delete(*(PREFIX + author for author in authors))

    def check(self) -> None:
        with _outages():
            self._redis.ping()


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        # A failed pipeline quotes its command, which names an author, ahead of this phrase.
        reason = str(error).rpartition("caused error: ")[2]
        raise Unavailable(f"Redis is unavailable: {reason}") from None

"""tweepy, held to one attempt at a time and to the address in the settings."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import requests
import tweepy
from urllib3.exceptions import ReadTimeoutError

from smokewatch.work import Context
from smokewatch_services.ingest.live import faults, http
from smokewatch_services.ingest.live.faults import Fault

# It logs the bearer token and whole responses.
logging.getLogger("tweepy").setLevel(logging.CRITICAL)

FIELDS = "created_at,lang,author_id,note_tweet,referenced_tweets,edit_history_tweet_ids"


class _Session(requests.Session):
    """tweepy has a fixed host, and no timeout on its calls for rules."""

    def __init__(self, url: str, timeout: float) -> None:
        super().__init__()
        self._url, self._timeout = url, timeout
        self.last: requests.Response | None = None

    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        options |= {"timeout": self._timeout, "allow_redirects": False}
        self.last = super().request(method, self._url + urlsplit(url).path, *args, **options)
        return self.last


class _Client(tweepy.StreamingClient):  # type: ignore[misc]
    def __init__(self, context: Context, timeout: float) -> None:
        settings = context.settings.sources.x
        assert settings.bearer_token
        super().__init__(settings.bearer_token.get_secret_value(), return_type=dict)
        self.context = context
        self.session = _Session(settings.url, timeout)

    def refusal(self) -> Fault:
        response = self.session.last
        assert response is not None
        if response.status_code == 402:
            return Fault("refused", "The account of sources.x.bearer_token has no credit left.")
        now = self.context.now()
        return faults.answered(
            response.status_code, response.headers, now, "sources.x.bearer_token"
        )


class Stream(_Client):
    """tweepy's own retries cannot be interrupted, never give up on a bad token and tell nobody."""

    def __init__(
        self, context: Context, opened: Callable[[], None], on_line: Callable[[bytes], None]
    ) -> None:
        self._silence = context.settings.sources.x.silence_seconds
        super().__init__(context, self._silence)
        self._opened, self._on_line = opened, on_line
        self._failure: BaseException | None = None

    def read(self) -> None:
        """Pass on each line, a keep-alive as an empty one, until the connection ends."""
        self.filter(tweet_fields=FIELDS, expansions="referenced_tweets.id")
        if self._failure:
            raise self._failure

    def on_connect(self) -> None:
        self._opened()

    def on_data(self, raw_data: bytes) -> None:
        self._on_line(raw_data)
        if self.context.stopping.is_set():
            self.disconnect()

    def on_keep_alive(self) -> None:
        self.on_data(b"")

    def on_closed(self, response: requests.Response) -> None:
        self.disconnect()

    def on_request_error(self, status_code: int) -> None:
        self.on_exception(self.refusal())

    def on_connection_error(self) -> None:
        error = sys.exception()
        assert error is not None
        if isinstance(error.__context__, ReadTimeoutError):
            self.on_exception(faults.silent(self._silence))
        elif isinstance(error, requests.exceptions.ChunkedEncodingError):
            self.on_exception(faults.closed())
        else:
            self.on_exception(faults.unreachable(error))

    def on_exception(self, exception: BaseException) -> None:
        self._failure = exception
        self.disconnect()


class Rules(_Client):
    """The app's rules on X. Those without our tag are somebody else's, and are left alone."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, http.TIMEOUT)
        self._lock = threading.Lock()

    def stored(self) -> list[dict[str, Any]]:
        with self._as_faults():
            return list(self.get_rules().get("data") or ())

    def replace(self, wanted: Sequence[str]) -> None:
        settings = self.context.settings.sources.x
        with self._lock, self._as_faults():
            stored = self.stored()
            present = {rule["value"] for rule in stored}
            new = [value for value in wanted if value not in present]
            ours = [rule for rule in stored if rule.get("tag") == settings.rule_tag]
            stale = [rule["id"] for rule in ours if rule["value"] not in wanted]
            if len(stored) - len(stale) + len(new) > settings.max_rules:
                raise Fault("refused", "With the app's other rules, ours pass sources.x.max_rules.")
            # Adding first leaves no moment at which a term is not collected.
            if stale and len(stored) + len(new) > settings.max_rules:
                _check(self.delete_rules(stale))
                stale = []
            if new:
                _check(self.add_rules([tweepy.StreamRule(v, settings.rule_tag) for v in new]))
            if stale:
                _check(self.delete_rules(stale))

    @contextmanager
    def _as_faults(self) -> Iterator[None]:
        try:
            yield
        except tweepy.BadRequest:
            raise _rejected() from None
        except tweepy.HTTPException:
            raise self.refusal() from None
        except OSError as error:
            raise faults.unreachable(error) from None


def _check(answer: dict[str, Any]) -> None:
    # X reports a rule that it will not take in an answer of 200.
    if any(error.get("title") != "DuplicateRule" for error in answer.get("errors") or ()):
        raise _rejected()


def _rejected() -> Fault:
    return Fault(
        "refused",
        "X refused the lexicon's rules. Check sources.languages, and that sources.x.max_rules "
        "and sources.x.max_rule_length are those of your plan.",
    )

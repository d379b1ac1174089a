"""A Mastodon server's public timeline: its stream, and its pages for what the stream missed."""

import logging
import time
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlencode, urlsplit

from smokewatch.admission import Source
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.platforms import Parsed, mastodon
from smokewatch.platforms.times import EPOCH
from smokewatch.store.coverage import Span
from smokewatch.work import Context
from smokewatch_services.ingest.live import http
from smokewatch_services.ingest.live.connector import Connector, Emit
from smokewatch_services.ingest.live.faults import Fault
from smokewatch_services.ingest.live.feed import Piece, Stretch

log = logging.getLogger(__name__)

GREETING = b":)"
OVERLAP = timedelta(minutes=1)  # the server's clock is not ours
PAGE = 40
MOST_PAGES = 250  # a token may make 300 requests in five minutes
FILL_SECONDS = 45  # the stream's posts wait meanwhile
MILLISECOND = timedelta(milliseconds=1)
SERIAL_BITS = 16  # an id is the time in milliseconds, followed by these


class Mastodon(Connector):
    memory = 3 * OVERLAP

    def __init__(self, context: Context, source: Source, screen: CurrentLexicon | None) -> None:
        super().__init__(context, source, screen)
        self._settings = settings = context.settings.sources.mastodon
        assert settings.access_token
        bearer = {"Authorization": f"Bearer {settings.access_token.get_secret_value()}"}
        self._client = http.Client(context, "mastodon", "access_token", bearer)
        self._heard_at: datetime | None = None

    def verify(self) -> None:
        with self._client.get(self._find_stream()):
            pass

    def connect(self, emit: Emit) -> None:
        silence = self._settings.silence_seconds
        with self._client.get(self._find_stream(), silence) as response:
            stretch = Stretch(2 * silence, self.context.now())
            for parsed in _events(http.lines(response)):
                if self.context.stopping.is_set():
                    return
                now = self.context.now()
                span, last = stretch.to(now), self._heard_at or self.feed.position
                if last and last < span.start:
                    emit(self._fill(Span(last, now)))
                emit(Piece(parsed, now, span))
                self._heard_at = now

    def _fill(self, missed: Span) -> Piece:
        """The posts of that time, fetched newest first. What is out of reach stays a gap."""
        parsed: list[Parsed] = []
        reached = missed.end
        try:
            for page in self._pages(missed.start - OVERLAP):
                parsed += [item for status in page for item in mastodon.parse(status)]
                reached = min(reached, _time_of(page[-1]))
            reached = missed.start
        except Fault as fault:
            if reached > missed.start:
                gap = f"{missed.start:%Y-%m-%d %H:%M:%S} to {reached:%Y-%m-%d %H:%M:%S} UTC"
                log.warning("mastodon: %s stays a gap. %s", gap, fault.reason)
        return Piece(parsed[::-1], missed.end, Span(max(reached, missed.start), missed.end))

    def _pages(self, since: datetime) -> Iterator[list[Any]]:
        """Back from the present. Raises a Fault if it stops short of `since`."""
        query = {"limit": PAGE, "since_id": (since - EPOCH) // MILLISECOND << SERIAL_BITS}
        only = "" if self._settings.timeline == "public" else f"&{self._settings.timeline}=true"
        deadline = time.monotonic() + FILL_SECONDS
        for _ in range(MOST_PAGES):
            url = f"{self._settings.url}/api/v1/timelines/public?{urlencode(query)}{only}"
            if not (page := self._client.get_json(url, list)):
                return
            yield page
            if time.monotonic() > deadline:
                break
            query["max_id"] = page[-1]["id"]
        raise Fault("limited", "It holds more posts than can be fetched at once.")

    def _find_stream(self) -> str:
        url, timeline = str(self._settings.url), self._settings.timeline
        about = self._client.get_json(f"{url}/api/v2/instance", dict).get("configuration")
        # The stream of a feed that is switched off opens, and carries heartbeats alone.
        for feed in ("local", "remote") if timeline == "public" else (timeline,):
            if _dig(about, "timelines_access", "live_feeds", feed) == "disabled":
                raise Fault(
                    "refused",
                    f"The server has switched off its {feed} feed. "
                    "Change sources.mastodon.timeline or sources.mastodon.url.",
                )
        named = urlsplit(_dig(about, "urls", "streaming") or url)
        # The token never goes out less protected than the operator chose.
        secure = url.startswith("https") or named.scheme in ("wss", "https")
        path = "public" if timeline == "public" else f"public/{timeline}"
        return f"{'https' if secure else 'http'}://{named.netloc}/api/v1/streaming/{path}"


def _time_of(status: Any) -> datetime:
    """Its place in the timeline. `created_at` is whatever its own server claims."""
    try:
        return EPOCH + (int(status["id"]) >> SERIAL_BITS) * MILLISECOND
    except LookupError, TypeError, ValueError, OverflowError:
        raise Fault("server", "The timeline's ids are not Mastodon's.") from None


def _dig(value: Any, *names: str) -> Any:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _events(lines: Iterable[bytes]) -> Iterator[list[Parsed]]:
    """Each event's records, and none for a heartbeat."""
    event = ""
    data: list[bytes] = []
    for line in lines:
        field, _, value = line.partition(b":")
        if not line:
            if data:
                payload = b"\n".join(data).decode(errors="replace")
                yield mastodon.parse({"event": event, "payload": payload})
            event, data = "", []
        elif field == b"event":
            event = value.strip().decode(errors="replace")
        elif field == b"data":
            data.append(value.strip())
        elif not field and line != GREETING:  # a server that greets and hangs up is not alive
            yield []


def build(context: Context, screen: CurrentLexicon | None, unfiltered: bool) -> Connector:
    return Mastodon(context, Source("mastodon", live=True, unfiltered=unfiltered), screen)

"""A Mastodon server's public timeline, as server-sent events."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from smokewatch.admission import Source
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.platforms import Parsed, mastodon
from smokewatch.work import Context
from smokewatch_services.ingest.live import http
from smokewatch_services.ingest.live.connector import Connector, Emit
from smokewatch_services.ingest.live.faults import Fault
from smokewatch_services.ingest.live.feed import Piece, Stretch

GREETING = b":)"


class Mastodon(Connector):
    memory = timedelta(minutes=2)

    def __init__(self, context: Context, source: Source, screen: CurrentLexicon | None) -> None:
        super().__init__(context, source, screen)
        self._settings = settings = context.settings.sources.mastodon
        assert settings.access_token
        bearer = {"Authorization": f"Bearer {settings.access_token.get_secret_value()}"}
        self._client = http.Client(context, "mastodon", "access_token", bearer)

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
                emit(Piece(parsed, now, stretch.to(now)))

    def _find_stream(self) -> str:
        url, timeline = str(self._settings.url), self._settings.timeline
        about = self._client.get_object(f"{url}/api/v2/instance").get("configuration")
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

"""A Discourse forum: its webhooks and, given an API key, polls that fill in what they missed."""

from datetime import datetime, timedelta
from typing import Any

from smokewatch.admission import Source
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.platforms import Parsed, Skip, decode_json, discourse
from smokewatch.platforms.times import platform_time
from smokewatch.records import RawPost, Reject
from smokewatch.store.coverage import Span
from smokewatch.work import Context
from smokewatch_services.ingest.live import http
from smokewatch_services.ingest.live.connector import Connector, Emit
from smokewatch_services.ingest.live.faults import Fault
from smokewatch_services.ingest.live.feed import Piece, Stretch
from smokewatch_services.ingest.live.webhooks import Listener

OVERLAP = timedelta(minutes=5)  # the forum's clock is not ours
PAGE = 50
PAGE_SECONDS = 1.2  # an API key may make 60 requests a minute
PULSE_SECONDS = 2.0


class Discourse(Connector):
    memory = timedelta(hours=6)  # the last retry of a webhook comes after 156 minutes

    def __init__(self, context: Context, source: Source, screen: CurrentLexicon | None) -> None:
        super().__init__(context, source, screen)
        self._settings = settings = context.settings.sources.discourse
        self._began = context.now()
        self._client: http.Client | None = None
        if settings.api_key:
            key = settings.api_key.get_secret_value()
            headers = {"Api-Key": key, "Api-Username": settings.api_username}
            self._client = http.Client(context, "discourse", "api_key", headers)
        # A webhook reaches one replica, but every replica that polled would see every post.
        self.exclusive = self._client is not None
        self._listener = Listener(context, self._receive)
        self.services = [self._listener.serve]

    def verify(self) -> None:
        if self._client:
            try:
                self._page(None)
            except Fault as fault:
                if fault.kind == "refused":
                    raise
        self._listener.bind()

    def connect(self, emit: Emit) -> None:
        if self._client:
            self._keep_polling(emit)
            return
        # A forum can be quiet for hours. With no key, all that is known is that we listen.
        stretch = Stretch(30 * PULSE_SECONDS)
        while not self.context.stopping.is_set():
            now = self.context.now()
            emit(Piece([], now, stretch.to(now)))
            self.context.stopping.wait(PULSE_SECONDS)

    def _receive(self, body: bytes, event: str | None) -> str | None:
        """Returns once a webhook's post is safe, with the reason if it could not be read."""
        payload, site = decode_json(body), self._settings.url
        parsed = [payload] if isinstance(payload, Reject) else discourse.parse(payload, event, site)
        # A replica that stands by leaves the counting to the one that polls.
        counted = self.feed.resumed.is_set() or not self.exclusive
        self.feed.take([Piece(parsed, self.context.now(), counted=counted)])
        return next((item.reason for item in parsed if isinstance(item, Reject)), None)

    def _keep_polling(self, emit: Emit) -> None:
        since = self.feed.position or self._began
        while True:
            began = self.context.now()
            if not self._poll(since - OVERLAP, emit):
                return
            emit(Piece([], began, Span(since, began)))
            since = began
            if self.context.stopping.wait(self._settings.poll_seconds):
                return

    def _poll(self, since: datetime, emit: Emit) -> bool:
        """Page back through all that is new or edited. Says whether it got to the end."""
        before = None
        while True:
            page = self._page(before)
            changed = [post for post in page if _changed_since(post, since)]
            parsed = discourse.parse({"latest_posts": changed}, None, self._settings.url)
            news = [item for item in parsed if _is_news(item, since + OVERLAP - self.memory)]
            emit(Piece(news, self.context.now()))
            if older := [post for post in page if before is None or post["id"] < before]:
                oldest = min(older, key=lambda post: post["id"])
                if not _changed_since(oldest, since):
                    return True
                before = oldest["id"]
            else:
                # Older releases page by ranges of ids, and private messages can fill a range.
                before = (before or 0) - PAGE
            if before <= 1:
                return True
            if self.context.stopping.wait(PAGE_SECONDS):
                return False

    def _page(self, before: int | None) -> list[dict[str, Any]]:
        assert self._client
        url = f"{self._settings.url}/posts.json" + (f"?before={before}" if before else "")
        posts = self._client.get_json(url, dict).get("latest_posts")
        if not isinstance(posts, list):
            raise Fault("server", f"The answer lists no posts. {self._client.wrong_address}")
        return [post for post in posts if isinstance(post, dict) and type(post.get("id")) is int]


def _is_news(item: Parsed, remembered_from: datetime) -> bool:
    """The forum also touches old posts without editing them. Each poll meets the same skips."""
    if isinstance(item, RawPost) and item.created_at and not item.revision:
        return item.created_at >= remembered_from
    return not isinstance(item, Skip)


def _changed_since(post: dict[str, Any], since: datetime) -> bool:
    times = (platform_time(post.get(field)) for field in ("created_at", "updated_at"))
    return max(filter(None, times), default=since) >= since


def build(context: Context, screen: CurrentLexicon | None, unfiltered: bool) -> Connector:
    """Every post of a forum is triaged, and only its moderators may read them."""
    source = Source("discourse", live=True, unfiltered=True, private=True)
    return Discourse(context, source, screen)

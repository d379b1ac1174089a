"""Bluesky's Jetstream, by the v1 protocol, which old and new servers both speak."""

import logging
import time
from datetime import datetime, timedelta
from itertools import cycle
from typing import Any
from urllib.parse import urlencode

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from smokewatch.admission import Source
from smokewatch.current_lexicon import CurrentLexicon
from smokewatch.platforms import bluesky, decode_json
from smokewatch.platforms.payloads import MAX_RECORD_BYTES
from smokewatch.platforms.times import EPOCH, platform_time
from smokewatch.records import Reject
from smokewatch.work import Context
from smokewatch_services.ingest.live import faults
from smokewatch_services.ingest.live.connector import Connector, Emit
from smokewatch_services.ingest.live.feed import Piece, Stretch

# It logs frames, which hold posts.
logging.getLogger("websockets.client").setLevel(logging.CRITICAL)

REWIND = timedelta(seconds=5)  # each server stamps an event with its own clock
# The network is never quiet for this long, so a longer step means that events are missing,
# as when the cursor is older than the server's window and is silently moved forward.
LONGEST_STEP_SECONDS = 60
FURTHEST_AHEAD = timedelta(hours=1)  # a cursor in the future would hide all that follows


class Bluesky(Connector):
    memory = 3 * REWIND

    def __init__(self, context: Context, source: Source, screen: CurrentLexicon | None) -> None:
        super().__init__(context, source, screen)
        self._settings = context.settings.sources.bluesky
        self._urls = cycle(self._settings.urls)
        # How far reading has got. What lies beyond `feed.position` is still in memory.
        self._read = Stretch(LONGEST_STEP_SECONDS)

    def connect(self, emit: Emit) -> None:
        query: dict[str, object] = {"wantedCollections": bluesky.POSTS}
        self._read.end = self._read.end or self.feed.position
        if self._read.end:
            query["cursor"] = (self._read.end - REWIND - EPOCH) // timedelta(microseconds=1)
        try:
            with connect(
                f"{next(self._urls)}?{urlencode(query)}",
                ping_interval=None,
                close_timeout=1,
                max_size=MAX_RECORD_BYTES,
                max_queue=256,
            ) as socket:
                self._listen(socket, emit)
        except InvalidStatus as error:
            headers = {name.lower(): value for name, value in error.response.headers.raw_items()}
            raise faults.answered(error.response.status_code, headers, self.context.now()) from None
        except ConnectionClosed:
            raise faults.closed() from None
        except (OSError, WebSocketException) as error:
            raise faults.unreachable(error) from None

    def _listen(self, socket: ClientConnection, emit: Emit) -> None:
        """Only a new event is a sign of life: a stalled server still pings, and still replays."""
        silence = self._settings.silence_seconds
        deadline = time.monotonic() + silence
        while not self.context.stopping.is_set():
            if (left := deadline - time.monotonic()) <= 0:
                raise faults.silent(silence)
            try:
                frame = socket.recv(left, decode=False)
            except TimeoutError:
                continue
            piece = self._piece(decode_json(frame))
            emit(piece)
            if piece.covers:
                deadline = time.monotonic() + silence

    def _piece(self, event: Any) -> Piece:
        now, end = self.context.now(), self._read.end
        parsed = [event] if isinstance(event, Reject) else bluesky.parse(event)
        at = _time_of(event)
        if at is None or at > now + FURTHEST_AHEAD:
            return Piece(parsed, end or now)
        if end and at <= end:
            return Piece(parsed, at, counted=at >= end - self.memory)
        return Piece(parsed, at, self._read.to(at))


def _time_of(event: Any) -> datetime | None:
    return platform_time(event.get("time_us")) if isinstance(event, dict) else None


def build(context: Context, screen: CurrentLexicon | None, unfiltered: bool) -> Connector:
    return Bluesky(context, Source("bluesky", live=True, unfiltered=unfiltered), screen)

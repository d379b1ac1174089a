"""Many posts in one record of posts.raw, with their texts apart.

The filter drops about 99 posts in 100. Packed, such a post costs neither a Kafka record nor a
pydantic object: only its text is ever decoded.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

import msgspec

from smokewatch.events import Event, Post

type Screen = Callable[[Sequence[str]], Iterable[int]]

OPENING = b'{"type":"pack"'
MOST_EVENTS = 500
MOST_CHARS = 200_000  # of a pack of several posts


class Pack(msgspec.Struct, tag="pack"):
    version: Literal[1]
    texts: list[str]
    always: list[int]  # the events that matter whatever their text: deletions, edits, forum posts
    events: list[msgspec.Raw]  # each without its text


_decode = msgspec.json.Decoder(Pack).decode


def pack(events: Iterable[Event]) -> Iterator[bytes]:
    current, chars = Pack(1, [], [], []), 0
    for event in events:
        text = event.text if isinstance(event, Post) else ""
        if current.texts and (len(current.texts) == MOST_EVENTS or chars + len(text) > MOST_CHARS):
            yield msgspec.json.encode(current)
            current, chars = Pack(1, [], [], []), 0
        if not isinstance(event, Post) or event.revision or event.unfiltered:
            current.always.append(len(current.texts))
        current.texts.append(text)
        fields = vars(event).copy()
        fields.pop("text", None)
        current.events.append(msgspec.Raw(msgspec.json.encode(fields)))
        chars += len(text)
    if current.texts:
        yield msgspec.json.encode(current)


def unpack(value: bytes, screen: Screen | None) -> list[dict[str, Any]]:
    """The fields of the events that pass the screen, in order."""
    found = _decode(value)
    wanted = sorted({*screen(found.texts), *found.always}) if screen else range(len(found.texts))
    return [msgspec.json.decode(found.events[at]) | {"text": found.texts[at]} for at in wanted]

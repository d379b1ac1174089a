"""What every parser shares: its result type, and the rules for a well-formed post."""

import functools
import html
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from html.entities import html5

from smokewatch.records import MAX_TEXT_CHARS, Platform, RawDeletion, RawPost, Record, Reject

MAX_NAME_CHARS = 500  # for an id or an author; both end up in database indexes
MAX_URL_CHARS = 2000

_SURROGATE = re.compile("[\ud800-\udfff]")
_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,31};)")
_LANGUAGE = re.compile(r"([a-z]{2})(?:[-_][a-z0-9_-]+)?")
_WHOLE_NUMBER = re.compile(r"([0-9]+)\.0")
# What pandas, R, databases, spreadsheets and Reddit write where there is no value.
_PLACEHOLDERS = frozenset(
    ["", "-", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "[deleted]", "[removed]"]
)


@dataclass(frozen=True, slots=True)
class Skip:
    """A post passed over on purpose. An empty or opted-out one is kept here, for `classify`."""

    reason: str
    post: RawPost | None = None


type Parsed = Record | Skip


def reject(reason: str) -> Reject:
    """A parser does not know its line; `tally` fills that in."""
    return Reject(0, reason)


def parser[**P](what: str) -> Callable[[Callable[P, list[Parsed]]], Callable[P, list[Parsed]]]:
    """Let a parser assume the documented shape: a payload of any other becomes a reject."""

    def decorate(function: Callable[P, list[Parsed]]) -> Callable[P, list[Parsed]]:
        @functools.wraps(function)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> list[Parsed]:
            try:
                return function(*args, **kwargs)
            except LookupError, TypeError, AttributeError, ValueError, OverflowError:
                return [reject(f"not a well-formed {what}: a field is missing or of a wrong type")]

        return guarded

    return decorate


def storable(text: str) -> str:
    """Text that every database accepts, spelled the same whichever system saved it."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", text))
    return text.replace("\0", " ").strip()


def unescape(text: str) -> str:
    """Decode whole HTML entities only, so that `?a=1&copy=2` in a link survives."""
    if "&" not in text:
        return text
    if text.count("&") == text.count("&amp;"):  # by far the commonest, and quicker so
        return text.replace("&amp;", "&")
    return _ENTITY.sub(_character, text)


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[1][0] == "#" else html5.get(entity[1], entity[0])


def paragraphs(*parts: str | None) -> str:
    """Join a title, a warning and a body, leaving out the blank ones."""
    return "\n\n".join(text for part in parts if part and (text := part.strip()))


def name_of(value: object) -> str | None:
    """An id or an author as a string, or None for a blank or a placeholder."""
    if value is None or isinstance(value, bool | dict | list):
        return None
    name = storable(str(value))
    if whole := _WHOLE_NUMBER.fullmatch(name):
        return whole[1]
    return None if name.lower() in _PLACEHOLDERS else name


def required(value: object) -> str:
    """An id that the platform always sends."""
    name = name_of(value)
    if name is None or len(name) > MAX_NAME_CHARS:
        raise ValueError("no id")
    return name


def language_of(declared: object) -> str | None:
    """Two-letter codes, comma-separated. Anything else (`und`, X's `qme`) is undetermined."""
    tags = declared if isinstance(declared, list | tuple) else [declared]
    codes = [code for tag in tags[:3] if isinstance(tag, str) and (code := _language_code(tag))]
    return ",".join(dict.fromkeys(codes)) or None


@functools.lru_cache(maxsize=512)
def _language_code(tag: str) -> str | None:
    found = _LANGUAGE.fullmatch((name_of(tag) or "").lower())
    return found[1] if found else None


def key_of(platform: Platform, id: str) -> str:
    return f"{platform}:{id}"


def post_deleted(platform: Platform, id: object) -> RawDeletion:
    return RawDeletion(platform, "post", key_of(platform, required(id)))


def author_deleted(platform: Platform, author: object, at: datetime | None = None) -> RawDeletion:
    return RawDeletion(platform, "author", required(author), at)


def post(
    platform: Platform,
    id: str,
    text: str,
    *,
    key: str | None = None,
    author: object = None,
    created_at: datetime | None = None,
    revision: int = 0,
    language: object = None,
    url: object = None,
    repost: bool = False,
) -> Parsed:
    """Build a post within the limits, or say why there is none."""
    if len(text) > MAX_TEXT_CHARS:
        return reject(f"the text is longer than {MAX_TEXT_CHARS:,} characters")
    name = name_of(author)
    if max(len(id), len(name or "")) > MAX_NAME_CHARS:
        return reject(f"the id or the author is longer than {MAX_NAME_CHARS} characters")
    link = storable(url) if isinstance(url, str) and len(url) <= MAX_URL_CHARS else ""
    built = RawPost(
        key=key or key_of(platform, id),
        id=id,
        platform=platform,
        text=storable(text),
        author=name,
        created_at=created_at,
        revision=revision,
        language=language_of(language),
        url=link if link.startswith(("https://", "http://")) else None,
        repost=repost,
    )
    # An edit that removes all the text must still replace what it removed.
    return built if built.text or revision else Skip("empty", built)

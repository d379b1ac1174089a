"""Text as matching, counting and learning see it."""

import hashlib
import html
import re
import unicodedata
from collections.abc import Callable

# A repost is cut at 140 characters, which leaves about this many letters of the original.
_OPENING = 80
# No tweet holds more letters than this. Longer posts are never cut, so they are compared whole.
_LONGEST_CUT = 240

_LOOK_ALIKES = str.maketrans(
    "авсԁеһніјкӏмпорԛгѕтѵԝхуαβϲεηικμνορτυχγζɑɡ",
    "abcdehhijklmnopqrstvwxyabcenikmvoptuxyzag",
)
_STYLED_LETTER = re.compile(r"LATIN (?:\w+ )?LETTER (?:SMALL CAPITAL |DOTLESS )?([A-Z])(?: WITH|$)")
_INVISIBLE = "\u115f\u1160\u3164\uffa0"  # letters by category, but drawn as nothing
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d{1,6}|#x[0-9a-fA-F]{1,5});")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_LETTERS = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(
    r"(?:https?://|www\.)[!-~]*"
    r"|(?<![\w.-])[a-z0-9.-]+\.(?:com|org|net|gov|edu|co|io|ly|me|be|de|uk|app|social)/[!-~]*"
    r"|(?<![\w@])@\w+(?:(?:\.[a-z0-9-]+)+|@[\w.-]+\w)?"
)
_REPOST = re.compile(r"\A(?:\s*(?:RT|MT)\s+@[\w.@-]+:?)+", re.IGNORECASE)
_WORD = re.compile(r"(?:(?<!\w)#)?[^\W_]+(?:'[^\W_]+)*")


class CharacterMap(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        super().__init__()
        self._rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = result = self._rule(chr(code))
        return result


def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    name = unicodedata.name(character, "")
    # Marks below U+0370 are accents. Most higher ones spell other scripts, and stay.
    is_ornament = category[0] == "M" and (character < "\u0370" or "COMBINING" in name)
    if category == "Cf" or is_ornament or "VARIATION SEL" in name or character in _INVISIBLE:
        return ""
    if styled := _STYLED_LETTER.search(name):
        return styled[1].lower() if "SMALL" in name else styled[1]
    if character in "‘’ʼ´":
        return "'"
    plain = unicodedata.normalize("NFKC", character)
    if plain == character or (category[0] == "S" and len(plain) > 1):  # keeps ™ out of words
        return character
    return plain.translate(_PLAIN)


_PLAIN = CharacterMap(_plain_character)


def latin_look_alike(word: str) -> str:
    """The word in Latin letters, if every Greek or Cyrillic letter in it passes for one."""
    if word.isascii():
        return word
    latin = word.lower().translate(_LOOK_ALIKES)
    return latin if latin.isascii() else word


def plain(text: str) -> str:
    """The text without accents, letter styles, look-alikes or invisible characters. Keeps case."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if text.isascii():
        return text
    text = text.translate(_PLAIN)
    if any(character.isalpha() for character in _NOT_ASCII.findall(text)):
        text = _LETTERS.sub(lambda word: latin_look_alike(word[0]), text)
    return text


def without_addresses(text: str) -> str:
    """The text with blanks in place of links and handles. Offsets do not change."""
    if "@" in text or "/" in text or "www." in text:
        return _ADDRESS.sub(lambda address: " " * len(address[0]), text)
    return text


def normalise(text: str) -> str:
    """Plain lower-case text, singly spaced, without links or handles."""
    return " ".join(without_addresses(plain(text)).lower().split())


def words(text: str) -> list[str]:
    """The normalised words and hashtags (with their #), in order."""
    return _WORD.findall(normalise(_REPOST.sub("", text)))


def fingerprint(text: str) -> str:
    """Sixteen hex characters that reposts and copies of one message share.

    Posts of a tweet's length are compared by their opening, since copies get cut off or have their
    endings varied. So this serves to count messages, never to reuse a verdict.
    """
    body = _REPOST.sub("", text)
    normal = normalise(body)
    letters = "".join(filter(str.isalnum, normal))
    if len(letters) <= _LONGEST_CUT:
        letters = letters[:_OPENING]
    # Without letters, a post is told apart by its emoji, and failing those by its link.
    message = letters or normal or body.strip()
    return hashlib.blake2b(message.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()

"""Times as platforms and spreadsheets write them."""

import functools
import re
from datetime import UTC, date, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Outside these, a number or a date is a placeholder or a mistake.
EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)
LATEST = datetime(2100, 1, 1, tzinfo=UTC)

_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./+-])(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?![\d:])")
_TWITTER = re.compile(r"\w{3} (\w{3}) (\d\d) ([\d:]{8}) ([+-]\d{4}) (\d{4})")
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
# JavaScript's "GMT+0100 (CET)", which dateutil would read with the sign reversed.
_ZONE_NOISE = re.compile(r"(?:GMT|UTC)(?=[+-])|\([^()]*\)$")
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "AEST": 10, "AEDT": 11}
_ZONE_HOURS |= {
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}


class AmbiguousDate(Exception):
    """A date such as 03/04/2024, met before the order of day and month is known."""


def read_time(value: object, day_first: bool | None = None) -> datetime | None:
    """The time in UTC, or None if there is none to be read. A time without a zone is UTC."""
    try:
        if isinstance(value, str):
            time = _from_text(value.strip(), day_first)
        elif isinstance(value, datetime):
            time = value
        elif isinstance(value, date):
            time = datetime(value.year, value.month, value.day, tzinfo=UTC)
        elif isinstance(value, int | float):
            time = _from_number(value)
        else:
            return None
        if time is None:
            return None
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except ValueError, ArithmeticError, LookupError:
        return None
    return time if EARLIEST <= time < LATEST else None


def platform_time(value: object) -> datetime | None:
    """A time from a platform's API, where no date is ambiguous."""
    return read_time(value, day_first=False)


def revision_at(time: datetime | None) -> int:
    """The revision of an edit that is known only by its time."""
    return int(time.timestamp() * 1000) if time else 1


def shows_day_first(value: object) -> bool | None:
    """What one date proves about its column: 25/03/2024 that the day comes first."""
    found = _DAY_AND_MONTH.search(value) if isinstance(value, str) else None
    if not found:
        return None
    low, high = sorted([int(found[1]), int(found[3])])
    return int(found[1]) == high if 1 <= low <= 12 < high <= 31 else None


def _from_number(number: float) -> datetime | None:
    if number < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
    digits = str(int(number))
    if len(digits) in (8, 14):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
    # Seconds, or thousandths of them as many times over as it takes.
    for per_second in (1, 10**3, 10**6, 10**9):
        if number < LATEST.timestamp() * per_second:
            return EPOCH + timedelta(microseconds=number * 10**6 // per_second)
    return None


def _from_text(text: str, day_first: bool | None) -> datetime | None:
    if not 0 < len(text) < 100:
        return None
    if _NUMBER.fullmatch(text):
        return _from_number(int(text) if text.isdigit() else float(text.replace(",", ".")))
    if tweeted := _TWITTER.fullmatch(text):
        month, day, clock, zone, year = tweeted.groups()
        text = f"{year}-{_MONTHS.index(month.title()) // 3 + 1:02}-{day}T{clock}{zone}"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _from_words(text, day_first)


@functools.lru_cache(maxsize=4096)
def _from_words(text: str, day_first: bool | None) -> datetime | None:
    from dateutil import parser

    numeric = _DAY_AND_MONTH.search(text)
    if numeric and day_first is None:
        first, second = int(numeric[1]), int(numeric[3])
        if first != second and 1 <= first <= 12 and 1 <= second <= 12:
            raise AmbiguousDate
    # dateutil takes missing parts from the default, so a partial date differs between the two.
    one, other = (
        parser.parse(
            _ZONE_NOISE.sub("", text),
            default=default,
            dayfirst=bool(numeric and day_first),
            tzinfos=lambda name, offset: (
                _ZONE_HOURS[name] * 3600 if name and not offset else offset
            ),
        )
        for default in (EARLIEST, EARLIEST.replace(year=1984, month=3, day=2))
    )
    return one if one == other else None

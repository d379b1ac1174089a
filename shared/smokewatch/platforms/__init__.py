"""One parser a platform, shared by live sources and archives.

Each module's `parse` takes one decoded payload and returns a list of posts, deletions, skips and
rejects. It never raises on a bad payload. `tally` adds that list to a batch.
"""

from smokewatch.platforms.base import Parsed, Skip
from smokewatch.platforms.counting import tally
from smokewatch.platforms.payloads import decode_json

__all__ = ["Parsed", "Skip", "decode_json", "tally"]

"""Keyed pseudonyms for authors, and the key's file."""

import hmac
import os
import secrets
from datetime import date
from pathlib import Path

from smokewatch.errors import UserError
from smokewatch.records import Platform


class Pseudonyms:
    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def of(self, platform: Platform, author: str) -> str:
        """The same name on two platforms is two people; `@Ann` and `ann` on one are one."""
        return self.sign(f"{platform}:{author.strip().removeprefix('@').casefold()}")

    def tag(self, author: str, day: date) -> str:
        """Enough to notice one account flooding a day, but too short to name it or follow it."""
        return self.sign(f"tag:{day}:{author}")[:4]

    def sign(self, message: str) -> str:
        return hmac.digest(self._key, message.encode(), "sha256")[:16].hex()

    @property
    def check(self) -> str:
        """What a store keeps to recognise its key. The key cannot be recovered from it."""
        return self.sign("key check")


def generate_key(path: Path) -> str:
    key = secrets.token_urlsafe(32)
    with open(path, "w", encoding="ascii", opener=_open_private) as file:
        file.write(key)
        file.flush()
        os.fsync(file.fileno())
    return key


def read_key(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig").strip()
    except OSError as error:
        raise UserError(
            f"Cannot read this store's secret key from {path}: {error.strerror}. "
            "Restore the file, or set SMOKEWATCH_SECRET_KEY to the key."
        ) from error


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)

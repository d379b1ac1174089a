"""Bytes to a JSON value, with a reason for a person when they are not one."""

import json
from typing import Any

import msgspec

from smokewatch.platforms.base import reject

MAX_RECORD_BYTES = 32 * 2**20  # a full twarc2 page of 500 posts is about a tenth of this
TOO_LARGE = f"the record is larger than {MAX_RECORD_BYTES // 2**20} MB"
TOO_DEEP = "the record is nested too deeply"
NOT_UTF8 = "the record is not valid UTF-8; name the file's encoding with --encoding"


def decode_json(data: bytes | str) -> Any:
    """The decoded value, or a `Reject`."""
    if len(data) > MAX_RECORD_BYTES:
        return reject(TOO_LARGE)
    try:
        try:
            return msgspec.json.decode(data)
        except msgspec.DecodeError, UnicodeError:
            # Real archives hold what the standard forbids: NaN, half an emoji, a raw tab.
            text = data if isinstance(data, str) else data.decode("utf-8-sig")
            return json.loads(text.rstrip().removesuffix(","), strict=False)
    except RecursionError:
        return reject(TOO_DEEP)
    except UnicodeError:
        return reject(NOT_UTF8)
    except json.JSONDecodeError as error:
        return reject(f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})")
    except ValueError:
        return reject("not valid JSON (a number is too long)")

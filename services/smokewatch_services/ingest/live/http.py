"""HTTP requests whose every failure is a Fault."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import requests
from urllib3.exceptions import HTTPError, ProtocolError, ReadTimeoutError

from smokewatch.platforms import decode_json
from smokewatch.platforms.payloads import MAX_RECORD_BYTES
from smokewatch.work import Context
from smokewatch_services.ingest.live import faults
from smokewatch_services.ingest.live.faults import Fault

TIMEOUT = 15.0


class Client:
    def __init__(self, context: Context, section: str, secret: str, headers: Mapping[str, str]):
        """`headers` carry the setting `secret` of `[sources.<section>]`."""
        self._context = context
        self._headers = {"User-Agent": "smokewatch", **headers}
        self._credential = f"sources.{section}.{secret}"
        self.wrong_address = f"Check sources.{section}.url."

    @contextmanager
    def get(self, url: str, timeout: float = TIMEOUT) -> Iterator[requests.Response]:
        try:
            # A redirect would carry the credential to an address that nobody configured.
            with requests.get(
                url, headers=self._headers, timeout=timeout, stream=True, allow_redirects=False
            ) as response:
                if (status := response.status_code) in (301, 308):
                    reason = f"The server has moved (HTTP {status}). {self.wrong_address}"
                    raise Fault("refused", reason)
                if status != 200:
                    now = self._context.now()
                    raise faults.answered(status, response.headers, now, self._credential)
                yield response
        except ReadTimeoutError:
            raise faults.silent(timeout) from None
        except ProtocolError:
            raise faults.closed() from None
        except (OSError, HTTPError) as error:
            raise faults.unreachable(error) from None

    def get_json[T](self, url: str, shape: type[T]) -> T:
        with self.get(url) as response:
            value = decode_json(response.content)
        if not isinstance(value, shape):
            raise Fault("server", f"The answer is not from the API. {self.wrong_address}")
        return value


def lines(response: requests.Response) -> Iterator[bytes]:
    """Each whole line as soon as it arrives. `iter_lines` can wait for a buffer to fill."""
    rest = b""
    while chunk := response.raw.read1(65_536, decode_content=True):
        *whole, rest = (rest + chunk).split(b"\n")
        yield from (line.removesuffix(b"\r") for line in whole)
        if len(rest) > MAX_RECORD_BYTES:
            raise Fault("server", "The server sent a line with no end.")

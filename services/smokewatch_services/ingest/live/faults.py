"""Why a connection ended, and how long to wait before the next."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Literal

Kind = Literal["network", "server", "limited", "refused", "paused"]

# X's published schedule, which is gentle enough for the other services too.
NETWORK_STEP, NETWORK_LONGEST = 0.25, 16.0
DOUBLING: dict[Kind, tuple[float, float]] = {
    "server": (5, 320),
    "limited": (60, 960),
    "refused": (60, 960),
}
LONGEST_ASKED = 3600.0


class Fault(Exception):
    """The reason goes into logs and alerts, so it never quotes a server or an exception."""

    def __init__(self, kind: Kind, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.kind, self.reason, self.wait = kind, reason, wait

    @property
    def lasting(self) -> bool:
        """Whether it is sure to outlast a reconnect, so that somebody should be told now."""
        return self.kind in ("refused", "paused")


def closed() -> Fault:
    return Fault("network", "The server closed the connection.")


def silent(seconds: float) -> Fault:
    return Fault("network", f"The connection was open but silent for {seconds:g} s.")


def unreachable(error: BaseException) -> Fault:
    return Fault("network", f"The server cannot be reached ({type(error).__name__}).")


def answered(
    status: int, headers: Mapping[str, str], now: datetime, credential: str | None = None
) -> Fault:
    """The fault that an HTTP status stands for. `credential` names the setting that was sent."""
    if credential and status in (401, 403):
        return Fault("refused", f"The server refused {credential} (HTTP {status}).")
    wait = 0.0
    with suppress(KeyError, ValueError):
        wait = int(headers["retry-after"])
    if status not in (420, 429):
        return Fault("server", f"The server answered HTTP {status}.", min(wait, LONGEST_ASKED))
    with suppress(KeyError, ValueError):
        # X sends the reset time with every answer, also when another limit was met.
        if headers["x-rate-limit-remaining"] == "0":
            wait = int(headers["x-rate-limit-reset"]) - now.timestamp()
    reason = f"The server refused: too many requests or connections (HTTP {status})."
    return Fault("limited", reason, min(wait, LONGEST_ASKED))


class Backoff:
    def __init__(self) -> None:
        self._failures: Counter[Kind] = Counter()

    def after(self, fault: Fault) -> float:
        """The seconds to wait. The first retry after a network fault comes at once."""
        earlier = self._failures[fault.kind]
        self._failures[fault.kind] += 1
        if fault.kind == "network":
            return min(earlier * NETWORK_STEP, NETWORK_LONGEST)
        first, longest = DOUBLING.get(fault.kind, (0, 0))
        return max(min(first * (1 << min(earlier, 16)), longest), fault.wait)

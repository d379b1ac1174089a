"""What the rows share: their sizes, their clocks, and the form of their results."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    data: Path
    scale: float = 1.0

    def size(self, usual: int) -> int:
        return max(1, round(usual * self.scale))


@dataclass(frozen=True)
class Line:
    """One line of the printed table."""

    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    goal: str = ""


def versus(work: str, ours: float, peer: str, theirs: float, goal: float | None = None) -> Line:
    """A line that compares two rates."""
    ratio = ours / theirs
    verdict = f"{goal:.2g}x: {met(ratio >= goal)}" if goal else ""
    return Line(work, f"{ours:,.0f}", f"{peer}: {theirs:,.0f}", f"{ratio:.2f}x", verdict)


def met(condition: bool) -> str:
    return "met" if condition else "MISSED"


def require(condition: bool, fault: str) -> None:
    """A figure for unequal or unfinished work is worse than none."""
    if not condition:
        raise SystemExit(f"The measurement is void: {fault}.")


def cpu_seconds(work: Callable[[], object]) -> float:
    """Of this process, and of the children that the work waits for."""

    def clock() -> float:
        times = os.times()
        return time.process_time() + times.children_user + times.children_system

    before = clock()
    work()
    return clock() - before


def _stat(pid: int | str) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text("utf-8").rpartition(")")[2].split()


def cpu_of(pid: int) -> float:
    """The CPU-seconds of a running process and all its descendants, living or not."""
    children = Path(f"/proc/{pid}/task/{pid}/children")
    try:
        own = sum(map(int, _stat(pid)[11:15])) / os.sysconf("SC_CLK_TCK")
        return own + sum(cpu_of(int(child)) for child in children.read_text("ascii").split())
    except FileNotFoundError, ProcessLookupError:  # it has just ended
        return 0.0


def megabytes_of(pid: int, field: str = "VmRSS") -> float:
    """Resident memory now or, with VmHWM, at its highest."""
    status = Path(f"/proc/{pid}/status").read_text("utf-8")
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def others_cpu() -> float:
    """The CPU-seconds that the machine has spent on anything but this process and its own."""
    ticks = Path("/proc/stat").read_text("ascii").split()[1:9]
    user, nice, system, _, _, _, _, stolen = map(int, ticks)
    return (user + nice + system + stolen) / os.sysconf("SC_CLK_TCK") - cpu_of(os.getpid())

"""Scanning chunks on several cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from smokewatch.archives.chunk import Chunk
from smokewatch.archives.scan import Scanner
from smokewatch.errors import UserError
from smokewatch.records import Batch

_CHUNKS_AHEAD = 4  # for each process
_scanner: Scanner


def scan_in_processes(scanner: Scanner, chunks: Iterable[Chunk], workers: int) -> Iterator[Batch]:
    """Each chunk's batch, in order."""
    # Forking would copy the threads' locks and the model, and Windows cannot.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start, (scanner,))
    ahead: deque[Future[Batch]] = deque()
    try:
        for chunk in chunks:
            ahead.append(pool.submit(_scan, chunk))
            if len(ahead) > workers * _CHUNKS_AHEAD:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    except BrokenProcessPool:
        raise UserError(
            "A scanning process was killed, perhaps for lack of memory. Run again to resume."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(scanner: Scanner) -> None:
    global _scanner
    _scanner = scanner
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    """A parent that is killed outright cannot stop its processes, so they watch it."""
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _scan(chunk: Chunk) -> Batch:
    return _scanner(chunk)

"""Runs the int8 network in a model folder."""

import hashlib
import math
import os
import threading
from collections import OrderedDict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from tokenizers import Tokenizer

from smokewatch.errors import UserError, describe
from smokewatch.models.calibration import Calibration, Vector
from smokewatch.models.outputs import OUTPUTS, WINDOW

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
import onnxruntime

BUNDLED = Path(__file__).parent / "bundled"
NETWORK, TOKENIZER, CALIBRATION = FILES = "model.onnx", "tokenizer.json", "calibration.json"
OVERLAP = 40  # tokens: a sentence that one window cuts is whole in the next
CACHED = 8192  # windows, about 2 kB each


class Encoded(NamedTuple):
    """One row for each window."""

    embeddings: Vector
    logits: Vector


def windows(tokens: list[int]) -> list[list[int]]:
    """Full, evenly spaced windows that overlap and reach the last token."""
    spare = len(tokens) - WINDOW
    if spare <= 0:
        return [tokens]
    steps = math.ceil(spare / (WINDOW - OVERLAP))
    starts = (spare * step // steps for step in range(steps + 1))
    return [tokens[start : start + WINDOW] for start in starts]


def _read_files(folder: Path) -> dict[str, bytes]:
    try:
        return {name: (folder / name).read_bytes() for name in FILES}
    except OSError as error:
        raise UserError(
            f"Cannot read the model file {error.filename}: {error.strerror}. "
            f"A model folder holds {', '.join(FILES)}."
        ) from error


def _version(files: dict[str, bytes]) -> str:
    # The text files are written on one line, so Git's line ends on Windows change nothing.
    digest = hashlib.sha256()
    for content in files.values():
        digest.update(content)
    return digest.hexdigest()[:12]


def version_of(folder: Path | None) -> str:
    """The version of a model folder, or of the bundled one, without loading the network."""
    return _version(_read_files(folder or BUNDLED))


def _open_session(network: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # posts run side by side instead, which scales better
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # a plan for every length would only hold memory
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])


class Encoder:
    """Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        files = _read_files(folder)
        try:
            self.calibration = Calibration.model_validate_json(files[CALIBRATION])
        except ValidationError as error:
            raise UserError(f"{folder / CALIBRATION} is not valid: {describe(error)}") from error
        self._for_post = self.calibration.enough(OUTPUTS.keys() - {"relation"})
        self._for_pair = self.calibration.enough({"relation"})
        try:
            self._tokenizer = Tokenizer.from_str(files[TOKENIZER].decode("utf-8")).compile()
            self._session = _open_session(files[NETWORK])
            self._ends = self._tokenizer.encode("").ids
            self._run(np.array([self._ends], np.int64), self._for_post)
        except Exception as error:  # neither library has a narrower base for its errors
            raise UserError(f"{folder} holds a damaged or foreign model: {error}") from error
        self.version = _version(files)
        self._cache: OrderedDict[bytes, Encoded] = OrderedDict()
        self._lock = threading.Lock()

    def encode(self, cleaned: str, *, pair: bool = False) -> Encoded:
        """Only the relation's logits hold for a marked `pair`, and only the others for a post."""
        enough = self._for_pair if pair else self._for_post
        tokens = self._tokenizer.encode(cleaned, add_special_tokens=False, truncation=None).ids
        parts = [self._encode_window(window, enough) for window in windows(tokens)]
        return Encoded(*map(np.concatenate, zip(*parts, strict=True)))

    def _encode_window(self, window: list[int], enough: Vector) -> Encoded:
        # One window a call: int8 scales are set by the input, so a batch would couple its posts.
        tokens = np.array([[self._ends[0], *window, self._ends[1]]], np.int64)
        # A hash, so that no text is kept.
        key = hashlib.blake2b(tokens.tobytes() + enough.tobytes(), digest_size=16).digest()
        with self._lock:
            if key in self._cache:
                self._cache.move_to_end(key)
                return self._cache[key]
        encoded = self._run(tokens, enough)
        with self._lock:
            self._cache[key] = encoded
            if len(self._cache) > CACHED:
                self._cache.popitem(last=False)
        return encoded

    def _run(self, tokens: NDArray[np.int64], enough: Vector) -> Encoded:
        # Copies, since a result would otherwise pin a block of the runtime's own memory.
        return Encoded(*map(np.copy, self._session.run(None, {"tokens": tokens, "enough": enough})))

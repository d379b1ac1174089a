"""The peers. Each is a script that imports nothing of smokewatch and has its own environment."""

import json
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

from smokewatch.models.encoder import BUNDLED, CALIBRATION, NETWORK, TOKENIZER, version_of
from smokewatch.models.outputs import COLUMNS, OUTPUTS

HERE = Path(__file__).parent
CACHE = HERE.parents[1] / ".cache" / "peers"


def _run(*command: object) -> None:
    subprocess.run([str(part) for part in command], stdout=sys.stderr, check=True)


def python_of(name: str) -> Path:
    """The interpreter of an environment, built from NAME.txt and any NAME.conda.txt."""
    folder, pip, conda = CACHE / name, HERE / f"{name}.txt", HERE / f"{name}.conda.txt"
    python, stamp = folder / "bin" / "python", folder / "requirements.sha256"
    wanted = sha256(b"".join(path.read_bytes() for path in (pip, conda) if path.exists()))
    if not stamp.exists() or stamp.read_text("ascii") != wanted.hexdigest():
        print(f"Building the environment {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        if conda.exists():
            mamba = shutil.which("micromamba") or sys.exit("This peer needs micromamba.")
            _run(mamba, "create", "-q", "-y", "-p", folder, "-c", "conda-forge", "-f", conda)
        else:
            _run(sys.executable, "-m", "venv", folder)
        _run(python, "-m", "pip", "install", "--quiet", "-r", pip)
        stamp.write_text(wanted.hexdigest(), "ascii")
    return python


def fp32_model() -> Path:
    """A folder with the bundled model's own weights as floats, and what its outputs mean."""
    folder = CACHE / f"fp32-{version_of(None)}"
    if not (outputs := folder / "outputs.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        _run(python_of("quix"), HERE / "dequantise.py", BUNDLED / NETWORK, folder / NETWORK)
        for name in (TOKENIZER, CALIBRATION):
            (BUNDLED / name).copy_into(folder)
        layout = {name: [COLUMNS[name].start, labels] for name, labels in OUTPUTS.items()}
        outputs.write_text(json.dumps(layout), "utf-8")
    return folder


def bert_base() -> Path:
    folder = CACHE / "bert-base"
    if not (folder / "int8.onnx").exists():
        _run(python_of("torch"), HERE / "bert_export.py", folder)
    return folder

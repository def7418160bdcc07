"""Runs `peer_script.py` under mediapipe 0.10.21, in an environment of its own.

That environment is `.venv-peer`, made on first use, or the one whose interpreter STREAMASYM_PEER_PYTHON names.
"""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

from streamasym.face.models import MEDIAPIPE_WHEEL

TOOLS = Path(__file__).parent
# MediaPipe's point for each `Point`.
PEER_POINTS = [
    *(33, 263, 133, 362, 468, 473, 471, 474, 469, 476, 159, 386, 145, 374, 105, 334, 129, 358, 61, 291, 164, 152),
    *(105, 334, 39, 269, 81, 311, 178, 402, 181, 405, 0, 13, 14, 17, 164),
]


def peer_python() -> str:
    if named := os.environ.get("STREAMASYM_PEER_PYTHON"):
        return named
    folder = TOOLS.parents[1] / ".venv-peer"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "ready").exists():
        if sys.version_info >= (3, 13):
            sys.exit(f"{MEDIAPIPE_WHEEL} needs Python 3.12 or older; set STREAMASYM_PEER_PYTHON")
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", MEDIAPIPE_WHEEL], check=True)
        (folder / "ready").touch()
    return str(python)


def run_peer(task: str, *arguments: str | Path) -> Any:
    """What a task of `peer_script.py` returns. The peer may use every core."""
    free = {name: value for name, value in os.environ.items() if not name.endswith(("_NUM_THREADS", "_THREADS_NUM"))}
    command = [peer_python(), "-I", TOOLS / "peer_script.py", task, *arguments]
    return json.loads(subprocess.run(command, check=True, capture_output=True, env=free).stdout)

"""Install the committed package as a user would, outside the checkout, and run its demo.

    python -m tools.check_install python3.11 python3.14 [--photo FACE.jpg]

Each interpreter gets two clean environments: one for the wheel, one for the repository's git URL.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]


def call(folder: Path, *command: str | Path) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, errors="replace", text=True)
    if done.returncode or "Traceback" in done.stderr:
        sys.exit(f"{' '.join(map(str, command))} ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def build_wheel(folder: Path, url: str, commit: str) -> Path:
    """The wheel must hold each committed file of the package, data files included, and nothing else."""
    call(folder, sys.executable, "-m", "pip", "wheel", "--no-deps", url)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    committed = set(call(REPOSITORY, "git", "ls-tree", "-r", "--name-only", commit, "streamasym").splitlines())
    if held != committed:
        sys.exit(f"The wheel lacks {sorted(committed - held)} and should not hold {sorted(held - committed)}")
    data = sum(not name.endswith(".py") for name in held)
    print(f"ok {wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB, {len(held)} files, {data} of them data", flush=True)
    return wheel


def check(python: str, source: str, commands: list[list[str]]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scripts = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
        print(f"{call(folder, python, '--version').strip()}, {source}", flush=True)
        call(folder, python, "-m", "venv", "env")
        call(folder, scripts / "python", "-m", "pip", "install", "--no-compile", "--prefer-binary", source)
        for command in commands:
            start = time.monotonic()
            call(folder, scripts / "streamasym", *command)
            print(f"ok streamasym {' '.join(command)} ({time.monotonic() - start:.0f} s)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pythons", nargs="+", metavar="PYTHON", help="an interpreter, by name or absolute path")
    parser.add_argument("--photo", type=Path, help="a face; the first install then also runs doctor, scan and verify")
    arguments = parser.parse_args()
    commit = call(REPOSITORY, "git", "rev-parse", "HEAD").strip()
    url = f"git+{REPOSITORY.as_uri()}@{commit}"
    further = []
    if arguments.photo:
        photo = str(arguments.photo.resolve())
        person = ["Someone", photo, "--gallery", "people.db"]
        further = [["doctor"], ["demo", "--scan", "--out", "scan"], ["enroll", *person], ["verify", *person]]
    with tempfile.TemporaryDirectory() as name:
        wheel = build_wheel(Path(name), url, commit)
        for python in arguments.pythons:
            for source in (str(wheel), url):
                check(python, source, [["demo", "--headless"], *further])
                further = []


if __name__ == "__main__":
    main()

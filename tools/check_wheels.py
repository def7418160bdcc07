"""Ask pip's resolver on which systems every dependency has a wheel, and compare that with `check_system`.

    python -m tools.check_wheels [--extra dev]

It tries each Python on the oldest release that is said to work, the release before it, and systems that are refused.
pip downloads the wheels, about 0.5 GB a system, and installs nothing.
"""

import argparse
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement

from tools.check_system import OLDEST, PYTHONS, System, dotted, refusal

PYPROJECT = Path(__file__).resolve().parents[1] / "pyproject.toml"
# These are published as source only, but hold nothing to compile.
PURE_SOURCE = {"face-recognition-models", "pyeer"}
SYS_PLATFORMS = {"macOS": "darwin", "Windows": "win32"}


def systems() -> Iterator[System]:
    for (name, machine), releases in OLDEST.items():
        for python, release in zip(PYTHONS, releases, strict=True):
            yield System(name, machine, release, python)
            if release:
                before = (release[0] - 1, 0) if name == "macOS" else (release[0], release[1] - 1)
                yield System(name, machine, before, python)
    yield System("Linux", "x86_64", (2, 41), (3, PYTHONS[-1][1] + 1))
    for python in (PYTHONS[0], PYTHONS[-1]):
        yield System("macOS", "x86_64", (15, 0), python)
        yield System("Windows", "arm64", (), python)
        yield System("Linux", "armv7l", (2, 41), python)
        yield System("Linux without glibc", "x86_64", (), python)


def platform_tags(system: System) -> list[str]:
    if system.name == "Windows":
        return [f"win_{system.machine}"]
    if system.name == "macOS":
        return [f"macosx_{system.release[0]}_0_{system.machine}"]
    if system.name == "Linux":
        # pip adds the older tags by itself only for macOS.
        older = [f"manylinux_2_{minor}_{system.machine}" for minor in range(system.release[1], 16, -1)]
        return [*older, f"manylinux2014_{system.machine}"]
    return [f"musllinux_1_{minor}_{system.machine}" for minor in (2, 1)]


def requirements(system: System, extras: list[str]) -> Iterator[str]:
    """pip judges markers by the machine that it runs on, whatever `--platform` says, so ours are judged here."""
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    lines = project["dependencies"] + [line for extra in extras for line in project["optional-dependencies"][extra]]
    environment = {
        "sys_platform": SYS_PLATFORMS.get(system.name, "linux"),
        "platform_machine": system.machine,
        "python_version": dotted(system.python),
    }
    for requirement in map(Requirement, lines):
        if requirement.name not in PURE_SOURCE and (not requirement.marker or requirement.marker.evaluate(environment)):
            requirement.marker = None
            yield str(requirement)


def resolver_error(system: System, extras: list[str]) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "install", "--dry-run", "--quiet", "--target", folder]
        command += ["--only-binary", ":all:", "--python-version", dotted(system.python)]
        command += [f"--platform={tag}" for tag in platform_tags(system)]
        done = subprocess.run([*command, *requirements(system, extras)], capture_output=True, text=True)
    return done.stderr.strip().rpartition("ERROR: ")[2] if done.returncode else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--extra", action="append", default=[], help="an extra to resolve as well")
    extras = parser.parse_args().extra
    wrong = 0
    for system in systems():
        error = resolver_error(system, extras)
        agrees = (error is None) == (refusal(system) is None)
        wrong += not agrees
        label = f"{platform_tags(system)[0]}, Python {dotted(system.python)}"
        print(f"{'ok' if agrees else '!!'} {label}: {'installs' if error is None else error}", flush=True)
    if wrong:
        sys.exit(f"tools/check_system.py is wrong about {wrong} of these systems")


if __name__ == "__main__":
    main()

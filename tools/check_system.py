"""Say in one line why streamasym cannot be installed with this Python, or say nothing if it can.

    python3 tools/check_system.py

It runs before anything is installed, and on old Pythons too. `tools.check_wheels` checks its table against pip.
"""

import platform
import sys
import sysconfig
from collections import namedtuple

# `release` is that of glibc or macOS, and empty on Windows.
System = namedtuple("System", "name machine release python")

PYTHONS = ((3, 11), (3, 12), (3, 13), (3, 14))
# The oldest release for which every dependency has a wheel, for each of PYTHONS.
OLDEST = {
    ("Linux", "x86_64"): ((2, 31), (2, 31), (2, 35), (2, 35)),
    ("Linux", "aarch64"): ((2, 35),) * 4,
    ("macOS", "arm64"): ((14, 0),) * 4,
    ("Windows", "amd64"): ((),) * 4,
}


def dotted(version):
    return ".".join(map(str, version))


def refusal(system):
    """What streamasym needs and this system lacks, or None."""
    if (system.name, system.machine) not in OLDEST:
        return (
            "Linux with glibc on x86-64 or 64-bit Arm, macOS on Apple silicon, or Windows on x86-64, "
            f"but this Python is for {system.name} on {system.machine}"
        )
    if system.python not in PYTHONS:
        return f"Python {dotted(PYTHONS[0])} to {dotted(PYTHONS[-1])}, but this is {dotted(system.python)}"
    oldest = OLDEST[system.name, system.machine][PYTHONS.index(system.python)]
    if system.release < oldest:
        what = "glibc" if system.name == "Linux" else system.name
        return (
            f"{what} {dotted(oldest)} or later with Python {dotted(system.python)}, "
            f"but this system has {dotted(system.release)}"
        )
    return None


def this_system():
    name, machine, release = platform.system(), platform.machine(), ""
    if name == "Linux":
        library, release = platform.libc_ver()
        name = name if library == "glibc" else "Linux without glibc"
    elif name == "Darwin":
        name, release = "macOS", platform.mac_ver()[0] + ".0"
    elif name == "Windows":
        # The processor may be another: Windows on Arm runs an x86-64 Python.
        machine = sysconfig.get_platform().rpartition("-")[2]
    if sys.maxsize < 2**32:
        machine = "32 bits"
    numbers = tuple(int(part) for part in release.split(".")[:2] if part.isdigit())
    return System(name, machine, numbers, sys.version_info[:2])


def main():
    needs = refusal(this_system())
    if not needs and (sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED")):
        needs = "the standard build of CPython, not a free-threaded one or another implementation"
    if needs:
        sys.exit(f"streamasym needs {needs}. See docs/guides/install.md.")


if __name__ == "__main__":
    main()

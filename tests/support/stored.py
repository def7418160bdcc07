"""Results as a release stored them, and folders as a kill would leave them."""

import contextlib
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from streamasym.outputs import folder as writers

RELEASED = ("photo", "track", "exam", "stills", "scan", "change", "comparison", "scans")


def released_documents(folder):
    """NAME.json for each of `RELEASED`, as 0.3.0 wrote them from its synthetic demos.

    To keep them small, the pictures were made mosaics and the large arrays rounded. The JSON is untouched.
    """
    folder.mkdir(exist_ok=True)
    with tarfile.open(Path(__file__).parents[1] / "outputs/format-1.tar.xz") as archive:
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


def files_in(folder):
    """With their contents."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextlib.contextmanager
def kills(folder, scratch):
    """Gives a list that fills with copies of the folder, one from before each change that is made on the disk."""
    copies, is_copying = [], False

    def watched(function):
        def call(*arguments, **options):
            nonlocal is_copying
            if not is_copying and folder.exists():
                is_copying = True
                copies.append(shutil.copytree(folder, scratch / f"kill-{len(copies)}"))
                is_copying = False
            return function(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(os, name, watched(getattr(os, name)))
        patch.setattr(writers, "writing", watched(writers.writing))
        yield copies

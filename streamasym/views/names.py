"""Names that stay apart when they are shortened."""

from collections.abc import Sequence
from pathlib import PurePath


def file_names(paths: Sequence[str | PurePath]) -> list[str]:
    """Each file's name, with as many of its folders as it takes to tell all the files apart."""
    parts = [PurePath(path).parts for path in paths]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return [str(PurePath(*each[-depth:])) for each in parts]

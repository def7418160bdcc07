"""What every reader of a user's file checks and says."""

from pathlib import Path

from streamasym.errors import InputError


def printable(name: str | Path) -> str:
    """The name on one line, with control characters and undecodable bytes escaped."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(name))


def require_content(path: Path) -> None:
    """Raise InputError unless the path is an ordinary, readable file that is not empty."""
    try:
        if not path.is_file():
            cause = "not an ordinary file" if path.exists() else "no such file"
            raise InputError(f"{printable(path)}: {cause}")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{printable(path)}: the file is empty")
    except OSError as error:
        raise InputError(f"{printable(path)}: {error.strerror}") from error

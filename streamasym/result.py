"""The one type in which every job says what became of an input."""

from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from streamasym.errors import Status, StreamasymError

Value = TypeVar("Value")


@dataclass(frozen=True, slots=True)
class Result(Generic[Value]):
    """`value` is what was found, if anything, and `error` says why the `status` is not ok.

    `files` are what the job saved for this input, as paths within its output folder.
    `notes` say how the input was read, where the value does not.
    """

    source: str
    status: Status
    value: Value | None = None
    error: str | None = None
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def failed(cls, source: str, error: StreamasymError) -> Self:
        return cls(source, error.status, error=str(error))

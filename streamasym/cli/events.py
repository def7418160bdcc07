"""The options that send a run's events out, and `streamasym keys`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamasym.cli.console import say
from streamasym.errors import InputError

if TYPE_CHECKING:
    from streamasym.publishing.stream import EventStream

JsonEvents = Annotated[bool, typer.Option("--json", help="Print each event as a line of JSON.")]
Publish = Annotated[
    str | None,
    typer.Option("--publish", metavar="ADDRESS", help="Send the events over ZeroMQ, at ipc://PATH or tcp://HOST:PORT."),
]
PublishKeys = Annotated[
    Path | None,
    typer.Option("--publish-keys", metavar="DIR", help="Encrypt them, for the listeners of 'streamasym keys' alone."),
]


def open_events(
    json: bool, address: str | None, keys: Path | None, *, unattended: bool = False
) -> AbstractContextManager["EventStream | None"]:
    """The stream that the options ask for, if any."""
    if keys and address is None:
        raise InputError("--publish-keys needs --publish ADDRESS")
    if not json and address is None:
        return nullcontext()

    from streamasym.publishing.printer import Printer
    from streamasym.publishing.stream import open_stream

    return open_stream(Printer(unattended=unattended) if json else None, address, keys)


def keys(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The run's keys. It is made if it is new.")],
    listeners: Annotated[list[str], typer.Argument(metavar="LISTENER...", help="A name for each new listener.")],
) -> None:
    """Make the keys with which other machines may follow --publish."""
    from streamasym.publishing.keys import admit_listener

    for name in listeners:
        say(f"{name} is admitted; move {admit_listener(folder, name)} to that listener, and keep it secret")
    say(f"start the run with --publish-keys {folder}")

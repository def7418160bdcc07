"""Where the processes of one run find each other, out of reach of other users."""

import contextlib
import os
import shutil
import socket
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import zmq

# Socket paths end at 103 bytes on macOS and 107 on Linux.
LONGEST_FOLDER_BYTES = 64


@dataclass(frozen=True)
class Addresses:
    """An endpoint per reading process: in a private `folder`, or else on loopback behind CURVE.

    Both `keys` are made for the run and known to its processes alone, so no other client can connect.
    """

    endpoints: dict[str, str]
    folder: str | None = None
    keys: tuple[bytes, bytes] | None = None

    @classmethod
    def create(cls, readers: Sequence[str]) -> Self:
        if not has_unix_sockets():
            return cls.on_loopback(readers)
        folder = tempfile.mkdtemp(prefix="streamasym-")
        return cls({reader: f"ipc://{folder}/{reader}" for reader in readers}, folder)

    @classmethod
    def on_loopback(cls, readers: Sequence[str]) -> Self:
        with contextlib.ExitStack() as held:
            ports = [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in readers]
        endpoints = {reader: f"tcp://127.0.0.1:{port}" for reader, port in zip(readers, ports, strict=True)}
        return cls(endpoints, keys=zmq.curve_keypair())

    def remove(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)


def has_unix_sockets() -> bool:
    """Whether they can be made in the temporary folder."""
    return os.name != "nt" and zmq.has("ipc") and len(os.fsencode(tempfile.gettempdir())) <= LONGEST_FOLDER_BYTES

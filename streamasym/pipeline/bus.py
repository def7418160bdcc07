"""One process's end of the ZeroMQ bus."""

from typing import Any

import zmq

from streamasym.pipeline import messages, topics
from streamasym.pipeline.addresses import Addresses

LARGEST_MESSAGE_BYTES = 1 << 20


class Bus:
    """Reads the process's own topic and writes the next one."""

    def __init__(self, process: str, addresses: Addresses) -> None:
        self._addresses = addresses
        self._context = zmq.Context()
        self._context.linger = 0
        self._context.reconnect_ivl = 10
        self._inbox = self._context.socket(zmq.PULL)
        self._inbox.maxmsgsize = LARGEST_MESSAGE_BYTES
        if addresses.keys:
            self._inbox.curve_server, self._inbox.curve_secretkey = True, addresses.keys[1]
        self._inbox.bind(addresses.endpoints[process])
        self._timeout_ms = -1
        self._outbox = self._connect(topics.written_by(process).reader)
        self._encode = messages.encoder().encode
        self._decode = messages.decoder(topics.read_by(process).kinds).decode

    def send(self, message: messages.Message) -> None:
        self._outbox.send(self._encode(message))

    def receive(self, timeout_s: float | None = None) -> Any:
        """The next message, or None if none comes in time."""
        timeout_ms = -1 if timeout_s is None else round(timeout_s * 1000)
        if timeout_ms != self._timeout_ms:
            self._inbox.rcvtimeo = self._timeout_ms = timeout_ms
        try:
            return self._decode(self._inbox.recv())
        except zmq.Again:
            return None

    def report(self, failure: messages.Failed) -> None:
        """Tell the supervisor directly, past the stages in between."""
        self._reporter = self._connect("supervisor")
        self._reporter.send(self._encode(failure))

    def close(self) -> None:
        self._context.destroy()

    def _connect(self, reader: str) -> zmq.Socket:
        outbox = self._context.socket(zmq.PUSH)
        if self._addresses.keys:
            outbox.curve_serverkey = self._addresses.keys[0]
            outbox.curve_publickey, outbox.curve_secretkey = zmq.curve_keypair()
        outbox.connect(self._addresses.endpoints[reader])
        return outbox

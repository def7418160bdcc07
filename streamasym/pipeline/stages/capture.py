"""Capture. Takes `FreeSlot`; emits `Ready`, a `Captured` per frame, then `Ended`."""

import time

from streamasym.errors import InputError
from streamasym.media.frame import Frame
from streamasym.media.live import LatestFrame
from streamasym.media.source import Source
from streamasym.media.sources import open_source
from streamasym.pipeline.bus import Bus
from streamasym.pipeline.messages import Captured, Ended, Header, Ready
from streamasym.pipeline.ring import Ring
from streamasym.pipeline.settings import RunSettings


def run(bus: Bus, ring: Ring, settings: RunSettings) -> None:
    with open_source(settings.source, mirrored=settings.mirrored) as source:
        live = source.live or settings.realtime
        bus.send(Ready(source.name, live, source.fps, source.frame_count))
        try:
            (_send_newest if live else _send_all)(bus, ring, source)
        except InputError as error:
            bus.send(Ended(str(error)))
        else:
            bus.send(Ended(None))


def _send_all(bus: Bus, ring: Ring, source: Source) -> None:
    slot = bus.receive().slot
    for frame in source:
        _send(bus, ring, slot, frame, time.perf_counter())
        slot = bus.receive().slot


def _send_newest(bus: Bus, ring: Ring, source: Source) -> None:
    # The first free slot says that every stage is ready; a paced file must not start before it.
    slot = bus.receive().slot
    with LatestFrame(source, paced=not source.live) as latest:
        while True:
            try:
                newest = latest.take(timeout_s=1)
            except EOFError:
                return
            if newest:
                _send(bus, ring, slot, newest.frame, newest.read_at_s)
                slot = bus.receive().slot


def _send(bus: Bus, ring: Ring, slot: int, frame: Frame, read_at_s: float) -> None:
    height, width = frame.pixels.shape[:2]
    header = Header(frame.index, frame.time_s, read_at_s, slot, width, height)
    ring.pixels(header)[:] = frame.pixels
    bus.send(Captured(header))

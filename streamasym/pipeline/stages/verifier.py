"""The verifier. Takes `Estimated`; emits `Verified`."""

import time

from streamasym.pipeline.bus import Bus
from streamasym.pipeline.judging import open_judge
from streamasym.pipeline.messages import Estimated, Ready, Verified
from streamasym.pipeline.ring import Ring
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.stages.relay import relay


def run(bus: Bus, ring: Ring, settings: RunSettings) -> None:
    ready: Ready = bus.receive()
    with open_judge(settings, live=ready.live) as judge:

        def verify(message: Estimated) -> Verified:
            header = message.header
            verdicts = judge(header.frame, header.time_s, ring.pixels(header), message.faces)
            return Verified(header, message.faces, verdicts, 1000 * (time.perf_counter() - header.read_at_s))

        bus.send(ready)
        relay(bus, verify)

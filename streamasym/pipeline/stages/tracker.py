"""The tracker. Takes `Captured`; emits `Tracked`."""

from streamasym.pipeline.bus import Bus
from streamasym.pipeline.following import open_tracker
from streamasym.pipeline.messages import Captured, Tracked
from streamasym.pipeline.ring import Ring
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.stages.relay import relay


def run(bus: Bus, ring: Ring, settings: RunSettings) -> None:
    tracker = open_tracker(settings)

    def track(message: Captured) -> Tracked:
        return Tracked(message.header, tracker.step(ring.pixels(message.header), message.header.time_s))

    relay(bus, track)

"""The tracker. Takes `Captured`; emits `Tracked`."""

from msgspec.structs import replace

from streamasym.face.tracking.tracker import Tracker
from streamasym.pipeline.messages import Captured, Flush, Tracked
from streamasym.pipeline.stages.relay import StageContext, relay
from streamasym.pipeline.steps import open_tracker


def run(context: StageContext) -> None:
    tracker = open_tracker(context.settings)

    def track(message: Captured) -> Tracked:
        if isinstance(tracker, Tracker):
            tracker.both_ways = context.settings.both_ways or message.header.both_ways
        faces = tracker.step(context.ring.pixels(message.header), message.header.time_s)
        return Tracked(replace(message.header, left_faces_out=tracker.left_faces_out), faces)

    def flush(message: Flush) -> None:
        if isinstance(tracker, Tracker):
            tracker.start_afresh(message.next_track)

    relay(context, track, flush)

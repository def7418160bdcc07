"""The verifier. Takes `Estimated`; emits `Verified`."""

import time
from contextlib import closing

from streamasym.pipeline.messages import Estimated, Ready, Verified
from streamasym.pipeline.stages.relay import StageContext, announce, relay
from streamasym.pipeline.steps import OptionalVerifier


def run(context: StageContext) -> None:
    ready: Ready | None = None if context.resumption else context.bus.receive()
    with closing(OptionalVerifier(context.settings, live=ready is None or ready.live)) as verifier:

        def verify(message: Estimated) -> Verified:
            header = message.header
            verdicts, step = verifier.step(header.time_s, context.ring.pixels(header), message.faces)
            return Verified(header, message.faces, verdicts, 1000 * (time.perf_counter() - header.read_at_s), step)

        if ready:
            with context.pulse:
                announce(context, ready)
        relay(context, verify)

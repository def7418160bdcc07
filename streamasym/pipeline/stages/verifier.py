"""The verifier. Takes `Estimated`; emits `Verified`."""

import time

from streamasym.pipeline.judging import open_judge
from streamasym.pipeline.messages import Estimated, Ready, Verified
from streamasym.pipeline.stages.relay import Post, give_way, relay


def run(post: Post) -> None:
    ready: Ready | None = None if post.resumption else post.bus.receive()
    with open_judge(post.settings, live=ready is None or ready.live) as judge:

        def verify(message: Estimated) -> Verified:
            header = message.header
            verdicts, step = judge(header.time_s, post.ring.pixels(header), message.faces)
            return Verified(header, message.faces, verdicts, 1000 * (time.perf_counter() - header.read_at_s), step)

        if ready:
            give_way(ready)
            with post.pulse:
                post.bus.send(ready)
        relay(post, verify)

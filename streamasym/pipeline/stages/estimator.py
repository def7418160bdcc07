"""The asymmetry and pose estimator. Takes `Normalised`; emits `Estimated`."""

from streamasym.face.estimator import Estimator
from streamasym.pipeline.messages import Estimated, Normalised
from streamasym.pipeline.stages.relay import Post, relay


def run(post: Post) -> None:
    estimator = Estimator()
    estimator.warm_up()

    def estimate(message: Normalised) -> Estimated:
        header = message.header
        return Estimated(header, estimator.step(post.ring.pixels(header), message.faces, post.ring.faces(header)))

    relay(post, estimate)

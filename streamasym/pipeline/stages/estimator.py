"""The asymmetry and pose estimator. Takes `Normalised`; emits `Estimated`."""

from streamasym.face.estimator import Estimator
from streamasym.pipeline.messages import Estimated, Normalised
from streamasym.pipeline.stages.relay import StageContext, relay


def run(context: StageContext) -> None:
    estimator = Estimator(context.settings.known_size)
    estimator.warm_up()

    def estimate(message: Normalised) -> Estimated:
        header = message.header
        return Estimated(header, estimator.step(context.ring.pixels(header), message.faces, context.ring.faces(header)))

    relay(context, estimate)

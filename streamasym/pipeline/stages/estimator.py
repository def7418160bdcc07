"""The asymmetry and pose estimator. Takes `Normalised`; emits `Estimated`."""

from streamasym.face.estimator import Estimator, observe_still, practice_face
from streamasym.pipeline.bus import Bus
from streamasym.pipeline.messages import Estimated, Normalised
from streamasym.pipeline.ring import Ring
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.stages.relay import relay


def run(bus: Bus, ring: Ring, settings: RunSettings) -> None:
    estimator = Estimator()
    observe_still(*practice_face())

    def estimate(message: Normalised) -> Estimated:
        header = message.header
        return Estimated(header, estimator.step(ring.pixels(header), message.faces, ring.faces(header)))

    relay(bus, estimate)

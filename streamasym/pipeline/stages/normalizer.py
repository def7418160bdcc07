"""The normalizer. Takes `Tracked`; writes each normalised face into the frame's slot and emits `Normalised`."""

from streamasym.face.estimator import normalise_face, practice_face
from streamasym.pipeline.bus import Bus
from streamasym.pipeline.messages import Normalised, Tracked
from streamasym.pipeline.ring import Ring
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.stages.relay import relay


def run(bus: Bus, ring: Ring, settings: RunSettings) -> None:
    normalise_face(*practice_face())

    def normalise(message: Tracked) -> Normalised:
        for face, out in zip(message.faces, ring.faces(message.header), strict=False):
            normalise_face(ring.pixels(message.header), face.points, out)
        return Normalised(message.header, message.faces)

    relay(bus, normalise)

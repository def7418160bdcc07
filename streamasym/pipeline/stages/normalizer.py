"""The normalizer. Takes `Tracked`; writes each normalised face into the frame's slot and emits `Normalised`."""

from streamasym.face.estimator import practice_face
from streamasym.face.normalizer import locate, normalise_face, normalise_located
from streamasym.pipeline.bus import Bus
from streamasym.pipeline.messages import Normalised, Tracked
from streamasym.pipeline.ring import Ring
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.stages.relay import relay


def run(bus: Bus, ring: Ring, settings: RunSettings) -> None:
    normalise_face(*practice_face())

    def normalise(message: Tracked) -> Normalised:
        pixels = ring.pixels(message.header)
        faces = [locate(pixels, face) for face in message.faces]
        for face, out in zip(faces, ring.faces(message.header), strict=False):
            normalise_located(pixels, face, out)
        return Normalised(message.header, faces)

    relay(bus, normalise)

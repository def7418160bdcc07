"""The normalizer. Takes `Tracked`; writes each normalised face into the frame's slot and emits `Normalised`."""

from streamasym.face.estimator import warm_up_input
from streamasym.face.normalizer import locate, normalise_face, normalise_located
from streamasym.pipeline.messages import Normalised, Tracked
from streamasym.pipeline.stages.relay import StageContext, relay


def run(context: StageContext) -> None:
    normalise_face(*warm_up_input())

    def normalise(message: Tracked) -> Normalised:
        pixels = context.ring.pixels(message.header)
        faces = [locate(pixels, face) for face in message.faces]
        for face, out in zip(faces, context.ring.faces(message.header), strict=False):
            normalise_located(pixels, face, out)
        return Normalised(message.header, faces)

    relay(context, normalise)

"""The normalizer. Takes `Tracked`; writes each normalised face into the frame's slot and emits `Normalised`."""

from streamasym.face.estimator import practice_face
from streamasym.face.normalizer import locate, normalise_face, normalise_located
from streamasym.pipeline.messages import Normalised, Tracked
from streamasym.pipeline.stages.relay import Post, relay


def run(post: Post) -> None:
    normalise_face(*practice_face())

    def normalise(message: Tracked) -> Normalised:
        pixels = post.ring.pixels(message.header)
        faces = [locate(pixels, face) for face in message.faces]
        for face, out in zip(faces, post.ring.faces(message.header), strict=False):
            normalise_located(pixels, face, out)
        return Normalised(message.header, faces)

    relay(post, normalise)

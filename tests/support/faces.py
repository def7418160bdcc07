"""Measured pictures of rendered heads, from which tests put a track together. Each picture is measured once."""

from functools import cache

import msgspec
import numpy as np

from streamasym.demo.clip import APPEARANCE, CAMERA
from streamasym.demo.head import EXPRESSIONS, average_head, expression
from streamasym.demo.rendering import Renderer
from streamasym.face.measurement.metrics import METRICS, Difference
from streamasym.face.movement.series import FaceSeries, sample_of
from streamasym.face.quality.pose import Pose, rigid_pose
from tools.data import london
from tools.synthetic.expressions import together
from tools.synthetic.heads import london_head
from tools.synthetic.movements import measured


@cache
def face(yaw=0.0, *, of_london=False, **moves):
    """A move is one of `EXPRESSIONS` or a single shape, with its strength, or the right side's and the left's.

    The demo's head needs no data, but only a sitter `of_london` has a jaw, a snarl and a lower lip.
    """
    renderer, weights = _renderer(of_london), []
    for name, strength in moves.items():
        right, left = np.broadcast_to(strength, 2).tolist()
        if name in EXPRESSIONS:
            weights.append(expression(name, right, left))
        else:
            weights.append(
                {name: right} if name in renderer.head.shapes_mm else {f"{name}_R": right, f"{name}_L": left}
            )
    image = renderer.render(together(*weights), Pose(yaw, 0.0, 0.0)).image
    return measured(image, face(of_london=of_london) if moves or yaw else None)


def sitter(**moves):
    """A test that calls this needs the `data` fixture."""
    return face(of_london=True, **moves)


def speech(syllables=4, **moves):
    """At 30 frames a second, the jaw opens four times a second."""
    shut, wide = sitter(**moves), sitter(jawOpen=0.3, **moves)
    return [between(shut, wide, share) for share in (0.4, 0.85, 1, 0.85, 0.4, 0.1, 0, 0.1)] * syllables


def between(first, second, share):
    """The face on its way from one picture to another."""
    points, anatomy = (
        (1 - share) * getattr(first, name) + share * getattr(second, name) for name in ("points", "anatomy")
    )
    return msgspec.structs.replace(first, points=points, anatomy=anatomy, rigid=rigid_pose(points)[0])


def reading(seen, value=0.0, withheld=""):
    """The face with one chosen value, or one reason, for all its differences."""
    difference = Difference(None, None, withheld) if withheld else Difference(value, 0.8)
    return msgspec.structs.replace(seen, differences={metric.name: difference for metric in METRICS})


def series_of(faces, fps=30):
    return FaceSeries.of([sample_of(each, frame, frame / fps) for frame, each in enumerate(faces)])


@cache
def _renderer(of_london):
    return Renderer(london_head(min(london("neutral_front"))) if of_london else average_head(), CAMERA, APPEARANCE)

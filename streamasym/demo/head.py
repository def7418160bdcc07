"""A solid head that can make expressions. `streamasym.demo.rendering` draws it.

Lengths are millimetres in the head's own axes: x toward the subject's left, y down and z backward, from the middle of
the eyes' corners. Of a pair, the right one comes first.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats, Indices, Pixels
from streamasym.media.images import read_image

AVERAGE_SHAPE, AVERAGE_PHOTO = (Path(__file__).with_name(name) for name in ("average_head.npz", "average_face.jpg"))
STEP_MM = 0.02
"""The unit of the lengths in `AVERAGE_SHAPE`."""
MIRROR = np.array([-1, 1, 1], np.float32)

SKIN, MOUTH, SOCKET, TEETH = range(4)
"""What a vertex belongs to. An eyeball is drawn wherever a socket is in view."""

BLINKS = ("eyeBlink_R", "eyeBlink_L")
EXPRESSIONS = {
    "smile": {"mouthSmile": 0.8, "cheekSquint": 0.3},
    "brow_raise": {"browInnerUp": 0.9, "browOuterUp": 0.9},
    "eye_closure": {"eyeBlink": 1.05},
    "tight_closure": {"eyeBlink": 1.0, "eyeSquint": 1.0, "cheekSquint": 0.7, "browDown": 0.7},
    "snarl": {"noseSneer": 0.6, "mouthUpperUp": 0.7},
    "lower_lip": {"mouthLowerDown": 1.0, "mouthStretch": 0.3},
    "pucker": {"mouthPucker": 0.8},
}
"""The shapes that make each expression at a usual strength."""


@dataclass(frozen=True)
class Head:
    """A person's head. `shapes_mm` are added to `rest_mm`; each is named as in the model, with `_R` or `_L`.

    `texture_px` is each vertex's place in the `photo`. `lids` has the vertices along each eye's upper and lower margin
    from the ear to the nose, and `anatomy` the vertex that carries each `Point`. A `coat` gives each vertex a colour,
    and the share by which that replaces the photo's.
    """

    rest_mm: Floats
    shapes_mm: Mapping[str, Floats]
    triangles: Indices
    parts: Indices
    photo: Pixels
    texture_px: Floats
    mm_per_px: float
    lids: tuple[tuple[Indices, Indices], ...]
    pupils_mm: Floats
    anatomy: Indices
    coat: Floats | None = None

    def shaped(self, weights: Mapping[str, float]) -> Floats:
        """The vertices with a mix of shapes. A blink stops where the lids meet."""
        weights = dict(weights)
        for side, name in enumerate(BLINKS):
            weights[name] = min(weights.get(name, 0.0), self.blink_to(-0.3, side, weights))
        vertices = self.rest_mm.copy()
        for name, weight in weights.items():
            vertices += np.float32(weight) * self.shapes_mm[name]
        return vertices

    def blink_to(self, gap_mm: float, side: int, weights: Mapping[str, float]) -> float:
        """The weight of an eye's blink that leaves this gap, beside the other shapes."""
        middle_mm = self.rest_mm[self.lids[side][0][[0, -1]], 0].mean()
        upper, lower = (lid[np.abs(self.rest_mm[lid, 0] - middle_mm).argmin()] for lid in self.lids[side])
        widening = {name: self.shapes_mm[name][[lower, upper], 1] @ (1, -1) for name in (*weights, BLINKS[side])}
        others = sum(weight * widening[name] for name, weight in weights.items() if name != BLINKS[side])
        return float((gap_mm - self.rest_mm[lower, 1] + self.rest_mm[upper, 1] - others) / widening[BLINKS[side]])

    def around_eye(self, side: int, radius_mm: float = 40.0) -> "Head":
        """Only the skin near one eye, which is quick to draw."""
        kept = np.linalg.norm((self.rest_mm - self.pupils_mm[side]) * (1, 1, 0.5), axis=1) < radius_mm
        kept[np.concatenate(sum(self.lids, ()))] = True
        renumbered = np.cumsum(kept) - 1
        return replace(
            self,
            rest_mm=self.rest_mm[kept],
            shapes_mm={name: shape[kept] for name, shape in self.shapes_mm.items()},
            triangles=renumbered[self.triangles[kept[self.triangles].all(axis=1)]],
            parts=self.parts[kept],
            texture_px=self.texture_px[kept],
            lids=tuple((renumbered[upper], renumbered[lower]) for upper, lower in self.lids),
            anatomy=np.zeros_like(self.anatomy),
            coat=None,
        )


def expression(name: str, right: float = 1.0, left: float = 1.0) -> dict[str, float]:
    """The weights of one of `EXPRESSIONS`, with each side at its own strength."""
    sides = (("_R", right), ("_L", left))
    return {shape + end: weight * share for shape, weight in EXPRESSIONS[name].items() for end, share in sides}


def average_head() -> Head:
    """The average of the London Set's faces, which is symmetric and nobody's. `tools.make_demo_head` writes it."""
    with np.load(AVERAGE_SHAPE) as file:
        stored = dict(file)
    photo, mm_per_px = read_image(AVERAGE_PHOTO), float(stored["mm_per_px"])
    rest_mm, partners = stored["rest"] * np.float32(STEP_MM), stored["partners"].astype(np.intp)
    shapes_mm: dict[str, Floats] = {}
    for name, right in zip(stored["names"], stored["shapes"] * np.float32(STEP_MM), strict=True):
        shapes_mm |= {f"{name}_R": right, f"{name}_L": right[partners] * MIRROR}
    upper, lower = stored["upper_lid"], stored["lower_lid"]
    return Head(
        rest_mm,
        shapes_mm,
        np.ascontiguousarray(stored["triangles"], np.intp),
        stored["parts"],
        photo,
        rest_mm[:, :2] / mm_per_px + stored["origin_px"],
        mm_per_px,
        ((upper, lower), (partners[upper], partners[lower])),
        stored["pupils_mm"],
        stored["anatomy"],
        stored["coat"] / np.array([1, 1, 1, 255], np.float32),
    )

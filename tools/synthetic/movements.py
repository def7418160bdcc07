"""Pictures of one sitter with movements of known size: held halves, weakened smiles, warps, and turns of the head."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import Point
from streamasym.face.movement.results import Expression
from streamasym.face.observation import Observation
from streamasym.face.still import Measurement, find_faces, measure_face
from streamasym.media.images import read_image
from tools.data import london
from tools.synthetic.palsy import Pull, pulled
from tools.synthetic.retakes import noisy
from tools.synthetic.turning import TurningHead
from tools.synthetic.warps import Warp
from tools.synthetic.weakness import held_halves

WEAKNESSES = (25, 50, 75)
TURNS_DEG = {"left": (10, 0, 0), "right": (-10, 0, 0), "up": (0, 10, 0), "down": (0, -10, 0), "over": (0, 0, 10)}
SMALL_ZOOM = 0.45
# The point on the right, its move (outward and up) and the warp's radii, in mm.
WARPED = {
    Expression.SMILE: (Point.MOUTH_RIGHT, (5.0, 5.0), (24, 24)),
    Expression.PUCKER: (Point.MOUTH_RIGHT, (-6.0, 0.0), (20, 24)),
    Expression.SNARL: (Point.UPPER_LIP_OUTER_RIGHT, (0.0, 4.0), (20, 17)),
    Expression.LOWER_LIP: (Point.LOWER_LIP_OUTER_RIGHT, (0.0, -4.0), (20, 17)),
}
BROW_RISE_MM, DRAG_MM, GLANCE_MM = 6.0, 4.0, 3.0


@dataclass(frozen=True)
class Picture:
    """`side` (0 is the right) is the one that was changed, and `true_mm` is how far it then lies from rest."""

    name: str
    image: Pixels
    side: int = 0
    true_mm: float = 0.0


def measured(image: Pixels, size_of: Observation | None = None) -> Measurement:
    face = find_faces(image)[0]
    return measure_face(image, face, size_of.size) if size_of and size_of.size else measure_face(image, face)


def sitting(person: str) -> Iterator[Picture]:
    """A London sitter as a 720p webcam would show them. `rest` comes first, and lies where `smile` does."""
    rng, side = np.random.default_rng(int(person)), int(person) // 2 % 2
    for picture in _pictures(person, side):
        yield Picture(picture.name, noisy(picture.image, rng, 2.0), picture.side, picture.true_mm)


def _pictures(person: str, side: int) -> Iterator[Picture]:
    neutral, smile = (measured(_webcam_view(person, name)) for name in ("neutral", "smiling"))
    laid, *halves = held_halves(neutral.image, neutral.points, smile.image, smile.points)
    rest = measured(laid)
    yield from (Picture("rest", laid), Picture("neutral", neutral.image), Picture("smile", smile.image))
    _, *closer = held_halves(neutral.image, neutral.points, smile.image, smile.points, by_eye_corners=True)
    yield from (Picture(f"closely held {held}", half, held) for held, half in enumerate(closer))
    yield from (Picture(f"held {held}", half, held) for held, half in enumerate(halves))

    px_per_mm, corner = 1 / rest.mm_per_px, Point.MOUTH_RIGHT + side
    inward_px = np.array([1 - 2 * side, 0]) * DRAG_MM * px_per_mm
    yield Picture("dragged", Warp(rest.anatomy[corner, :2], inward_px, 24 * px_per_mm).apply(halves[side]), side)
    back_px = (rest.anatomy - smile.anatomy)[corner, :2]
    for weakness in WEAKNESSES:
        warp = Warp(smile.anatomy[corner, :2], back_px * weakness / 100, 28 * px_per_mm)
        yield Picture(f"weak {weakness}", warp.apply(smile.image), side)

    for expression, (point, (outward, up), radii_mm) in WARPED.items():
        shift_px = np.array([outward * (2 * side - 1), -up]) * px_per_mm
        warp = Warp(rest.anatomy[point + side, :2], shift_px, np.multiply(radii_mm, px_per_mm))
        yield Picture(f"warped {expression}", warp.apply(laid), side, float(np.hypot(outward, up)))
    yield Picture(f"warped {Expression.BROW_RAISE}", brows_raised(rest, [side]), side, BROW_RISE_MM)
    yield Picture("both brows", brows_raised(rest, [0, 1]), side, BROW_RISE_MM)

    yield Picture("glance", _glancing(rest, side))
    head = TurningHead(laid, rest.points)
    yield from (Picture(f"turned {way}", head.render(*angles)) for way, angles in TURNS_DEG.items())
    yield Picture("smile turned", TurningHead(smile.image, smile.points).render(8 * (2 * side - 1), 4, 3))
    for name, image in (("rest", laid), ("smile", smile.image)):
        yield Picture(
            f"small {name}", cv2.resize(image, None, fx=SMALL_ZOOM, fy=SMALL_ZOOM, interpolation=cv2.INTER_AREA)
        )


def _webcam_view(person: str, expression: str) -> Pixels:
    image = cv2.resize(read_image(london(f"{expression}_front")[person]), (720, 720), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(image[80:680, 120:600])


def _glancing(rest: Measurement, side: int) -> Pixels:
    """Both irises go toward one side, as in a glance of about 15 degrees."""
    image, px_per_mm = rest.image, 1 / rest.mm_per_px
    for iris_px in rest.anatomy[[Point.IRIS_RIGHT, Point.IRIS_LEFT], :2]:
        shift_px = np.array([(2 * side - 1) * GLANCE_MM * px_per_mm, 0])
        image = Warp(iris_px, shift_px, np.array([12, 8]) * px_per_mm).apply(image)
    return image


def brows_raised(rest: Measurement, sides: list[int]) -> Pixels:
    """The forehead goes up with the brow, over an eye that stays put."""
    px_per_mm, image = 1 / rest.mm_per_px, rest.image
    middle_px = rest.points[mesh.FOREHEAD, 0]
    for side in sides:
        shift_px: Floats = np.array([0, -BROW_RISE_MM * px_per_mm])
        landing_px = rest.anatomy[Point.BROW_RIGHT + side, :2] + shift_px
        lid_px = rest.anatomy[Point.LID_UPPER_RIGHT + side, 1]
        pull = Pull(landing_px, shift_px, np.array([28, 30]) * px_per_mm, "plateau", lid_px)
        raised = pulled(rest.image, landing_px[None], [pull])[0]
        share = np.clip((np.arange(image.shape[1]) - middle_px) * (2 * side - 1) / (8 * px_per_mm) + 0.5, 0, 1)
        weight = np.tile(share.astype(np.float32), (len(image), 1))
        image = cv2.blendLinear(raised, image, weight, 1 - weight)
    return image

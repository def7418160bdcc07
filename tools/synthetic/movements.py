"""Real photos with movements of known size."""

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

# The point on the right, its move (outward and up) and the warp's radii, in mm.
WARPED = {
    Expression.SMILE: (Point.MOUTH_RIGHT, (5.0, 5.0), (24, 24)),
    Expression.PUCKER: (Point.MOUTH_RIGHT, (-6.0, 0.0), (20, 24)),
    Expression.SNARL: (Point.UPPER_LIP_OUTER_RIGHT, (0.0, 4.0), (20, 17)),
    Expression.LOWER_LIP: (Point.LOWER_LIP_OUTER_RIGHT, (0.0, -4.0), (20, 17)),
}
BROW_RISE_MM = 6.0


def measured(image: Pixels, size_of: Observation | None = None) -> Measurement:
    face = find_faces(image)[0]
    return measure_face(image, face, size_of.size) if size_of and size_of.size else measure_face(image, face)


def webcam_view(person: str, expression: str) -> Pixels:
    image = cv2.resize(read_image(london(f"{expression}_front")[person]), (720, 720), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(image[80:680, 120:600])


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

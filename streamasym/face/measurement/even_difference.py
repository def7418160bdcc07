"""The mean D-face, with what light, hair and blur add to it or take from it left out."""

from streamasym.core.arrays import Floats
from streamasym.core.asymfaces import EVEN_WEIGHTS, d_face_half, weighted_means
from streamasym.core.relight import even_out_light
from streamasym.face.quality.detail import fine_detail

# The rows above this one hold the hairline, and a fringe if there is one.
FIRST_ROW = 24
# In London's studio photos and their blurred copies, the mean goes with this power of the fine detail.
STUDIO_DETAIL, DETAIL_POWER = 0.83, 0.29
# The detail left by a blur of about 3 mm. Nothing can be told of a smoother picture.
LEAST_DETAIL = 0.06


def even_d_mean(face: Floats) -> float:
    """In grey levels, from just above the brows down, as a sharp picture in even light would give it."""
    mean = weighted_means(d_face_half(even_out_light(face))[FIRST_ROW:], EVEN_WEIGHTS[FIRST_ROW:])[3]
    return mean * (STUDIO_DETAIL / max(fine_detail(face), LEAST_DETAIL)) ** DETAIL_POWER

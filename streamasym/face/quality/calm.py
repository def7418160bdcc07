"""How calm a face looks, as a factor of its quality score."""

from streamasym.face.model.head import HeadShape, lid_gaps_mm

# An expression takes at most this share off the score, and half of that at this expressiveness beyond the free part.
EXPRESSION_WEIGHT, HALF_EXPRESSIVENESS, FREE_EXPRESSIVENESS = 0.4, 4.0, 1.0
# The narrower eye takes this share off when it is shut, and nothing from this gap on.
SHUT_EYE_WEIGHT, OPEN_FROM_MM = 0.35, 6.0
# The share of an expression that still counts a frame later. Lips that meet in speech are not calm.
FADING = 0.85


class NeutralityScore:
    """Judges the frames of one track in order. A still is a track of one frame."""

    def __init__(self) -> None:
        self._excess = 0.0

    def step(self, shape: HeadShape) -> float:
        """1 for a face at rest with two open eyes, and 0.39 at the least. A droop counts as rest."""
        self._excess = max(FADING * self._excess, _above(shape.expressiveness, FREE_EXPRESSIVENESS))
        expressive = 1 - 1 / (1 + (self._excess / HALF_EXPRESSIVENESS) ** 2)
        shut = min(_above(OPEN_FROM_MM, min(lid_gaps_mm(shape.places_mm).tolist())) / OPEN_FROM_MM, 1.0)
        return (1 - EXPRESSION_WEIGHT * expressive) * (1 - SHUT_EYE_WEIGHT * shut)


def _above(value: float, limit: float) -> float:
    """NaN gives 0."""
    return value - limit if value > limit else 0.0

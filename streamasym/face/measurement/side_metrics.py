"""Each side's own values: one definition for each. They follow Emotrics (Guarin et al. 2018)."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

from streamasym.face.landmarks.points import Point


class Reading(IntEnum):
    """What is read off a line. A `GAP` is a height that cannot be negative, and an `ANGLE` is taken from the level."""

    HEIGHT = 0
    GAP = 1
    OFFSET = 2
    LENGTH = 3
    ANGLE = 4


@dataclass(frozen=True)
class SideMetric:
    """One measure, which is read off a `line`: a weighted sum of points, given for the right side.

    Unless it is `paired`, the face has one signed value. It is withheld with the differences that it `rests_on`, and
    when the lids of its side are under `min_gap_mm` apart. A `posed` line is corrected for the head's pose by fitted
    weights, which are kept with its error terms in the calibration.
    """

    name: str
    unit: str
    label: str
    meaning: str
    line: Mapping[Point, float]
    reading: Reading
    rests_on: tuple[str, ...]
    paired: bool = True
    posed: bool = False
    min_gap_mm: float = 0.0

    def column(self, side: str = "") -> str:
        """Its column and key. `side` is "left" or "right" for a paired measure."""
        return "_".join(filter(None, (self.name, side, "deg" if self.unit == "°" else self.unit)))

    @property
    def columns(self) -> tuple[str, ...]:
        """The left side's and the right's, or the only one."""
        return (self.column("left"), self.column("right")) if self.paired else (self.column(),)


PUPIL_SEEN_FROM_MM = 3.0
"""Between lids that are closer than this, the pupil's place is a guess."""
_LIP_TO_CORNER = {Point.MOUTH_RIGHT: 1.0, Point.LOWER_LIP_OUTER_MIDDLE: -1.0}

SIDE_METRICS = (
    SideMetric(
        "brow_height",
        "mm",
        "Brow height",
        "from the pupils' level up to the brow's upper border",
        # The brow's middle is the surer point, so its border is put above it by the mean of the two brows' thickness.
        line={
            Point.BROW_RIGHT: 0.5,
            Point.BROW_LEFT: -0.5,
            Point.BROW_TOP_RIGHT: 0.5,
            Point.BROW_TOP_LEFT: 0.5,
            Point.IRIS_RIGHT: -0.5,
            Point.IRIS_LEFT: -0.5,
        },
        reading=Reading.HEIGHT,
        rests_on=("brow_height_mm",),
        posed=True,
    ),
    SideMetric(
        "mrd1",
        "mm",
        "Upper lid (MRD1)",
        "from the pupil up to the upper lid",
        line={Point.LID_UPPER_RIGHT: 1.0, Point.IRIS_RIGHT: -1.0},
        reading=Reading.HEIGHT,
        rests_on=("eye_opening_mm",),
        min_gap_mm=PUPIL_SEEN_FROM_MM,
    ),
    SideMetric(
        "mrd2",
        "mm",
        "Lower lid (MRD2)",
        "from the pupil down to the lower lid",
        line={Point.IRIS_RIGHT: 1.0, Point.LID_LOWER_RIGHT: -1.0},
        reading=Reading.HEIGHT,
        rests_on=("eye_opening_mm",),
        min_gap_mm=PUPIL_SEEN_FROM_MM,
    ),
    SideMetric(
        "eye_opening",
        "mm",
        "Eye opening",
        "the gap between the lids",
        line={Point.LID_UPPER_RIGHT: 1.0, Point.LID_LOWER_RIGHT: -1.0},
        reading=Reading.GAP,
        rests_on=("eye_opening_mm",),
    ),
    SideMetric(
        "commissure_excursion",
        "mm",
        "Commissure excursion",
        "from the lower lip's border at the midline to the mouth's corner",
        line=_LIP_TO_CORNER,
        reading=Reading.LENGTH,
        rests_on=("mouth_height_mm", "mouth_reach_mm"),
        posed=True,
    ),
    SideMetric(
        "smile_angle",
        "°",
        "Smile angle",
        "how steeply that line rises",
        line=_LIP_TO_CORNER,
        reading=Reading.ANGLE,
        rests_on=("mouth_height_mm", "mouth_reach_mm"),
        posed=True,
    ),
    SideMetric(
        "dental_show",
        "mm",
        "Dental show",
        "the gap between the lips, halfway to the corner",
        line={Point.UPPER_LIP_INNER_RIGHT: 1.0, Point.LOWER_LIP_INNER_RIGHT: -1.0},
        reading=Reading.GAP,
        rests_on=("mouth_height_mm",),
    ),
    SideMetric(
        "upper_lip_height",
        "mm",
        "Upper lip height deviation",
        "the side on which the lip is higher",
        line={Point.UPPER_LIP_OUTER_LEFT: 1.0, Point.UPPER_LIP_OUTER_RIGHT: -1.0},
        reading=Reading.HEIGHT,
        rests_on=("mouth_height_mm",),
        paired=False,
        posed=True,
    ),
    SideMetric(
        "lower_lip_height",
        "mm",
        "Lower lip height deviation",
        "the side on which the lip is higher",
        line={Point.LOWER_LIP_OUTER_LEFT: 1.0, Point.LOWER_LIP_OUTER_RIGHT: -1.0},
        reading=Reading.HEIGHT,
        rests_on=("mouth_height_mm",),
        paired=False,
        posed=True,
    ),
    SideMetric(
        "philtrum_deviation",
        "mm",
        "Philtrum deviation",
        "the side of the midline on which it lies",
        line={Point.PHILTRUM_GROOVE: 1.0},
        reading=Reading.OFFSET,
        rests_on=("mouth_reach_mm",),
        paired=False,
        posed=True,
    ),
)

SIDE_VALUES = {column: metric for metric in SIDE_METRICS for column in metric.columns}
"""The keys of `Observation.sides`, in order, with the measure of each."""

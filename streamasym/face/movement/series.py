"""A face over time, as far as its movement needs: a small record for each frame, and their arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import msgspec
import numpy as np

from streamasym.core.arrays import Floats, Indices, Mask
from streamasym.face.measurement.expression import posture_mm
from streamasym.face.measurement.metrics import Difference, Withheld
from streamasym.face.movement.results import Expression
from streamasym.face.observation import Observation

# For each region, the difference that is withheld when the region cannot be seen.
_WITNESSES = ("brow_height_mm", "eye_opening_mm", "mouth_height_mm")
BROWS, EYES, MOUTH = range(3)
"""The columns of `unseen`."""
# A shut eye hides nothing from a movement.
_SEEN = (Withheld.NO, Withheld.CLOSED)


class Sample(msgspec.Struct, frozen=True, gc=False):
    """One frame of one face, without pixels. A photo's `time_s` is NaN. `unseen` has a reason for each region.

    `lid_errors_mm` are the 95 % errors of the right eye's gap and of the left's.
    """

    frame: int
    time_s: float
    anatomy: Floats
    points: Floats
    mm_per_px: float
    yaw_deg: float
    pitch_deg: float
    sharpness: float
    posture_mm: Floats
    unseen: tuple[Withheld, ...]
    differences: dict[str, Difference]
    sides: dict[str, Difference]
    lid_errors_mm: tuple[float, float] = (0.0, 0.0)


def sample_of(face: Observation, frame: int, time_s: float | None = None) -> Sample:
    """None of the face's arrays is kept."""
    reasons = [face.differences[name].withheld for name in _WITNESSES]
    return Sample(
        frame,
        math.nan if time_s is None else time_s,
        face.anatomy.astype(np.float32),
        face.points.astype(np.float32),
        face.mm_per_px,
        face.pose.yaw_deg,
        face.pose.pitch_deg,
        face.quality.sharpness,
        posture_mm(face),
        tuple(Withheld.NO if reason in _SEEN else reason for reason in reasons),
        face.differences,
        face.sides,
        face.lid_doubts_mm,
    )


@dataclass(frozen=True)
class FaceSeries:
    """The fields of `Sample`, with a row for each. A folder of photos has a row for each photo, and no times."""

    frames: Indices
    times_s: Floats
    anatomy: Floats
    points: Floats
    mm_per_px: Floats
    yaw_deg: Floats
    pitch_deg: Floats
    sharpness: Floats
    postures_mm: Floats
    unseen: Sequence[tuple[Withheld, ...]]
    differences: Sequence[dict[str, Difference]]
    sides: Sequence[dict[str, Difference]]
    lid_errors_mm: Floats

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "FaceSeries":
        """From one sample or more, in the order of time."""
        *numbers, unseen, differences, sides, lid_errors_mm = zip(*map(msgspec.structs.astuple, samples), strict=True)
        arrays = {field.name: np.array(column) for field, column in zip(fields(cls), numbers, strict=False)}
        return cls(**arrays, unseen=unseen, differences=differences, sides=sides, lid_errors_mm=np.array(lid_errors_mm))

    def sample(self, row: int) -> Sample:
        return Sample(*(getattr(self, field.name)[row] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def is_timed(self) -> bool:
        return bool(np.isfinite(self.times_s).all())

    def seen(self, region: int) -> Mask:
        """The rows in which `BROWS`, `EYES` or `MOUTH` can be measured."""
        return np.array([not reasons[region] for reasons in self.unseen])


@dataclass(frozen=True)
class Episode:
    """One making of an expression: its rows of a series from onset to release, and those in which it is held.

    `shown_row` is a row of the hold that has a picture, and then stands for it.
    """

    expression: Expression
    rows: Indices
    peak_rows: Indices
    shown_row: int | None = None

"""A track's time series, with each metric's value at rest and at the peak of expression."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.core.asymfaces import smooth
from streamasym.core.normalise import FACE_PX
from streamasym.face.measurement.expression import Phases, find_phases, posture_mm
from streamasym.face.measurement.metrics import METRICS, Difference, Metric, Part, Withheld
from streamasym.face.measurement.posture import POSTURE_SIZE, held_postures
from streamasym.face.measurement.rest import Rest
from streamasym.face.measurement.rest_time import RestTime
from streamasym.face.observation import PicturedFace

BATCH_FRAMES = 512
MAX_EVEN_FRAMES = 600
# Of the mouth's doubt at rest, the share that holds for the eyes, brows and nose, in mm or in degrees.
UPPER_FACE_DOUBT = 0.5

# A row of the normalised face times this is that row of Dhy.
_ROW_MEAN_OF_DH = np.repeat(np.array([1, -1], np.float32), FACE_PX // 2) / (FACE_PX // 2)


@dataclass(frozen=True)
class Curve:
    """A metric and the half-width of its 95 % interval at each time; both are NaN where it is withheld."""

    values: Floats
    errors: Floats


@dataclass(frozen=True)
class TimeSeries:
    """A track over time. Each array has a row for each of `frames`: of a long track, a selection of `frame_count`.

    `expression_mm` is the distance from rest, and NaN in frames that cannot be a peak. `peak_frame` is None
    when the face shows no expression, and `rest_frames` is empty when it is never seen at rest.
    `rest_after_movement` says that rest was found only after speech or an expression, which widens its errors.
    """

    frame_count: int
    frames: Indices
    times_s: Floats
    curves: dict[str, Curve]
    s_mean: Floats
    yaw_deg: Floats
    sdhy: Floats
    expression_mm: Floats
    rest: dict[str, Difference]
    peak: dict[str, Difference]
    rest_frames: Indices
    peak_frame: int | None
    named_rest: RestTime | None = None
    rest_after_movement: bool = False

    def time_of(self, frame: int) -> float:
        """The time of a frame, in seconds."""
        return float(np.interp(frame, self.frames, self.times_s))


class _Sample(msgspec.Struct, gc=False):
    ordinal: int
    frame: int
    time_s: float
    score: float
    s_mean: float
    yaw_deg: float
    pitch_deg: float
    dhy: Floats
    posture_mm: Floats
    differences: dict[str, Difference]


class TrackHistory:
    """Keeps every frame of a short track. Of a long one it keeps an even selection, and the frames that matter.

    `rest` names when the face is at rest, as a time or a pair of times in seconds. Without it, rest is looked for.
    """

    def __init__(self, rest: RestTime | str | float | Sequence[float] | None = None) -> None:
        self._named_rest = RestTime.parse(rest)
        self._count, self._stride = 0, 1
        self._kept: list[_Sample] = []
        self._kept_postures: Floats = np.empty((0, POSTURE_SIZE), np.float32)
        self._recent: list[_Sample] = []

    def add(self, frame: int, time_s: float, face: PicturedFace) -> None:
        """Note the track's next frame. None of the face's arrays is kept."""
        if len(self._recent) == BATCH_FRAMES:
            self._thin()
        self._recent.append(
            _Sample(
                self._count,
                frame,
                time_s,
                face.quality.score,
                face.s_mean,
                face.pose.yaw_deg,
                face.pose.pitch_deg,
                face.normalised.dot(_ROW_MEAN_OF_DH),
                posture_mm(face),
                face.differences,
            )
        )
        self._count += 1

    def course(self) -> TimeSeries:
        """The track so far, which must have a frame. More may be added afterwards."""
        if not self._count:
            raise ValueError("a track without frames has no course")
        samples, _, phases = self._review()
        frames = np.array([sample.frame for sample in samples])
        at_peak, frontal = [samples[row] for row in phases.peak], np.isfinite(phases.expression_mm).any()
        curves, rest, peak = {}, {}, {}
        for metric in METRICS:
            name = metric.name
            unseen = Withheld.NO if frontal else _commonest_reason(samples, name) or Withheld.NO_FRONTAL_FRAME
            curves[name] = _curve(samples, name)
            rest[name] = _at_rest(samples, phases.rest, metric, curves[name])
            if rest[name].withheld == Withheld.NO_FRONTAL_FRAME or unseen == Withheld.THREE_POINTS:
                rest[name] = Difference(None, None, unseen)
            peak[name] = (
                _typical(at_peak, name) if at_peak else Difference(None, None, unseen or Withheld.NO_EXPRESSION)
            )
        return TimeSeries(
            frame_count=self._count,
            frames=frames,
            times_s=np.array([sample.time_s for sample in samples]),
            curves=curves,
            s_mean=np.array([sample.s_mean for sample in samples]),
            yaw_deg=np.array([sample.yaw_deg for sample in samples]),
            sdhy=np.array([smooth(sample.dhy) for sample in samples]),
            expression_mm=phases.expression_mm,
            rest=rest,
            peak=peak,
            rest_frames=frames[phases.rest.rows],
            peak_frame=at_peak[0].frame if at_peak else None,
            named_rest=self._named_rest,
            rest_after_movement=phases.rest.doubt_mm > 0,
        )

    def _review(self) -> tuple[list[_Sample], Floats, Phases]:
        """Blinks and glitches are told by their neighbours, so postures are filtered before any frame is dropped."""
        samples = self._kept + self._recent
        times_s = np.array([sample.time_s for sample in samples])
        recent = held_postures(np.array([sample.posture_mm for sample in self._recent]), times_s[len(self._kept) :])
        postures = np.vstack([self._kept_postures, recent])
        yaw_deg = np.array([sample.yaw_deg for sample in samples])
        pitch_deg = np.array([sample.pitch_deg for sample in samples])
        return samples, postures, find_phases(times_s, postures, yaw_deg, pitch_deg, self._named_rest)

    def _thin(self) -> None:
        samples, postures, phases = self._review()
        while self._count > self._stride * MAX_EVEN_FRAMES:
            self._stride *= 2
        keep = np.array([sample.ordinal for sample in samples]) % self._stride == 0
        keep[np.argmax([sample.score for sample in samples])] = True
        keep[phases.rest.rows] = keep[phases.peak] = keep[phases.turning_points] = True
        self._kept = [samples[row] for row in np.flatnonzero(keep)]
        self._kept_postures, self._recent = postures[keep], []


def _curve(samples: list[_Sample], name: str) -> Curve:
    differences = [sample.differences[name] for sample in samples]
    return Curve(
        np.array([math.nan if each.value is None else each.value for each in differences]),
        np.array([math.nan if each.error is None else each.error for each in differences]),
    )


def _at_rest(samples: list[_Sample], rest: Rest, metric: Metric, curve: Curve) -> Difference:
    """The error joins a frame's own, that of the choice of frames, and what a movement may have left."""
    if rest.withheld:
        return Difference(None, None, rest.withheld)
    typical = _typical([samples[row] for row in rest.rows], metric.name)
    if typical.error is None:
        return typical
    doubt = rest.doubt_mm * (1 if metric.part is Part.MOUTH else UPPER_FACE_DOUBT)
    return Difference(typical.value, math.hypot(typical.error, rest.spread(curve.values), doubt))


def _typical(samples: list[_Sample], name: str) -> Difference:
    """The median value with the median error: frames share their systematic error, so more of them do not shrink it."""
    curve = _curve(samples, name)
    known = ~np.isnan(curve.values)
    if 2 * known.sum() < len(samples):
        return Difference(None, None, _commonest_reason(samples, name))
    return Difference(float(np.median(curve.values[known])), float(np.median(curve.errors[known])))


def _commonest_reason(samples: list[_Sample], name: str) -> Withheld:
    reasons = Counter(filter(None, (sample.differences[name].withheld for sample in samples)))
    return max(reasons, key=reasons.__getitem__, default=Withheld.NO)

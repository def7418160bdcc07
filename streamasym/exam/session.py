"""Feeds the guide from a run's frames, and keeps what the exam will be measured on."""

import time
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from streamasym.core.arrays import Floats, Indices
from streamasym.exam.framing import advice_on, obstacle_of
from streamasym.exam.guide import RELEASED_BELOW, FrameReading, Guide
from streamasym.exam.protocol import Protocol, Request, Requested
from streamasym.exam.status import CHECKING, ExamStatus, Halt, Obstacle, Phase
from streamasym.exam.subject import Subject
from streamasym.face.history import TrackHistory
from streamasym.face.measurement.metrics import Difference, Withheld
from streamasym.face.measurement.posture import WINK, distance_mm, posture_of
from streamasym.face.measurement.rest import MAX_REST_FRAMES, REST_WITHIN_MM, is_expressive
from streamasym.face.movement.analysis import analyse
from streamasym.face.movement.displacement import lid_gaps_mm
from streamasym.face.movement.results import MovementAnalysis
from streamasym.face.movement.series import Episode, FaceSeries, Sample, sample_of
from streamasym.face.movement.snapshots import Album
from streamasym.face.movement.strength import expression_strength
from streamasym.pipeline.events import Ending, RunEnded
from streamasym.pipeline.results import FaceResult, FrameResult, warm_up_result
from streamasym.pipeline.sink import Sink

STILL_FOR_S = 1.0
# Each frame is held against so many of the resting ones, which keeps it cheap.
LIVE_REST_FRAMES = 5
# Of a hold's strength, the share from which a frame counts as its peak; of the resting gap, the share of an open eye.
PEAK_SHARE, OPEN_SHARE = 0.9, 0.85
MAX_WAITING_REQUESTS = 8


class ExamSession(Sink):
    """One guided exam. Any thread may read `status` and call `ask`.

    A request is acted on at the next frame, and then told to `on_request`. Given those as `recorded`, a replay of
    the same frames is the same exam.
    """

    def __init__(self, protocol: Protocol, recorded: Sequence[Requested] = ()) -> None:
        self.protocol, self.subject, self.album = protocol, Subject(), Album()
        self.on_request: Callable[[Requested], None] = lambda _: None
        self._guide, self._recorded = Guide(protocol), deque(recorded)
        self._requests: deque[Request] = deque(maxlen=MAX_WAITING_REQUESTS)
        self._samples: list[Sample] = []
        self._strengths: list[float] = []
        self._rest_rows = np.empty(0, np.intp)
        self._resting_faces: list[FaceResult] = []
        self._recent: deque[tuple[float, Floats]] = deque()
        self._last_frame_s: float | None = None
        self.status: ExamStatus = self._guide.status
        self._warm_up()

    @property
    def is_over(self) -> bool:
        return self.status.phase is Phase.DONE

    def ask(self, request: Request) -> None:
        self._requests.append(request)

    def add(self, result: FrameResult) -> None:
        if self.is_over:
            return
        self._last_frame_s = time.monotonic()
        while self._recorded and self._recorded[0].frame <= result.frame:
            self.ask(self._recorded.popleft().request)
        while self._requests:
            self._guide.ask(request := self._requests.popleft())
            self.on_request(Requested(result.frame, request))
        face = self.subject.find(result)
        if isinstance(face, Obstacle):
            self._guide.see(FrameReading(result.time_s, face))
        else:
            self._guide.see(self._read(result, face))
            if self._guide.rest_s and not len(self._rest_rows):
                self._rest_rows = self._resting_rows(*self._guide.rest_s)
                self.subject.remember(result, face)
        self.status = self._guide.status

    def idle(self) -> None:
        """A stream is waited for without end, and a browser's tab may have been closed."""
        is_lost = self._last_frame_s and time.monotonic() - self._last_frame_s > self.protocol.max_blocked_s
        if is_lost:
            self._stop(Halt.SOURCE_ENDED)

    def end(self, ended: RunEnded) -> None:
        self._stop(Halt.STOPPED if ended.how is Ending.STOPPED else Halt.SOURCE_ENDED)

    def differences_at_rest(self) -> dict[str, Difference]:
        """As a track's report gives them; none without a rest."""
        if not len(self._rest_rows):
            return {}
        history = TrackHistory(self._guide.rest_s)
        for row in self._rest_rows:
            history.add(self._samples[row].frame, self._samples[row].time_s, self._resting_faces[row])
        return history.course().rest

    def analyse(self) -> MovementAnalysis:
        """Of the finished takes. What was done between them counts for blinks only."""
        if not len(self._rest_rows):
            return MovementAnalysis(withheld=Withheld.NEVER_AT_REST)
        series, strengths, episodes = FaceSeries.of(self._samples), np.array(self._strengths), []
        for take in (take for takes in self._guide.takes.values() for take in takes):
            held = _between(series.times_s, take.held_from_s, take.held_to_s)
            peak = held[strengths[held] >= PEAK_SHARE * np.quantile(strengths[held], 0.75)]
            rows = _between(series.times_s, take.from_s, take.to_s)
            episodes.append(Episode(take.expression, _one_making(rows, held, strengths), peak))
        return analyse(series, self._rest_rows, sorted(episodes, key=lambda episode: episode.rows[0]))

    def _stop(self, halt: Halt) -> None:
        self._guide.stop(halt)
        self.status = self._guide.status

    def _read(self, result: FrameResult, face: FaceResult) -> FrameReading:
        time_s, phase = result.time_s, self._guide.phase
        if phase in CHECKING:
            return FrameReading(time_s, obstacle_of(face), advice_on(face))
        if obstacle := obstacle_of(face):
            return FrameReading(time_s, obstacle)
        sample = sample_of(face, result.frame, time_s)
        self.album.offer(sample, result.pixels)
        self._samples.append(sample)
        self._strengths.append(strength := self._strength(sample))
        if phase is not Phase.REST:
            return FrameReading(time_s, strength=strength)
        self._resting_faces.append(replace(face, normalised=face.normalised.copy()))
        # A fringe or a beard that passes for a cover must not keep a face from resting.
        posture = posture_of(face.anatomy, face.points, face.rigid)
        is_neutral = not is_expressive(posture[None])[0]
        return FrameReading(time_s, is_still=self._is_still(time_s, posture), is_neutral=is_neutral)

    def _strength(self, sample: Sample) -> float:
        """0 where the part cannot be seen."""
        if self._guide.expression is None:
            return 0.0
        resting = [self._samples[row] for row in _evenly(self._rest_rows, LIVE_REST_FRAMES)]
        strengths = expression_strength(FaceSeries.of([*resting, sample]), np.arange(len(resting)))
        return float(np.nan_to_num(strengths[self._guide.expression][-1]))

    def _is_still(self, time_s: float, posture: Floats) -> bool:
        self._recent.append((time_s, posture))
        while self._recent[0][0] < time_s - STILL_FOR_S:
            self._recent.popleft()
        postures = np.array([each for _, each in self._recent])
        # A blink that shuts only one eye is no movement.
        postures[:, WINK] = 0
        return bool(distance_mm(postures[-1:], postures[0])[0] <= REST_WITHIN_MM)

    def _resting_rows(self, from_s: float, to_s: float) -> Indices:
        """Those of the still time, but for blinks."""
        series = FaceSeries.of(self._samples)
        rows = _between(series.times_s, from_s, to_s)
        gaps_mm = lid_gaps_mm(series)[rows].sum(axis=1)
        return _evenly(rows[gaps_mm >= OPEN_SHARE * np.quantile(gaps_mm, 0.75)], MAX_REST_FRAMES)

    def _warm_up(self) -> None:
        self.subject.warm_up(result := warm_up_result())
        expression_strength(FaceSeries.of([sample_of(result.faces[0], 0, 0.0)] * 2), np.arange(1))


def _one_making(rows: Indices, held: Indices, strengths: Floats) -> Indices:
    """A take's rows without any false start before the hold, or any second try after it."""
    is_released = strengths[rows] < RELEASED_BELOW
    before, after = rows[is_released & (rows < held[0])], rows[is_released & (rows > held[-1])]
    earlier = rows[~is_released & (rows < before.max(initial=0))]
    later = rows[~is_released & (rows > after.min(initial=rows[-1]))]
    return rows[(rows > earlier.max(initial=-1)) & (rows < later.min(initial=rows[-1] + 1))]


def _between(times_s: Floats, from_s: float, to_s: float) -> Indices:
    return np.flatnonzero((times_s >= from_s) & (times_s <= to_s))


def _evenly(rows: Indices, count: int) -> Indices:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]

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
from streamasym.face.measurement.rest_time import RestTime
from streamasym.face.movement.analysis import analyse
from streamasym.face.movement.follower import Follower
from streamasym.face.movement.rest import RELAXED_BELOW, Rest, find_rest
from streamasym.face.movement.results import MovementAnalysis
from streamasym.face.movement.series import Episode, FaceSeries, Sample, sample_of
from streamasym.face.movement.snapshots import Album
from streamasym.pipeline.events import Ending, RunEnded
from streamasym.pipeline.results import FaceResult, FrameResult, warm_up_result
from streamasym.pipeline.sink import Sink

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
        self._follower = Follower()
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
        return analyse(series, Rest(self._rest_rows), sorted(episodes, key=lambda episode: episode.rows[0]))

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
        asked = self._guide.expression
        motion = self._follower.step(sample, asked)
        self._strengths.append(strength := motion.made_mm(asked) if motion and asked else 0.0)
        if phase is not Phase.REST:
            return FrameReading(time_s, strength=strength)
        self._resting_faces.append(replace(face, normalised=face.normalised.copy()))
        is_still = not (motion and any(motion.phases))
        return FrameReading(time_s, is_still=is_still, is_neutral=sample.expressiveness < RELAXED_BELOW)

    def _resting_rows(self, from_s: float, to_s: float) -> Indices:
        return find_rest(FaceSeries.of(self._samples), RestTime(from_s, to_s)).rows

    def _warm_up(self) -> None:
        self.subject.warm_up(warm_up_result())


def _one_making(rows: Indices, held: Indices, strengths: Floats) -> Indices:
    """A take's rows without any false start before the hold, or any second try after it."""
    is_released = strengths[rows] < RELEASED_BELOW
    before, after = rows[is_released & (rows < held[0])], rows[is_released & (rows > held[-1])]
    earlier = rows[~is_released & (rows < before.max(initial=0))]
    later = rows[~is_released & (rows > after.min(initial=rows[-1]))]
    return rows[(rows > earlier.max(initial=-1)) & (rows < later.min(initial=rows[-1] + 1))]


def _between(times_s: Floats, from_s: float, to_s: float) -> Indices:
    return np.flatnonzero((times_s >= from_s) & (times_s <= to_s))

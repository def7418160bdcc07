"""The exam of a video, in which the movements are found."""

import contextlib
import dataclasses

from msgspec.structs import replace

from streamasym.errors import InputError
from streamasym.exam.subject import at_size, is_bystander
from streamasym.face.history import TrackHistory
from streamasym.face.measurement.metrics import Withheld
from streamasym.face.measurement.scale import FaceSize
from streamasym.face.movement.results import MovementAnalysis
from streamasym.face.movement.snapshots import MovementPictures, Snapshot
from streamasym.face.still import find_faces
from streamasym.identity.same_person import FaceDescriptor, PersonCheck
from streamasym.identity.sample import face_size_px
from streamasym.jobs.exam.base import Exam, ExamOptions, Refusal, RefusedError, has_company
from streamasym.jobs.reporting import Reporter
from streamasym.media.files import MemoryFile, printable
from streamasym.media.sources import open_source
from streamasym.pipeline.processor import FrameProcessor
from streamasym.pipeline.results import FaceResult, FrameResult
from streamasym.pipeline.settings import RunSettings

# Less company than this is a false detection, and a shorter absence is a fade or a hand that reaches for the camera.
MAX_COMPANY_S, MAX_ABSENCE_S = 0.25, 0.5
# A peak this close to a sudden end may not have been reached.
UNFINISHED_S = 0.4
BETTER_QUALITY_BY = 0.05
# A rest that is lost to a turn or a cover is none of these: blinks count wherever the eyes are seen, as in a run.
NO_REST = (Withheld.NEVER_AT_REST, Withheld.REST_OUTSIDE_TRACK, Withheld.UNCLEAR_AT_REST)


def examine_clip(clip: str | MemoryFile, options: ExamOptions, reporter: Reporter) -> Exam:
    """A file that breaks halfway keeps the movements that were finished."""
    source = str(clip)
    subject, damage = _Subject(source, options), None
    settings = RunSettings(source, known_size=options.known_size, both_ways=True)
    with (
        open_source(clip, mirrored=options.mirrored, capture_fps=options.capture_fps) as frames,
        contextlib.closing(FrameProcessor(settings)) as processor,
        reporter.progress(printable(source), frames.frame_count) as advance,
    ):
        interpretation = frames.interpretation()
        try:
            for frame in frames:
                subject.add(processor.process(frame.pixels, frame.time_s, frame=frame.index))
                advance(frame.index + 1)
        except InputError as error:
            if not subject.is_found:
                raise
            damage = str(error).removeprefix(f"{printable(source)}: ")
    return dataclasses.replace(subject.exam(damage), interpretation=interpretation)


class _Subject:
    """Follows the one person of a clip, from track to track if they are lost and found again."""

    def __init__(self, source: str, options: ExamOptions) -> None:
        self._source = source
        self._history = TrackHistory(options.rest)
        self._frames, self._now_s, self._seen_s, self._company_s = 0, 0.0, 0.0, 0.0
        self._crowded_s = 0.0
        self._track: int | None = None
        self._first_track, self._size_px = 0, 0.0
        self._size: FaceSize | None = None
        self._first_descriptor: FaceDescriptor | None = None
        self._descriptor: FaceDescriptor | None = None
        self._descriptor_score, self._descriptor_s = -1.0, 0.0
        self._remarks: list[str] = []

    @property
    def is_found(self) -> bool:
        return self._track is not None

    def add(self, result: FrameResult) -> None:
        step_s = result.time_s - self._now_s if self._frames else 0.0
        self._frames, self._now_s = self._frames + 1, result.time_s
        if (face := self._among([each for each in result.faces if not each.has_three_points])) is None:
            return
        self._company_s += step_s * has_company(face, result.faces)
        if self._company_s > MAX_COMPANY_S:
            raise RefusedError(self._source, Refusal.SECOND_PERSON, f" at {result.time_s:.1f} s; film one face alone")
        self._crowded_s += step_s * (len(result.faces) > 1)
        if face.track != self._track:
            self._begin_track(face.track)
        if face.quality.score > self._descriptor_score + BETTER_QUALITY_BY:
            self._descriptor, self._descriptor_score, self._descriptor_s = (
                FaceDescriptor(result.pixels, face.points),
                face.quality.score,
                self._now_s,
            )
        self._seen_s, self._size_px = result.time_s, face_size_px(face.points)
        if face.track == self._first_track:
            self._size = face.size
        self._history.add(result.frame, result.time_s, at_size(face, self._size), result.pixels)

    def exam(self, damage: str | None) -> Exam:
        if not self.is_found:
            raise RefusedError(self._source, Refusal.NO_FACE, f" in {self._frames} frames")
        self._check_track()
        analysis = self._history.movement.analyse()
        if analysis.withheld in NO_REST:  # A blink's closure, too, is a share of the resting gap.
            analysis = MovementAnalysis(withheld=analysis.withheld)
        has_left = self._now_s - self._seen_s > MAX_ABSENCE_S
        if ended_early := damage or (f"the person left at {self._seen_s:.1f} s" if has_left else None):
            analysis = _finished_by(analysis, self._seen_s - UNFINISHED_S)
        pictures = self._history.movement.pictures(analysis)
        self._check_peaks(analysis, pictures)
        at_rest = self._history.course().rest if analysis.rest else {}
        if self._crowded_s > MAX_COMPANY_S:
            self._remarks.append("a smaller face is in view too; the largest was measured")
        return Exam(analysis, pictures, self._size, at_rest, (), self._remarks, ended_early, damage is not None)

    def _among(self, faces: list[FaceResult]) -> FaceResult | None:
        """The face that is being followed, or else the largest, unless that is a bystander's."""
        face = max(faces, key=lambda each: (each.track == self._track, face_size_px(each.points)), default=None)
        return face if face and not is_bystander(face_size_px(face.points), self._size_px) else None

    def _begin_track(self, track: int) -> None:
        self._check_track()
        if not self.is_found:
            self._first_track = track
        elif self._now_s - self._seen_s > MAX_ABSENCE_S:
            self._remarks.append(f"the person left at {self._seen_s:.1f} s and was back at {self._now_s:.1f} s")
        self._track, self._descriptor, self._descriptor_score = track, None, -1.0

    def _check_track(self) -> None:
        """The track's best frame must show whoever came first."""
        if self._descriptor and self._descriptor.is_frontal:
            self._first_descriptor = self._first_descriptor or self._descriptor
            if self._descriptor is not self._first_descriptor:
                self._require_same(self._first_descriptor, self._descriptor, self._descriptor_s)

    def _check_peaks(self, analysis: MovementAnalysis, pictures: MovementPictures) -> None:
        """The tracker can miss a cut between two people, which would then pass for a movement."""
        if pictures.peaks and (resting := _descriptor_of(pictures.rest)):
            for name, snapshot in pictures.peaks.items():
                if descriptor := _descriptor_of(snapshot):
                    self._require_same(resting, descriptor, analysis.movements[name].time_s or 0)

    def _require_same(self, first: FaceDescriptor, second: FaceDescriptor, time_s: float) -> None:
        if (check := first.check(second)) is PersonCheck.MIRROR_IMAGE:
            raise RefusedError(self._source, Refusal.MIRROR_IMAGE, f" (at {time_s:.1f} s)")
        if check is PersonCheck.OTHER_PERSON:
            raise RefusedError(self._source, Refusal.SECOND_PERSON, f" at {time_s:.1f} s, in the place of the first")


def _descriptor_of(snapshot: Snapshot | None) -> FaceDescriptor | None:
    faces = find_faces(snapshot.image) if snapshot else []
    descriptor = FaceDescriptor(snapshot.image, faces[0].points) if snapshot and faces else None
    return descriptor if descriptor and descriptor.is_frontal else None


def _finished_by(analysis: MovementAnalysis, time_s: float) -> MovementAnalysis:
    kept = {name: each for name, each in analysis.movements.items() if (each.time_s or 0) <= time_s}
    return replace(
        analysis,
        movements=kept,
        synkinesis={name: each for name, each in analysis.synkinesis.items() if name in kept},
        withheld=analysis.withheld or (Withheld.NO if kept else Withheld.NO_EXPRESSION),
    )

"""Says who each tracked face is, from a few of its best frames."""

import contextlib
import logging
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.errors import InputError
from streamasym.face.estimator import warm_up_input
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.observation import Observation
from streamasym.face.tracking.continuity import Appearance, Continuity, appearance_of
from streamasym.identity.choices import MatchSettings
from streamasym.identity.embedding_process import EmbeddingProcess
from streamasym.identity.evidence import OTHER_FACE_BELOW, Evidence, clear_winner, describe_sample, likeness
from streamasym.identity.gallery import WAIT_S, Gallery
from streamasym.identity.gallery_file import GalleryBusyError
from streamasym.identity.gallery_watch import GalleryWatch
from streamasym.identity.recogniser import Recogniser
from streamasym.identity.sample import face_size_px, flaw, take_sample
from streamasym.identity.verdict import Verdict, VerifierStep

MUCH_BETTER = 1.15
"""A frame whose quality is this many times that of every earlier sample is matched at once."""
NEARLY_BEST = 0.9
BEST_GAP_S = 0.5
RECHECK_GAP_S = 2.0
# A track is judged again and again; its threshold allows for this many independent tries.
TRIES = 3
# Side light and expression take one person's likeness down to -4 with the embedding, and to any level without it.
SURELY_OTHER_BELOW = -5.0

WAITING = Verdict("waiting")

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Track:
    """`jumps` counts the sudden changes of the face's look. The name is withheld until each is `judged`."""

    evidence: Evidence
    look: Continuity
    jumps: int = 0
    jumps_sampled: int = 0
    jumps_judged: int = 0
    named: str | None = None
    is_new_face: bool = False
    verdict: Verdict = WAITING
    sampled_at_s: float = -math.inf
    sampled_quality: float = 0.0
    best_quality: float = 0.0
    has_new_best: bool = False

    def is_due(self, quality: float, time_s: float, recheck_s: float, best_gap_s: float) -> bool:
        gap_s = abs(time_s - self.sampled_at_s)
        return (
            gap_s >= recheck_s
            or self.jumps > self.jumps_sampled
            or quality > MUCH_BETTER * self.sampled_quality
            or (gap_s >= best_gap_s and self.has_new_best and quality >= NEARLY_BEST * self.best_quality)
        )

    def tell(self, *, current: bool) -> Verdict:
        """This frame's verdict. A new face is told of once."""
        verdict = self.verdict if current and self.jumps == self.jumps_judged else WAITING
        is_new_face, self.is_new_face = self.is_new_face, False
        return msgspec.structs.replace(verdict, is_new_face=True) if is_new_face else verdict


class TrackVerifier:
    """Gives each face of a run a verdict, without holding up the frames.

    Slow work, one job at a time, is done on a thread and takes effect at a later `step`.
    On a file that step is the same one, so verdicts do not depend on timing. When `live`, it is the first step
    after the job is done, and new enrolments are picked up. Erasures always take effect on the next frame.
    """

    def __init__(
        self,
        gallery_path: Path,
        settings: MatchSettings,
        *,
        live: bool,
        recheck_s: float = RECHECK_GAP_S,
        at_door: bool = False,
    ) -> None:
        self._gallery, self._watch = Gallery(gallery_path), GalleryWatch(gallery_path, wait_s=0 if live else WAIT_S)
        self._live, self._recheck_s, self._at_door = live, recheck_s, at_door
        self._surely_other_below = SURELY_OTHER_BELOW if "embedding" in settings.matchers else -math.inf
        self._tracks: dict[int, _Track] = {}
        self._job: Future[Callable[[], None]] | None = None
        self._complaint = ""
        self.last_step: VerifierStep | None = None
        self._gallery.revision()
        settings.require_models()
        with contextlib.ExitStack() as cleanup:
            self._worker = cleanup.enter_context(ThreadPoolExecutor(1))
            helper = EmbeddingProcess() if live and "embedding" in settings.matchers else None
            if helper:
                cleanup.callback(helper.close)
            self._recogniser, self._finder = Recogniser(settings, helper.embed if helper else None), FaceFinder()
            self._warm_up()
            self._enrolled = self._gallery.load(self._recogniser.describers)
            self._cleanup = cleanup.pop_all()

    def step(
        self,
        time_s: float,
        pixels: Pixels,
        faces: Sequence[Observation],
        follow: VerifierStep | None = None,
    ) -> list[Verdict]:
        """A verdict for each face. `pixels` need only be good during the call.

        Given the `last_step` of a live verifier to `follow`, jobs start and take effect when that one's did.
        """
        self._tracks = {face.track: self._follow(pixels, face) for face in faces}
        if follow is None or follow.idle:
            self._land()
        idle, revision = self._job is None, self._revision(time_s)
        if idle and revision is not None:
            if revision != self._enrolled.revision:
                self._job = self._worker.submit(self._reload, list(self._tracks.values()))
            elif follow is None or (follow.idle and follow.current):
                self._sample_one(time_s, pixels, faces)
        if not self._live and follow is None:
            self._land()
        # Someone may have been erased, so nobody matches until the gallery is known as it now is.
        current = revision == self._enrolled.revision and (follow is None or follow.current)
        self.last_step = VerifierStep(idle, current, self._enrolled.revision)
        return [self._tracks[face.track].tell(current=current) for face in faces]

    def close(self) -> None:
        self._cleanup.close()

    def _revision(self, time_s: float) -> bytes | None:
        """None while a live run cannot read the gallery."""
        try:
            return self._watch.revision(time_s)
        except InputError as error:
            self._complain(error)
            return None

    def _complain(self, error: InputError) -> None:
        if not self._live:
            raise error
        if not isinstance(error, GalleryBusyError) and str(error) != self._complaint:
            self._complaint = str(error)
            _log.warning("%s; nobody will match until it can be read", error)

    def _follow(self, pixels: Pixels, face: Observation) -> _Track:
        look = _look_of(pixels, face.points)
        if track := self._tracks.get(face.track):
            track.jumps += track.look.jumps(look)
        else:
            track = _Track(Evidence(self._recogniser), Continuity(look))
        if face.is_best or face.quality.score > track.best_quality:
            track.best_quality, track.has_new_best = face.quality.score, True
        return track

    def _land(self) -> None:
        if self._job and (not self._live or self._job.done()):
            job, self._job = self._job, None
            job.result()()

    def _sample_one(self, time_s: float, pixels: Pixels, faces: Sequence[Observation]) -> None:
        due = [
            face
            for face in faces
            if self._tracks[face.track].is_due(face.quality.score, time_s, *self._gaps_s(face))
            and not flaw(face_size_px(face.points), face.pose, face.quality)
        ]
        if due:
            face = min(due, key=lambda face: self._tracks[face.track].sampled_at_s)
            track = self._tracks[face.track]
            track.sampled_at_s, track.has_new_best, track.jumps_sampled = time_s, False, track.jumps
            track.sampled_quality = max(track.sampled_quality, face.quality.score)
            self._job = self._worker.submit(self._match, track, time_s, pixels.copy(), face.points)

    def _gaps_s(self, face: Observation) -> tuple[float, float]:
        """The time from one sample to the next, and to that of a new best frame.

        A stranger beside a known face, such as a poster at a door, must not take half of that face's samples.
        """
        verdict = self._tracks[face.track].verdict
        is_stranger = verdict.state == "unknown" and not verdict.verified
        is_beside_known = any(track.verdict.verified for track in self._tracks.values())
        if is_stranger and is_beside_known:
            return max(self._recheck_s, RECHECK_GAP_S), RECHECK_GAP_S
        return self._recheck_s, BEST_GAP_S

    def _match(self, track: _Track, time_s: float, pixels: Pixels, points: Floats) -> Callable[[], None]:
        """A job. Like `_reload`, it returns what must be done for its result to take effect."""
        landmarks = self._finder.refine(pixels, crop_around(points))
        if landmarks.logit <= 0:
            return lambda: None
        view = describe_sample(self._recogniser, take_sample(pixels, landmarks.points), time_s)
        return partial(self._judge_sample, track, track.evidence.add(view, self._enrolled))

    def _judge_sample(self, track: _Track, to_last: float) -> None:
        """Two names settle whether the face is new. Else its likeness `to_last` does, helped by a jump or a name."""
        self._judge(track)
        person, named = track.verdict.person, track.named
        is_suspect = person is not None or track.jumps_judged < track.jumps_sampled
        is_unlike = to_last < (OTHER_FACE_BELOW if is_suspect else self._surely_other_below)
        track.is_new_face, track.jumps_judged = person != named if person and named else is_unlike, track.jumps_sampled
        track.named = person if track.is_new_face else person or named
        if track.is_new_face:
            track.best_quality = track.sampled_quality = track.evidence.newest[0].quality

    def _reload(self, tracks: list[_Track]) -> Callable[[], None]:
        try:
            enrolled = self._gallery.load(self._recogniser.describers)
        except InputError as error:
            return partial(self._complain, error)
        if not self._live:
            enrolled = enrolled.only({person.id for person in self._enrolled.people})
        for track in tracks:
            track.evidence.rescore(enrolled)

        def take_effect() -> None:
            self._enrolled = enrolled
            for track in tracks:
                self._judge(track)
                track.named = track.verdict.person

        return take_effect

    def _judge(self, track: _Track) -> None:
        """The views together must pass the threshold, and the newest alone must at least favour the person."""
        if not track.evidence:
            return
        people, (newest, _) = self._enrolled.people, track.evidence.newest
        scores, supported = track.evidence.scores, track.evidence.supported_scores
        row = clear_winner(supported, self._recogniser.threshold(TRIES * max(len(people), 1)))
        track.verdict = Verdict(
            state="unknown" if row is None else "match",
            name=None if row is None else people[row].name,
            score=float(scores.max()) if people else None,
            person=None if row is None else people[row].id,
            verified=tuple(people[row].id for row in np.flatnonzero(supported >= self._recogniser.threshold(TRIES))),
            first_sample_s=track.evidence.since_s,
            last_sample_s=newest.time_s,
            gallery_size=len(people),
            scores={person.id: float(scores[at]) for at, person in enumerate(people)} if self._at_door else {},
        )

    def _warm_up(self) -> None:
        pixels, points = warm_up_input()
        self._finder.refine(pixels, crop_around(points))
        view = describe_sample(self._recogniser, take_sample(pixels, points))
        likeness(self._recogniser, view, view)
        Continuity(look := _look_of(pixels, points)).jumps(look)


def _look_of(pixels: Pixels, points: Floats) -> Appearance:
    return appearance_of(pixels, points, crop_around(points))

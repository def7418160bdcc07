"""Says who each tracked face is, from a few of its best frames."""

import logging
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import Crop
from streamasym.errors import InputError
from streamasym.face.finder import FaceFinder
from streamasym.face.network import crop_around
from streamasym.face.observation import Observation
from streamasym.identity.gallery import WAIT_S, Enrolled, Gallery
from streamasym.identity.gallery_file import GalleryBusyError
from streamasym.identity.matchers import Matcher
from streamasym.identity.matchers.asymmetry import AsymmetryMatcher
from streamasym.identity.sample import SAMPLE_PX, face_size_px, flaw, take_sample
from streamasym.identity.verdict import Verdict

MUCH_BETTER = 1.15
"""A frame whose quality is this many times that of every earlier sample is matched at once."""
NEARLY_BEST = 0.9
BEST_GAP_S = 0.5
RECHECK_GAP_S = 2.0
PROBES_KEPT = 3
# A file's time stamp can be too coarse to show a write.
FULL_LOOK_GAP_S = 0.5

_WAITING = Verdict("waiting")
_log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Track:
    probes: deque[Floats] = field(default_factory=lambda: deque(maxlen=PROBES_KEPT))
    verdict: Verdict = _WAITING
    sampled_at_s: float = -math.inf
    sampled_quality: float = 0.0
    best_quality: float = 0.0
    has_new_best: bool = False

    def is_due(self, quality: float, time_s: float) -> bool:
        gap_s = abs(time_s - self.sampled_at_s)
        return (
            gap_s >= RECHECK_GAP_S
            or quality > MUCH_BETTER * self.sampled_quality
            or (gap_s >= BEST_GAP_S and self.has_new_best and quality >= NEARLY_BEST * self.best_quality)
        )


class TrackVerifier:
    """Goes by the frames' own times, never by a clock, so a file gets the same verdicts on every run.

    Erasures always take effect on the next frame; enrolments do only when `live`.
    """

    def __init__(self, gallery_path: Path, *, live: bool) -> None:
        self._live = live
        self._matcher: Matcher = AsymmetryMatcher()
        self._enrolled = Gallery(gallery_path).load(self._matcher)
        self._gallery = Gallery(gallery_path, wait_s=0 if live else WAIT_S)
        self._stamp: tuple[int, ...] | None = None
        self._looked_at_s = -math.inf
        self._complaint = ""
        self._tracks: dict[int, _Track] = {}
        self._finder = FaceFinder()
        self._warm_up()

    def step(self, frame: int, time_s: float, pixels: Pixels, faces: Sequence[Observation]) -> list[Verdict]:
        """A verdict for each face. At most one face is sampled per frame, and nothing of `pixels` is kept."""
        self._tracks = {face.track: self._tracks.get(face.track) or _Track() for face in faces}
        if not faces or not self._follow_gallery(time_s):
            return [_WAITING] * len(faces)
        due = []
        for face in faces:
            track = self._tracks[face.track]
            if face.is_best:
                track.best_quality, track.has_new_best = face.quality.score, True
            if track.is_due(face.quality.score, time_s) and not flaw(
                face_size_px(face.points), face.pose, face.quality
            ):
                due.append(face)
        if due:
            self._sample(min(due, key=lambda face: self._tracks[face.track].sampled_at_s), time_s, pixels)
        return [self._tracks[face.track].verdict for face in faces]

    def close(self) -> None:
        """Drop everything known of the gallery and of the tracks."""
        self._tracks = {}
        self._enrolled = Enrolled(b"", [], np.empty(0, np.float32))

    def _warm_up(self) -> None:
        noise = np.random.default_rng(0).integers(0, 256, (SAMPLE_PX, SAMPLE_PX, 3), np.uint8)
        points = self._finder.settle(noise, Crop(SAMPLE_PX / 2, SAMPLE_PX / 2, SAMPLE_PX)).points
        self._matcher.features(take_sample(noise, points))

    def _sample(self, face: Observation, time_s: float, pixels: Pixels) -> None:
        track = self._tracks[face.track]
        track.sampled_at_s, track.has_new_best = time_s, False
        track.sampled_quality = max(track.sampled_quality, face.quality.score)
        sighting = self._finder.settle(pixels, crop_around(face.points))
        if sighting.logit > 0:
            track.probes.append(self._matcher.features(take_sample(pixels, sighting.points)))
            track.verdict = self._judge(track.probes)

    def _judge(self, probes: Sequence[Floats]) -> Verdict:
        """A match needs one of the last probes to pass the threshold, and no two of them to name different people."""
        owners = self._enrolled.owners
        if not probes:
            return _WAITING
        if not owners:
            return Verdict("unknown")
        scores = np.array([self._matcher.scores(probe, self._enrolled.features) for probe in probes])
        passed = scores.max(axis=1) >= self._matcher.threshold(len(owners))
        names = {owners[row].name for row in scores.argmax(axis=1)[passed]}
        best = float(scores.max())
        return Verdict("match", names.pop(), best) if len(names) == 1 else Verdict("unknown", None, best)

    def _follow_gallery(self, time_s: float) -> bool:
        """Take up any change. False while the gallery cannot be read, since someone may have been erased."""
        stamp = _file_stamp(self._gallery.path)
        if stamp and stamp == self._stamp and abs(time_s - self._looked_at_s) < FULL_LOOK_GAP_S:
            return True
        self._stamp = None
        try:
            if (revision := self._gallery.revision()) != self._enrolled.revision:
                self._enrolled = self._gallery.load(self._matcher) if self._live else self._less_erased(revision)
                for track in self._tracks.values():
                    track.verdict = self._judge(track.probes)
        except InputError as error:
            if not self._live:
                raise
            if not isinstance(error, GalleryBusyError) and str(error) != self._complaint:
                self._complaint = str(error)
                _log.warning("%s; nobody will match until it can be read", error)
            return False
        self._stamp, self._looked_at_s, self._complaint = stamp, time_s, ""
        return True

    def _less_erased(self, revision: bytes) -> Enrolled:
        present, owners = {person.id for person in self._gallery.people()}, self._enrolled.owners
        rows = [row for row, owner in enumerate(owners) if owner.id in present]
        return Enrolled(revision, [owners[row] for row in rows], self._enrolled.features[rows])


def _file_stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns

"""Takes samples from a photo, a folder, a clip or a camera."""

import contextlib
import os
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.estimator import Estimator
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.thermal import is_thermal
from streamasym.face.observation import Observation
from streamasym.face.tracking.tracker import Tracker
from streamasym.identity.guidance import Guide
from streamasym.identity.sample import Sample, face_size_px, flaw, take_sample
from streamasym.identity.selection import BestViews
from streamasym.media.files import printable
from streamasym.media.frame import Frame
from streamasym.media.images import IMAGE_SUFFIXES, read_image
from streamasym.media.live import LatestFrame
from streamasym.media.source import Source
from streamasym.media.sources import open_source, path_of

SAMPLES_PER_TRACK = 5
LONGEST_LIVE_S = 30.0
PHOTO_SUFFIXES = IMAGE_SUFFIXES - {".gif"}
CLIP_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".gif", ".mpg", ".mpeg", ".ts", ".mts", ".wmv", ".3gp"}
)

SourceSpec = str | int | Path
Watcher = Callable[[Frame, Sequence[Observation], str], None]
"""Is shown each frame of a live source, with its faces and what the person should do."""


@dataclass
class Capture:
    """`shots` holds the usable samples of each face or track, the most prominent first, and each best first.

    With no usable sample, `poor` is the best of the others, if a face was seen, and `flaw` says what it lacks.
    `crowd` says where two faces were seen together.
    """

    name: str
    shots: list[list[Sample]] = field(default_factory=list)
    poor: Sample | None = None
    flaw: str | None = None
    crowd: str | None = None

    @property
    def refusal(self) -> str:
        return f"{self.name}: no usable face: {self.flaw}" if self.flaw else f"{self.name}: no face found"


class ClipSampler:
    """Gathers the best, mutually different frames of each track."""

    def __init__(self, name: str, finder: FaceFinder) -> None:
        self._capture, self._finder = Capture(name), finder
        self._views: dict[int, BestViews] = {}
        self._prominence: Counter[int] = Counter()
        self._reasons: Counter[str] = Counter()

    def add(self, time_s: float, pixels: Pixels, faces: Sequence[Observation], normalised: Sequence[Floats]) -> None:
        capture = self._capture
        if len(faces) > 1 and not capture.crowd:
            capture.crowd = f"shows {len(faces)} faces at {time_s:.1f} s"
        for face, picture in zip(faces, normalised, strict=True):
            size_px = face_size_px(face.points)
            if reason := flaw(size_px, face.pose, face.quality):
                self._reasons[reason] += 1
                if not self._views and (capture.poor is None or face.quality.score > capture.poor.quality.score):
                    capture.poor = take_sample(pixels, face.points)
                continue
            self._prominence[face.track] += round(size_px)
            views = self._views.setdefault(face.track, BestViews(SAMPLES_PER_TRACK))
            if views.wants(face.quality.score, picture):
                sighting = self._finder.refine(pixels, crop_around(face.points))
                if sighting.logit > 0:
                    views.offer(take_sample(pixels, sighting.points))

    def finish(self) -> Capture:
        shots = (self._views[track].samples for track, _ in self._prominence.most_common())
        self._capture.shots = [samples for samples in shots if samples]
        self._capture.flaw = self._reasons.most_common(1)[0][0] if self._reasons else None
        return self._capture


class Capturer:
    """A live source is watched until its `steps` are done, or for half a minute."""

    def __init__(self, steps: Sequence[str], *, mirrored: bool = False, watcher: Watcher | None = None) -> None:
        self._steps, self._mirrored, self._watcher = steps, mirrored, watcher

    @cached_property
    def _finder(self) -> FaceFinder:
        return FaceFinder()

    def capture(self, spec: SourceSpec) -> Capture:
        """A folder is taken as the frames of a clip. Raises InputError for a source that cannot be read."""
        path = path_of(spec)
        if path and path.suffix.lower() in PHOTO_SUFFIXES and not os.path.isdir(path):  # noqa: PTH112
            return self._from_photo(path)
        with open_source(spec, mirrored=self._mirrored) as source:
            return self._from_clip(source)

    def _from_photo(self, path: Path) -> Capture:
        image = read_image(path)
        image = image[:, ::-1].copy() if self._mirrored else image
        faces, capture = self._finder.find(image, every_face=True), Capture(printable(path))
        if len(faces) > 1:
            capture.crowd = f"shows {len(faces)} faces"
        for largest in faces[:1]:
            sample = take_sample(image, largest.points)
            capture.flaw = flaw(sample.face_px, sample.pose, sample.quality)
            if is_thermal(image, largest.points):
                capture.flaw = "the picture is thermal"
            capture.shots, capture.poor = ([], sample) if capture.flaw else ([[sample]], None)
        return capture

    def _from_clip(self, source: Source) -> Capture:
        tracker, estimator, guide = Tracker(), Estimator(), Guide(self._steps)
        sampler = ClipSampler(source.name, self._finder)
        with contextlib.closing(_for_a_while(source) if source.live else (frame for frame in source)) as frames:
            for frame in frames:
                faces, normalised = estimator.from_tracked(frame.pixels, tracker.step(frame.pixels, frame.time_s))
                sampler.add(frame.time_s, frame.pixels, faces, normalised)
                if source.live:
                    prompt = guide.step(frame.time_s, faces)
                    if self._watcher:
                        self._watcher(frame, faces, prompt)
                    if guide.progress == 1:
                        break
        return sampler.finish()


def _for_a_while(source: Source) -> Generator[Frame, None, None]:
    end_s = time.monotonic() + LONGEST_LIVE_S
    with LatestFrame(source, paced=False) as latest, contextlib.suppress(EOFError):
        while (left_s := end_s - time.monotonic()) > 0:
            if newest := latest.take(left_s):
                yield newest.frame

"""Enrol a person from photos, folders, clips or a camera."""

import logging
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from streamasym.errors import InputError, NoFaceError
from streamasym.face.estimator import Estimator
from streamasym.face.finder import FaceFinder
from streamasym.face.network import crop_around
from streamasym.face.normalizer import locate, normalise_located
from streamasym.face.tracker import Tracker
from streamasym.identity.gallery import Gallery, Person
from streamasym.identity.matchers.asymmetry import AsymmetryMatcher
from streamasym.identity.names import clean_name
from streamasym.identity.sample import Sample, face_size_px, flaw, take_sample
from streamasym.identity.selection import BestViews
from streamasym.media.files import printable
from streamasym.media.frame import Frame
from streamasym.media.images import IMAGE_SUFFIXES, read_image
from streamasym.media.live import LatestFrame
from streamasym.media.sources import Source, open_source

SAMPLES_PER_CLIP = 5
SAMPLES_PER_FOLDER = 10
LIVE_S = 8.0
COMPARABLE_QUALITY = 0.5
"""A shot poorer than this share of the best one says nothing of who it shows."""
PHOTO_SUFFIXES = IMAGE_SUFFIXES - {".gif"}
CLIP_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".gif", ".mpg", ".mpeg", ".ts", ".mts", ".wmv", ".3gp"}
)

_log = logging.getLogger(__name__)


def enroll(
    name: str, sources: Sequence[str | int | Path], gallery_path: str | Path, *, mirrored: bool = False
) -> Person:
    """Add the face in every source to a person, or raise and write nothing.

    A source that shows two people is an InputError, and one with no usable face a NoFaceError.
    """
    return Enroller(gallery_path, mirrored=mirrored).enroll(name, sources)


class Enroller:
    """Enrols any number of people with one set of networks and one check of the gallery."""

    def __init__(self, gallery_path: str | Path, *, mirrored: bool = False, live_s: float = LIVE_S) -> None:
        self._gallery = Gallery(gallery_path)
        self._gallery.check(allow_new=True)
        self._mirrored, self._live_s = mirrored, live_s
        self._matcher = AsymmetryMatcher()

    @cached_property
    def _finder(self) -> FaceFinder:
        return FaceFinder()

    def enroll(self, name: str, sources: Sequence[str | int | Path]) -> Person:
        name = clean_name(name)
        if not sources:
            raise InputError(f"{name}: no photo, clip or camera to enrol from")
        samples = [sample for source in sources for sample in self._from_source(source)]
        return self._gallery.add(name, samples, [self._matcher])

    def _from_source(self, spec: str | int | Path) -> list[Sample]:
        is_path = isinstance(spec, Path) or (isinstance(spec, str) and not spec.isdigit() and "://" not in spec)
        if is_path and os.path.isdir(spec):  # noqa: PTH112 (Path.is_dir raises on a forbidden or overlong path)
            return self._from_folder(Path(str(spec)))
        if is_path and Path(str(spec)).suffix.lower() in PHOTO_SUFFIXES:
            return [self._from_photo(Path(str(spec)))]
        with open_source(spec, mirrored=self._mirrored) as source:
            return self._from_clip(source.name, _for_a_while(source, self._live_s) if source.live else source)

    def _from_folder(self, folder: Path) -> list[Sample]:
        """Files with no usable face are passed over, as long as one has."""
        paths = [path for path in visible_entries(folder) if path.suffix.lower() in PHOTO_SUFFIXES | CLIP_SUFFIXES]
        if not paths:
            raise InputError(f"{printable(folder)}: the folder holds no photos or clips")
        views, refusals = BestViews(SAMPLES_PER_FOLDER), []
        for path in paths:
            try:
                for sample in self._from_source(path):
                    views.offer(sample)
            except NoFaceError as error:
                refusals.append(str(error))
        if not views.samples:
            others = f" (nor in the {len(refusals) - 1} more in its folder)" if len(refusals) > 1 else ""
            raise NoFaceError(refusals[0] + others)
        for refusal in refusals:
            _log.warning("%s; passed over", refusal)
        return views.samples

    def _from_photo(self, path: Path) -> Sample:
        image = read_image(path)
        if self._mirrored:
            image = image[:, ::-1].copy()
        faces = self._finder.find(image, every_face=True)
        if not faces:
            raise NoFaceError(f"{printable(path)}: no face found")
        if len(faces) > 1:
            raise InputError(f"{printable(path)}: shows {len(faces)} faces; enrol from a picture of one person")
        sample = take_sample(image, faces[0].points)
        if reason := flaw(sample.face_px, sample.pose, sample.quality):
            raise NoFaceError(f"{printable(path)}: no usable face: {reason}")
        return sample

    def _from_clip(self, name: str, frames: Iterable[Frame]) -> list[Sample]:
        tracker, estimator = Tracker(), Estimator()
        tracks: dict[int, BestViews] = {}
        reasons: Counter[str] = Counter()
        for frame in frames:
            faces = [locate(frame.pixels, face) for face in tracker.step(frame.pixels, frame.time_s)]
            if len(faces) > 1:
                raise InputError(f"{name}: shows {len(faces)} faces at {frame.time_s:.1f} s; enrol one person alone")
            normalised = [normalise_located(frame.pixels, face) for face in faces]
            for face in estimator.step(frame.pixels, faces, normalised):
                if reason := flaw(face_size_px(face.points), face.pose, face.quality):
                    reasons[reason] += 1
                    continue
                views = tracks.setdefault(face.track, BestViews(SAMPLES_PER_CLIP))
                if views.wants(face.quality.score, normalised[0]):
                    sighting = self._finder.settle(frame.pixels, crop_around(face.points))
                    if sighting.logit > 0:
                        views.offer(take_sample(frame.pixels, sighting.points))
        shots = [views.samples for views in tracks.values() if views.samples]
        if not shots:
            cause = f"no usable face: {reasons.most_common(1)[0][0]}" if reasons else "no face found"
            raise NoFaceError(f"{name}: {cause}")
        return self._best_shot(name, shots)

    def _best_shot(self, name: str, shots: list[list[Sample]]) -> list[Sample]:
        """After a cut the face may be another person's, so only one track is kept, and the rest must resemble it."""
        best = max(shots, key=lambda samples: samples[0].quality.score)
        enrolled = np.array([self._matcher.features(sample) for sample in best])
        for shot in shots:
            if shot is best or shot[0].quality.score < COMPARABLE_QUALITY * best[0].quality.score:
                continue
            score = max(self._matcher.scores(self._matcher.features(sample), enrolled).max() for sample in shot)
            if score < self._matcher.threshold(1):
                raise InputError(f"{name}: its shots may show different people; enrol from one unbroken shot")
        return best


def visible_entries(folder: Path) -> list[Path]:
    """What a file manager would show of a folder, by name."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"{printable(folder)}: {error.strerror}") from error


def _for_a_while(source: Source, seconds: float) -> Iterator[Frame]:
    _log.warning("%s: look at the camera for %.0f s; move a little, and smile once", source.name, seconds)
    end_s = time.monotonic() + seconds
    with LatestFrame(source, paced=False) as latest:
        while (left_s := end_s - time.monotonic()) > 0:
            try:
                newest = latest.take(left_s)
            except EOFError:
                return
            if newest:
                yield newest.frame

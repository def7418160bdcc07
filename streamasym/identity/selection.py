"""Keep a few of the best views of a face, no two of them nearly the same."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.normalizer import normalise_face
from streamasym.identity.sample import Sample

NEARLY_SAME_CORRELATION = 0.97
_THUMBNAIL_PX = 32


@dataclass(frozen=True, slots=True)
class _View:
    sample: Sample
    thumbnail: Floats


class BestViews:
    """Keeps the best samples that differ, up to `limit` of them."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._views: list[_View] = []

    @property
    def samples(self) -> list[Sample]:
        """The best first."""
        return [view.sample for view in self._views]

    def wants(self, quality: float, normalised: Floats) -> bool:
        """Whether a face would be kept, which is cheaper to ask than its sample is to take."""
        better = [view for view in self._views if view.sample.quality.score >= quality]
        thumbnail = _thumbnail(normalised)
        return len(better) < self._limit and not any(nearly_same(view.thumbnail, thumbnail) for view in better)

    def offer(self, sample: Sample) -> None:
        normalised = normalise_face(sample.pixels, sample.points)
        if self.wants(sample.quality.score, normalised):
            new = _View(sample, _thumbnail(normalised))
            views = [new, *(view for view in self._views if not nearly_same(view.thumbnail, new.thumbnail))]
            self._views = sorted(views, key=lambda view: -view.sample.quality.score)[: self._limit]


def _thumbnail(normalised: Floats) -> Floats:
    small = cv2.resize(normalised, (_THUMBNAIL_PX, _THUMBNAIL_PX), interpolation=cv2.INTER_AREA).ravel()
    small = small - small.mean()
    return small / max(float(np.linalg.norm(small)), 1e-6)


def thumbnail_of(sample: Sample) -> Floats:
    """What `nearly_same` compares."""
    return _thumbnail(normalise_face(sample.pixels, sample.points))


def nearly_same(first: Floats, second: Floats) -> bool:
    return bool(first @ second > NEARLY_SAME_CORRELATION)

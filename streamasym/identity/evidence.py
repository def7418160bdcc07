"""What a few views of one face say of who it is."""

from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.identity.gallery import Enrolled
from streamasym.identity.recogniser import Features, Recogniser
from streamasym.identity.sample import Sample
from streamasym.identity.selection import nearly_same, thumbnail_of

MAX_VIEWS = 5
# Below this log-likelihood ratio, two views are taken to show two people.
OTHER_FACE_BELOW = -2.0
# Of two people who both pass, the first must lead by this much to be named.
CLEAR_LEAD = 1.0


@dataclass(frozen=True, slots=True)
class View:
    """One sample, described."""

    features: Features
    thumbnail: Floats
    quality: float
    time_s: float = 0.0


def view_of(recogniser: Recogniser, sample: Sample, time_s: float = 0.0) -> View:
    return View(recogniser.describe(sample), thumbnail_of(sample), sample.quality.score, time_s)


def likeness(recogniser: Recogniser, first: View, second: View) -> float:
    """The log-likelihood ratio that two views show one person."""
    alone = {name: template[None] for name, template in recogniser.template([first.features]).items()}
    return float(recogniser.scores(second.features, alone)[0])


class Evidence:
    """The latest few views that differ, each with its score for every enrolled person.

    Views of one face in one sitting err together, so their scores are averaged and never added.
    """

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._views: list[tuple[View, Floats]] = []
        self.since_s = 0.0

    def __bool__(self) -> bool:
        return bool(self._views)

    @property
    def newest(self) -> tuple[View, Floats]:
        return self._views[-1]

    @property
    def scores(self) -> Floats:
        weights = [view.quality + 1e-6 for view, _ in self._views]
        return np.average([scores for _, scores in self._views], axis=0, weights=weights)

    def add(self, view: View, enrolled: Enrolled) -> None:
        """A view takes the place of any that is nearly the same, and of all if it shows another face."""
        if not self._views or likeness(self._recogniser, self.newest[0], view) < OTHER_FACE_BELOW:
            self._views, self.since_s = [], view.time_s
        different = [earlier for earlier in self._views if not nearly_same(earlier[0].thumbnail, view.thumbnail)]
        self._views = [*different, (view, score(self._recogniser, view, enrolled))][-MAX_VIEWS:]

    def rescore(self, enrolled: Enrolled) -> None:
        """Follow a change in the gallery."""
        self._views = [(view, score(self._recogniser, view, enrolled)) for view, _ in self._views]


def score(recogniser: Recogniser, view: View, enrolled: Enrolled) -> Floats:
    """A log-likelihood ratio for each of `enrolled.people`."""
    return recogniser.scores(view.features, enrolled.templates) if enrolled.people else np.empty(0)


def clear_winner(scores: Floats, threshold: float) -> int | None:
    """The row of the one person whom the scores name, if they name one."""
    passed = np.flatnonzero(scores >= threshold)
    best_first = passed[np.argsort(-scores[passed])]
    if len(passed) == 1 or (len(passed) > 1 and scores[best_first[0]] - scores[best_first[1]] >= CLEAR_LEAD):
        return int(best_first[0])
    return None

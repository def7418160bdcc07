"""Kubanek and Bobulski 2017, section 3: one photo trains each person's model, and one more tests it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.result import Result
from streamasym.studies.acquisition import Acquired, hmm_matchers
from streamasym.studies.curves import EqualError
from streamasym.studies.photos import Photo
from streamasym.studies.rates import Rate
from streamasym.studies.verification import Pairs, ScoreSheet, one_photo_pairs, rank1_error


@dataclass(frozen=True, slots=True)
class Published:
    """Shares, on 500 people."""

    database: str
    far: float
    frr: float


# Tables 2 and 3, by preselection and variant.
PUBLISHED = {
    (True, 1): (Published("MK", 0.00635, 0.00762), Published("CASIA", 0.00792, 0.00919)),
    (True, 2): (Published("MK", 0.00307, 0.00361), Published("CASIA", 0.00736, 0.00814)),
    (False, 1): (Published("MK", 0.01145, 0.01327), Published("CASIA", 0.02065, 0.02143)),
    (False, 2): (Published("MK", 0.00934, 0.00979), Published("CASIA", 0.01994, 0.02028)),
}


@dataclass(frozen=True, slots=True)
class HmmResult:
    """The paper set its threshold on its test scores, where FAR and FRR nearly meet; so ours is at the EER."""

    coding: str
    variant: int
    eer: EqualError
    rank1_error: Rate
    published: tuple[Published, ...]


@dataclass(frozen=True, slots=True)
class OnePhotoResult:
    """`skipped` is the reason if there are no `results`."""

    preselected: bool
    results: list[HmmResult]
    skipped: str | None = None


def one_photo_protocol(
    photos: Sequence[Photo], captures: Sequence[Result[Acquired]], *, preselected: bool
) -> tuple[OnePhotoResult, ScoreSheet | None]:
    faces = {at: each.value for at, each in enumerate(captures) if each.value and each.value.observations}
    kept = np.array([at for at, face in faces.items() if face.preselected or not preselected], np.intp)
    pairs = one_photo_pairs(photos, kept, one_probe=True)
    if not pairs.testable:
        kind = "a preselected photo" if preselected else "a face"
        across = " from another session" if photos[0].session else ""
        return OnePhotoResult(preselected, [], f"it needs two people with {kind}, and a second{across} of one"), None
    sheet, results = ScoreSheet(pairs, {name: _scores(name, faces, pairs) for name in hmm_matchers()}), []
    for name, scores in sheet.scores.items():
        coding, variant = name.split("_")
        eer, published = pairs.comparisons(scores).trade_off()[0], PUBLISHED[preselected, int(variant)]
        results.append(HmmResult(coding, int(variant), eer, rank1_error(pairs, scores), published))
    return OnePhotoResult(preselected, results), sheet


def _scores(name: str, faces: Mapping[int, Acquired], pairs: Pairs) -> Floats:
    matcher = hmm_matchers()[name]
    models = np.stack([matcher.template(faces[at].observations[name][None]) for at in np.unique(pairs.enrolled)])
    return np.concatenate([matcher.scores(faces[at].observations[name], models) for at in np.unique(pairs.probes)])

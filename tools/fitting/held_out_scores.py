"""Every matcher's scores for pairs of people that its background has not seen.

Each two of the corpus's four folds make a half, scored by matchers fitted on the other half; so any two people meet.
If STREAMASYM_CORPUS is set, the scores are kept beside it until the corpus or the code behind them changes.
"""

import itertools
import os
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.identity.conditions import Conditions
from streamasym.identity.sample import flaw
from tools.fitting.identity_corpus import FOLDS, corpus

ROOT = Path(__file__).parents[2]
HALVES = list(itertools.combinations(range(FOLDS), 2))
_FITTERS = {
    "asymmetry": "tools.fitting.appearance",
    "fisher": "tools.fitting.appearance",
    "hmm": "tools.fitting.hmm",
    "embedding": "tools.fitting.embedding",
}


@dataclass(frozen=True)
class Faces:
    """Columns with a row for each probe or template. `members` are a row's items in the corpus."""

    members: list[list[int]]
    dataset: np.ndarray
    person: np.ndarray
    fold: np.ndarray
    view: np.ndarray
    condition: np.ndarray
    usable: np.ndarray
    conditions: Floats


@cache
def faces() -> Faces:
    """Every item alone, in the corpus's order; then templates of several, whose `condition` is "several"."""
    items, rng = corpus(), np.random.default_rng(0)
    usable = [not flaw(item.sample.face_px, item.sample.pose, item.sample.quality) for item in items]
    enrolled = defaultdict(list)
    for index, item in enumerate(items):
        if is_enrolment_view(item.view):
            enrolled[item.person].append(index)
    members = [[index] for index in range(len(items))]
    for indices in enrolled.values():
        members += [rng.permutation(indices)[:count].tolist() for count in (2, 5, 10)]
    described = np.array([Conditions().features(item.sample) for item in items])
    first = [items[group[0]] for group in members]
    return Faces(
        members,
        *(np.array([getattr(item, key) for item in first]) for key in ("dataset", "person", "fold", "view")),
        np.array([item.condition for item in items] + ["several"] * (len(members) - len(items))),
        np.array([all(usable[index] for index in group) for group in members]),
        np.array([Conditions().template(described[group]) for group in members]),
    )


def is_enrolment_view(view: str) -> bool:
    """London's neutral photo, Pointing'04's first series, or one of ORL's first five."""
    return view in ("neutral_front", "1", "2", "3", "4", "5") or view.startswith("1,")


@cache
def pairs(half: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of probe and template in every pair from one data set, but for two versions of one photo."""
    table = faces()
    rows = np.flatnonzero(np.isin(table.fold, half))
    probe, template = rows[table.condition[rows] != "several", None], rows[None]
    enrolment = np.array([is_enrolment_view(view) for view in table.view])
    several = table.condition == "several"
    shared = np.where(several[template], enrolment[probe], table.view[probe] == table.view[template])
    wanted = (table.dataset[probe] == table.dataset[template]) & ~(
        shared & (table.person[probe] == table.person[template])
    )
    at_probe, at_template = np.nonzero(wanted)
    return rows[at_probe], rows[at_template]


@cache
def scores(name: str, half: tuple[int, ...]) -> Floats:
    """One matcher's score for each of `pairs(half)`."""
    if name == "embedding" or not (kept := os.environ.get("STREAMASYM_CORPUS")):
        return _scores(name, half)
    corpus()
    made = Path(kept).stat().st_mtime_ns
    stamp = zlib.crc32(f"{made} {half}".encode() + np.array(pairs(half)).tobytes(), code_stamp(name))
    path = Path(f"{kept}.{name}.{stamp:08x}.npy")
    if not path.exists():
        np.save(path, _scores(name, half))
    return np.load(path)


def code_stamp(name: str, root: Path = ROOT) -> int:
    """A checksum of all that a matcher's scores rest on: the matchers, which share code, and its fitting."""
    fitter = _FITTERS[name].replace(".", "/")
    patterns = ["streamasym/identity/matchers/*.*", "streamasym/identity/*.py", "streamasym/core/*.py"]
    patterns += ["streamasym/face/**/*.py", f"{fitter}.py", "tools/fitting/held_out_scores.py"]
    return zlib.crc32(b"".join(path.read_bytes() for pattern in patterns for path in sorted(root.glob(pattern))))


def _scores(name: str, half: tuple[int, ...]) -> Floats:
    items, (probes, templates) = corpus(), pairs(half)
    fit = getattr(import_module(_FITTERS[name]), f"fit_{name}")
    matcher = fit([item for item in items if item.fold not in half])
    features = {
        row: items[row].embedding if name == "embedding" else matcher.features(items[row].sample)
        for row in np.unique(probes)
    }
    rows, columns = np.unique(templates, return_inverse=True)
    gallery = np.array([matcher.template(np.array([features[i] for i in faces().members[row]])) for row in rows])
    table = np.array([matcher.scores(probe, gallery) for probe in features.values()], np.float32)
    return table[np.unique(probes, return_inverse=True)[1], columns]

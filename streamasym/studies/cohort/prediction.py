"""Section 4.4's regression made sound: features and penalty are chosen without the members that score them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from streamasym.core.arrays import Floats, Indices
from streamasym.core.variance_ratio import variance_ratio
from streamasym.studies.cohort.features import pooled, standardised
from streamasym.studies.cohort.permutation import ALPHA

OUTER_FOLDS, INNER_FOLDS = 5, 3
CELL = 4
PENALTIES = np.array([30.0, 3.0, 0.3])
_NEWTON_STEPS = 6


@dataclass(frozen=True, slots=True)
class Prediction:
    """`balanced_accuracy` is the mean over groups of the share of held-out members that are put in theirs."""

    balanced_accuracy: float
    chance: float
    p: float
    shuffles: int


def nested_prediction(maps: Floats, labels: Indices, most_shuffles: int, rng: np.random.Generator) -> Prediction:
    """Shuffling stops once p cannot come under `ALPHA`, as in Besag and Clifford 1991."""
    columns, chance = standardised(pooled(maps, CELL)), 1 / (int(labels.max()) + 1)
    order = rng.permutation(len(labels))
    columns, labels = columns[order], labels[order]
    accuracy, reached = _nested_accuracy(columns, labels), 0
    for done in range(1, most_shuffles + 1):
        reached += _nested_accuracy(columns, rng.permutation(labels)) >= accuracy - 1e-9
        if reached >= max(ALPHA * (most_shuffles + 1), 1):
            return Prediction(accuracy, chance, reached / done, done)
    return Prediction(accuracy, chance, (reached + 1) / (most_shuffles + 1), most_shuffles)


def _nested_accuracy(columns: Floats, labels: Indices) -> float:
    right = np.empty(len(labels))
    for held in _folds(labels, OUTER_FOLDS):
        rest, rest_labels = columns[~held], labels[~held]
        inner = np.empty((len(PENALTIES), len(rest)))
        for tried in _folds(rest_labels, INNER_FOLDS):
            inner[:, tried] = _predict(rest[~tried], rest_labels[~tried], rest[tried], PENALTIES) == rest_labels[tried]
        best = PENALTIES[[np.argmax(inner @ _balance(rest_labels))]]
        right[held] = _predict(rest, rest_labels, columns[held], best)[0] == labels[held]
    return float(right @ _balance(labels) / len(labels))


def _folds(labels: Indices, count: int) -> Floats:
    """A mask for each fold. Each group is dealt evenly among them."""
    return np.argsort(np.argsort(labels, kind="stable")) % count == np.arange(count)[:, None]


def _balance(labels: Indices) -> Floats:
    """Weights with a mean of one, by which every group counts the same."""
    sizes = np.bincount(labels)
    return len(labels) / (len(sizes) * sizes[labels])


def _predict(train: Floats, labels: Indices, test: Floats, penalties: Floats) -> Indices:
    """For each penalty, by a ridge logistic regression of each group against the rest, on the top 1 % of columns.

    It is fitted here, all at once, because a test needs thousands of these tiny fits.
    """
    chosen = np.argsort(variance_ratio(train, labels))[-max(train.shape[1] // 100, 1) :]
    known, asked = (np.column_stack([rows[:, chosen], np.ones(len(rows))]) for rows in (train, test))
    targets, balance = labels == np.arange(labels.max() + 1)[:, None], _balance(labels)
    ridge = penalties[:, None, None] * np.r_[np.ones(len(chosen)), 1e-3]
    slopes = np.zeros((len(penalties), len(targets), known.shape[1]))
    for _ in range(_NEWTON_STEPS):
        fitted = expit(slopes @ known.T)
        gradient = (balance * (fitted - targets)) @ known + ridge * slopes
        curvature = (known.T * (balance * fitted * (1 - fitted))[..., None, :]) @ known
        slopes -= np.linalg.solve(curvature + ridge[..., None] * np.eye(known.shape[1]), gradient[..., None])[..., 0]
    return (slopes @ asked.T).argmax(axis=1)

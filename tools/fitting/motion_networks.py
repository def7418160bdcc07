"""Trains the two perceptrons of the moving face: how far a shape is from rest, and which expressions it makes."""

import numpy as np
import torch
from torch import nn

from streamasym.face.landmarks.points import Point
from streamasym.face.model.head import INNER_BROW, NETWORK_BROW, NOMINAL_WIDTH_MM, OUT, PLACES, SIGNS, UP, head_shape
from streamasym.face.movement.actions import COLUMNS, distances_mm
from streamasym.face.movement.results import Expression
from tools.fitting.motion_examples import RESTS, Kind, Sitting

UNITS, STEPS, BATCH = 48, 4000, 256
DRAWS = {Kind.RENDERED: 1, Kind.WARPED: 1, Kind.TURNED: 3, Kind.SMILING: 20}
"""How often a picture of each kind is drawn."""
MADE_FROM_MM = np.array([2.5, 0.0, 2.0, 2.5, 2.0, 2.0])
"""For each of `COLUMNS`, the true move from which it counts. The eyes count once nearly all of a gap has closed."""
SCOWLS = ("disgust", "snarl", "pressed", "grimace")
_SIDE = [
    *((point, UP) for point in (Point.BROW_RIGHT, Point.LID_UPPER_RIGHT, INNER_BROW)),
    (INNER_BROW, OUT),
    *((point, axis) for point in (Point.NOSE_WING_RIGHT, Point.MOUTH_RIGHT) for axis in (OUT, UP)),
    *((point, UP) for point in range(Point.UPPER_LIP_OUTER_RIGHT, Point.UPPER_LIP_OUTER_MIDDLE, 2)),
    (NETWORK_BROW, UP),
]
_MIDDLE = [(point, UP) for point in (*range(Point.UPPER_LIP_OUTER_MIDDLE, Point.PHILTRUM_GROOVE), Point.CHIN)]
_CUES = [*((point + side, axis) for side in (0, 1) for point, axis in _SIDE), *_MIDDLE]
MIRRORED = np.r_[len(_SIDE) : 2 * len(_SIDE), : len(_SIDE), 2 * len(_SIDE) : len(_CUES)]
IS_UPPER = np.array([point < Point.NOSE_WING_RIGHT or point >= INNER_BROW for point, _ in _CUES])
SLIP_SHARES = np.array([0.04 if point in (Point.BROW_RIGHT, Point.BROW_LEFT) else 0.004 for point, _ in _CUES])


def posture_matrix() -> np.ndarray:
    """From flat places to the few that the perceptrons see, with the gap between the lids for the upper lid."""
    matrix = np.zeros((PLACES, 2, len(_CUES)))
    for column, (point, axis) in enumerate(_CUES):
        matrix[point, axis, column] = 1
        if point in (Point.LID_UPPER_RIGHT, Point.LID_UPPER_LEFT):
            matrix[point + 2, axis, column] = -1
    return matrix.reshape(2 * PLACES, -1)


def builds() -> np.ndarray:
    """Ways in which people differ at rest beyond what London's do, each as one SD of the posture."""
    points, axes = np.array(_CUES).T
    names = np.array([Point(point).name if point < INNER_BROW else "BROW" for point in points])

    def of(word: str, axis: int = UP) -> np.ndarray:
        return (np.char.find(names, word) >= 0) * (axes == axis) * 1.0

    lips, corners = of("LIP"), of("MOUTH")
    return np.array(
        [
            *(3.5 * of("BROW"), 1.5 * of("BROW") * (points < INNER_BROW), 1.2 * of("BROW", OUT), 1.2 * of("LID")),
            *(2.5 * (lips + corners + of("CHIN")), 3.0 * of("CHIN"), 1.5 * of("NOSE"), 2.5 * of("NOSE", OUT)),
            *(1.5 * of("MOUTH", OUT), 1.5 * corners, 1.2 * of("UPPER_LIP_OUTER"), 1.2 * of("LOWER_LIP_OUTER")),
        ]
    )


def effort(moves: np.ndarray) -> np.ndarray:
    """What the expressiveness is to match: half of each brow's and each half mouth's move, and a quarter of a lid's."""
    sides = moves[:, : 2 * len(_SIDE)].reshape(len(moves), 2, -1)
    mouth = np.sqrt((sides[..., 6:8] ** 2).sum(axis=2) + (sides[..., 8:12] ** 2).mean(axis=2))
    return (np.abs(sides[..., 0]) / 2 + np.abs(sides[..., 1]) / 4 + mouth / 2).sum(axis=1)


class Pool:
    """All pictures' postures and labels, from which pairs of a rest and an expression are drawn and varied."""

    def __init__(self, examples: list[Sitting]) -> None:
        self._random, parts, first = np.random.default_rng(0), [], 0
        for sitting in (each for each in examples if each.rests_first):
            parts.append(self._of(sitting, first))
            first += len(sitting.faces)
        self.postures, self.moves, self.true, self.labels, self.counts, self.made, self.first, self.rests, draws = map(
            np.concatenate, zip(*parts, strict=True)
        )
        self._odds, real = draws / draws.sum(), self.postures[np.unique(self.first[draws > 1])]
        real = np.vstack([real, real[:, MIRRORED]])
        self._builds = builds()
        self.mean, self._people = real.mean(axis=0), real - real.mean(axis=0)

    @staticmethod
    def _of(sitting: Sitting, first: int) -> tuple:
        places = np.array([head_shape(face.points, face.anatomy, face.rigid).places_mm for face in sitting.faces])
        true, rests, count = np.zeros_like(places), RESTS if sitting.kind is Kind.RENDERED else 1, len(places)
        if sitting.kind is Kind.SMILING:
            true = places
        elif sitting.kind is not Kind.TURNED:
            size = sitting.faces[0].size.width_mm / NOMINAL_WIDTH_MM
            true[:, : len(Point)] = sitting.true_mm * SIGNS[: len(Point)] / size
        postures, true_postures = (each.reshape(count, -1) @ posture_matrix() for each in (places, true))
        further = distances_mm(true - true[0]).max(axis=2)
        is_named = np.array(
            [[name in (upper, mouth.split(" ")[0]) for name in COLUMNS] for upper, mouth in sitting.made]
        )
        labels, counts = (
            is_named & (further > MADE_FROM_MM),
            ~is_named | (np.abs(further / np.maximum(MADE_FROM_MM, 0.1) - 0.8) > 0.2),
        )
        gaps = true_postures[:, [1, 1 + len(_SIDE)]]
        closure = (1 - gaps / gaps[0].clip(3)).max(axis=1) * (sitting.kind is Kind.RENDERED)
        eyes = COLUMNS[Expression.EYE_CLOSURE]
        labels[:, eyes], counts[:, eyes] = closure > 0.88, (closure > 0.88) | (closure < 0.75)
        counts[np.array(sitting.made)[:, 1] == "grimace", COLUMNS[Expression.LOWER_LIP]] = False
        moves, made = postures - postures[:rests].mean(axis=0), np.array(sitting.made, "U16")
        each = [[value] * count for value in (first, rests, DRAWS[sitting.kind])]
        return postures, moves, true_postures - true_postures[0], labels, counts, made, *each

    def batch(self) -> list[torch.Tensor]:
        """A rest, a move and its effort; then another rest and move, their labels, and which of those count."""
        random, shape = self._random, (BATCH, len(_CUES))
        rows = random.choice(len(self._odds), BATCH, p=self._odds)
        rest = self.postures[self.first[rows] + random.integers(self.rests[rows])]
        move, true, (upper, mouth) = self.postures[rows] - rest, self.true[rows], self.made[rows].T
        labels, counts = self.labels[rows], self.counts[rows]
        # Real scowls draw the brows down, and mix what the rendered ones keep apart.
        frowns = random.random(BATCH) < np.where(
            np.isin(mouth, (*SCOWLS, "pucker")), 0.6, 0.3 * (upper == "") * (mouth == "")
        )
        others, taken = self._drawn(0, ("frown",)), frowns[:, None] & IS_UPPER
        move, true = np.where(taken, self.moves[others], move), np.where(taken, self.true[others], true)
        labels[frowns, :2], counts[frowns, 1] = False, False
        mixed = np.isin(mouth, SCOWLS[:2]) & (random.random(BATCH) < 0.7)
        for names, most in ((SCOWLS, 0.8), (("smile", "smile open"), 0.45)):
            others, shares = self._drawn(1, names), random.uniform(0, most, (BATCH, 1)) * mixed[:, None] * ~IS_UPPER
            move, true = move + shares * self.moves[others], true + shares * self.true[others]
        # A real broad smile bares more of the gums.
        others, broad = (
            self._drawn(1, ("snarl",)),
            (mouth == "smile open") & (move[:, [6, 6 + len(_SIDE)]].max(axis=1) > 4),
        )
        shares = random.uniform(0, 0.6, (BATCH, 1)) * broad[:, None] * ~IS_UPPER
        move, true = move + shares * self.moves[others], true + shares * self.true[others]
        # Either half of an even smile may be weak. The lips' middle then goes part of the way.
        sides = move[:, : 2 * len(_SIDE)].reshape(BATCH, 2, -1)
        is_even = np.linalg.norm(sides[..., 6:8], axis=2).min(axis=1) > 4
        is_weak = labels[:, COLUMNS[Expression.SMILE]] & is_even & (random.random(BATCH) < 0.4)
        right, left = random.permuted([np.ones(BATCH), random.uniform(-0.3, 0.7, BATCH).clip(0)], axis=0)
        middle = np.minimum(right, left) + random.uniform(0.3, 0.9, BATCH) * np.abs(right - left)
        shares = np.repeat(np.column_stack([right, left, middle]), [len(_SIDE), len(_SIDE), len(_MIDDLE)], axis=1)
        shares[~is_weak] = shares[:, IS_UPPER] = 1
        move, true = shares * move, shares * true
        # Some eyes are narrow at rest, and all are when the chin is lowered.
        narrowed = np.ones(shape)
        narrowed[:, [1, 1 + len(_SIDE)]] = random.uniform(0.3, 2.5, (BATCH, 1)).clip(max=1)
        rest, move, true = narrowed * rest, narrowed * move, narrowed * true
        # Any other grimace is no rest either.
        is_odd = (random.random(BATCH) < 0.3) & (upper == "") & (mouth == "")
        odd = (
            is_odd[:, None]
            * ~IS_UPPER
            * (random.normal(0, 3, (BATCH, len(self._builds))) ** 3 / 15 @ self._builds).clip(-18, 18)
        )
        move, true, counts[is_odd] = move + odd, true + odd, False
        counts[mixed, COLUMNS[Expression.SNARL] :] = False
        move = move * np.exp(random.normal(0, 0.15, shape)) + random.normal(0, 0.3, shape)
        # Now and then one point slips, as a brow does to a strand of hair.
        move += random.normal(0, 5, shape) * (random.random(shape) < SLIP_SHARES)
        rest = rest - self.mean + random.choice(self._people, BATCH) * random.uniform(0, 0.5, (BATCH, 1))
        rest += random.standard_normal((BATCH, len(self._builds))) @ self._builds + random.normal(0, 0.4, shape)
        # Letting go of an expression is none, and a smile may be under way when a clip begins.
        is_back = random.random(BATCH) < 0.2
        begun = np.where(is_back, 1.0, labels[:, COLUMNS[Expression.SMILE]] * random.uniform(-1, 0.5, BATCH).clip(0))[
            :, None
        ]
        labels[is_back], counts[is_back] = False, True
        second = rest + begun * move, np.where(is_back[:, None], -move, (1 - begun) * move)
        return [torch.tensor(each).float() for each in (rest, move, effort(true), *second, labels, counts)]

    def _drawn(self, part: int, names: tuple[str, ...]) -> np.ndarray:
        return self._random.choice(np.flatnonzero(np.isin(self.made[:, part], names) & (self.rests == RESTS)), BATCH)


def fit_networks(examples: list[Sitting]) -> dict[str, np.ndarray]:
    """Each perceptron sees a face and its mirror image, and adds the two answers."""
    torch.manual_seed(0)
    pool, size, loss_of = Pool(examples), len(_CUES), nn.functional.smooth_l1_loss
    neutrality = nn.Sequential(nn.Linear(size, UNITS), nn.ReLU(), nn.Linear(UNITS, 1))
    activation = nn.Sequential(nn.Linear(2 * size, UNITS), nn.ReLU(), nn.Linear(UNITS, len(COLUMNS)))
    optimiser = torch.optim.AdamW([*neutrality.parameters(), *activation.parameters()], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=STEPS)
    for _ in range(STEPS):
        rest, move, size_of_move, other_rest, other_move, labels, counts = pool.batch()
        calm, moved = ((neutrality(each / 3) + neutrality(each[:, MIRRORED] / 3))[:, 0] for each in (rest, rest + move))
        odds = sum(
            activation(torch.cat([other_move[:, way], (other_rest + other_move)[:, way] / 2], 1) / 3)
            for way in (slice(None), MIRRORED)
        )
        # People differ at rest, so the order within one face counts for more than the level.
        loss = loss_of(moved - calm, size_of_move) + 0.3 * loss_of(calm, 0 * calm) + 0.1 * loss_of(moved, size_of_move)
        loss += 6 * nn.functional.binary_cross_entropy_with_logits(odds, labels, counts)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    # The product hands over the places, and then those of rest.
    one = np.vstack([posture_matrix(), -pool.mean]) / 3
    none, moving = np.zeros((2 * PLACES, size)), np.vstack([one[:-1], -one[:-1], np.zeros(size)])
    both = np.hstack([moving, np.vstack([one[:-1], none, one[-1]]) / 2])
    return _folded("neutrality", neutrality, one, MIRRORED) | _folded(
        "activation", activation, both, np.r_[MIRRORED, size + MIRRORED]
    )


def _folded(name: str, network: nn.Sequential, inputs: np.ndarray, mirrored: np.ndarray) -> dict[str, np.ndarray]:
    """One perceptron of twice the units, which takes what `inputs` does."""
    first, first_bias, last, last_bias = (each.detach().numpy().astype(float) for each in network.parameters())
    hidden = np.hstack([inputs @ first.T, inputs[:, mirrored] @ first.T])
    hidden[-1] += np.tile(first_bias, 2)
    return {
        f"{name}_hidden": np.float32(hidden),
        f"{name}_output": np.float32(np.vstack([last.T, last.T, 2 * last_bias])),
    }

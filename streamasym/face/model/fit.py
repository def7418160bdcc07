"""The parameters of the moving face, which tools/fitting/motion.py learns."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats, Indices

FIT_FILE = Path(__file__).with_name("motion.npz")


@dataclass(frozen=True)
class MotionFit:
    """A matrix that is applied by `affine` has a row for each input, and then one for the constant.

    `shape_basis` takes the anatomy and the network's `shape_points` to the shape's components, and `correction` takes
    those and the pose to what the places and the scale are off by. `gains` then restore the size of moves.
    `neutrality` and `activation` are perceptrons.
    `phase_` and `speech_` are hidden Markov models: rates of transition a second, and each state's means and SDs.
    """

    shape_points: Indices
    shape_basis: Floats
    correction: Floats
    gains: Floats
    neutrality_hidden: Floats
    neutrality_output: Floats
    activation_hidden: Floats
    activation_output: Floats
    phase_rates: Floats
    phase_cues: Floats
    speech_rates: Floats
    speech_cues: Floats


@cache
def shipped_fit() -> MotionFit:
    with np.load(FIT_FILE) as file:
        return MotionFit(
            **{name: file[name].astype(np.intp if name == "shape_points" else np.float32) for name in file}
        )

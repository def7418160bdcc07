"""Trains a perceptron with one hidden layer, by Adam (Kingma and Ba 2015), on any loss."""

from collections.abc import Callable

import numpy as np

BATCH = 256


def train(
    inputs: np.ndarray,
    outputs: int,
    gradient: Callable[[np.ndarray, np.ndarray], np.ndarray],
    batch: Callable[[], np.ndarray],
    *,
    units: int,
    linear_units: int,
    steps: int,
    decay: float,
    noise: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The (inputs, units) and (units, outputs) weights. The last input is 1, and the first units are not rectified.

    `batch` draws rows, and `gradient` gives the loss's slope from those rows and their outputs. `noise` is added to
    the inputs, as a share of their spread.
    """
    rng = np.random.default_rng(0)
    mean, spread = inputs[::7].mean(axis=0), inputs[::7].std(axis=0)
    spread = np.maximum(spread, np.median(spread) / 2)
    mean[-1], spread[-1] = 0, 1
    scaled = (inputs - mean) / spread
    shapes = (inputs.shape[1], units), (units, outputs)
    layers = [(rng.normal(0, size, shape)).astype(np.float32) for shape, size in zip(shapes, (0.04, 0.03), strict=True)]
    speeds, powers = [np.zeros_like(layer) for layer in layers], [np.zeros_like(layer) for layer in layers]
    shakes = noise * rng.standard_normal((4096, inputs.shape[1]), np.float32)
    shakes[:, -1] = 0
    for step in range(1, steps + 1):
        rows = batch()
        given = scaled[rows]
        given += shakes[rng.integers(len(shakes) - len(rows)) :][: len(rows)]
        hidden = given @ layers[0]
        passed = hidden > 0
        passed[:, :linear_units] = True
        hidden *= passed
        slope = gradient(rows, hidden @ layers[1]).astype(np.float32)
        slopes = given.T @ (slope @ layers[1].T * passed), hidden.T @ slope
        rate = 0.004 * min(step / 100, 1 - step / (steps + 1))
        for layer, speed, power, own in zip(layers, speeds, powers, slopes, strict=True):
            speed += 0.1 * (own - speed)
            power += max(0.01, 1 / step) * (own * own + 1e-12 - power)
            layer -= rate * (speed / np.sqrt(power) + decay * layer)
    first = layers[0] / spread[:, None]
    first[-1] -= mean @ first
    return first, layers[1]

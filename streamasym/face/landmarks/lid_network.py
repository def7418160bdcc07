"""The layers of the small convolutional network that reads an eye's lids.

No layer pads its input, and all but the last end in a ReLU. A layer's weights lie in the order (row, column, input
channel, output channel), followed by its biases.
"""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel
from streamasym.core.lanes import LANES, load, multiply_add, repeat, store

ROWS = COLUMNS = 32
LAYERS = ((4, 2, 32), (3, 2, 32), (3, 1, 32), (3, 1, 32), (3, 1, 64), (1, 1, 32))
"""The window, the stride and the output channels, which are a multiple of twice `LANES`."""
OUTPUTS = 3
"""How many of the last layer's channels mean something."""


@kernel
def run_network(patches: Floats, weights: Floats) -> Floats:
    """The outputs for a pair of patches, which are worked on side by side so that each weight is loaded once."""
    values, side, channels, start = patches.reshape(-1), ROWS, 1, 0
    for layer in range(len(LAYERS)):
        window, stride, outputs = LAYERS[layer]
        new_side, run = (side - window) // stride + 1, window * channels
        second, new_second = side * side * channels, new_side * new_side * outputs
        biases = start + window * run * outputs
        result = np.empty(2 * new_second, np.float32)
        for pixel in range(new_side * new_side):
            corner = (pixel // new_side * side + pixel % new_side) * stride * channels
            for first in range(0, outputs, 2 * LANES):
                a = c = load(weights, biases + first)
                b = d = load(weights, biases + first + LANES)
                for row in range(window):
                    for tap in range(run):
                        at, weight = corner + row * side * channels + tap, start + (row * run + tap) * outputs + first
                        low, high = load(weights, weight), load(weights, weight + LANES)
                        one, other = repeat(values, at), repeat(values, at + second)
                        a, b = multiply_add(one, low, a), multiply_add(one, high, b)
                        c, d = multiply_add(other, low, c), multiply_add(other, high, d)
                at = pixel * outputs + first
                store(result, at, a)
                store(result, at + LANES, b)
                store(result, at + new_second, c)
                store(result, at + new_second + LANES, d)
        if layer < len(LAYERS) - 1:
            for index in range(len(result)):
                result[index] = max(result[index], np.float32(0))
        values, side, channels, start = result, new_side, outputs, biases + outputs
    return values.reshape(2, -1)[:, :OUTPUTS]

"""The layers of the small convolutional network that reads an eye's lids.

No layer pads its input, and all but the last end in a ReLU. A layer's weights lie in the order (row, column, input
channel, output channel), followed by its biases.
"""

from typing import Any

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel
from streamasym.core.lanes import HAS_WIDE_REGISTERS, LANES, greater, load, mix, spread, store, tile_of

ROWS, COLUMNS, CHANNELS = 32, 32, 3
LAYERS = ((4, 2, 32), (3, 2, 32), (3, 1, 32), (3, 1, 32), (3, 1, 64), (1, 1, 32))
"""The window, the stride and the output channels, which are a multiple of twice `LANES`."""
OUTPUTS = 3
"""The lower lid's depth below the eye's corners, the gap (none if negative) and the log of the gap's SD, in mm."""
_PATCHES = tuple(range(4))
_AT_ONCE = 2 * LANES if HAS_WIDE_REGISTERS else LANES
"""How many channels' sums fit in the processor's registers."""


@kernel
def run_network(patches: Floats, weights: Any) -> Floats:
    """The outputs for four patches, which are worked on side by side so that each weight is loaded once."""
    values, side, channels, start, zero = patches.reshape(-1), ROWS, CHANNELS, 0, spread(0.0)
    for layer in range(len(LAYERS)):
        window, stride, outputs = LAYERS[layer]
        new_side, run = (side - window) // stride + 1, window * channels
        size, new_size = side * side * channels, new_side * new_side * outputs
        biases = start + window * run * outputs
        result = np.empty(len(_PATCHES) * new_size, np.float32)
        for pixel in range(new_side * new_side):
            corner = (pixel // new_side * side + pixel % new_side) * stride * channels
            for first in range(0, outputs, _AT_ONCE):
                low = tile_of(load(weights, biases + first), _PATCHES)
                high = tile_of(load(weights, biases + first + _AT_ONCE - LANES), _PATCHES)
                for row in range(window):
                    for tap in range(run):
                        at, weight = corner + row * side * channels + tap, start + (row * run + tap) * outputs + first
                        low = mix(values, at, size, load(weights, weight), low)
                        if HAS_WIDE_REGISTERS:
                            high = mix(values, at, size, load(weights, weight + LANES), high)
                for patch in range(len(_PATCHES)):
                    sums = low[patch], high[patch]
                    if layer < len(LAYERS) - 1:
                        sums = greater(sums[0], zero), greater(sums[1], zero)
                    store(result, patch * new_size + pixel * outputs + first, sums[0])
                    if HAS_WIDE_REGISTERS:
                        store(result, patch * new_size + pixel * outputs + first + LANES, sums[1])
        values, side, channels, start = result, new_side, outputs, biases + outputs
    return values.reshape(len(_PATCHES), -1)[:, :OUTPUTS]

"""Names for the array types that the package passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[Any]
"""An image of uint8: (height, width, 3) in RGB order, or (height, width) if grey."""

Floats: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[np.intp]

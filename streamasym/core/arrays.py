"""Names for the array types that the package passes around."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]
"""An image of uint8: (height, width, 3) in RGB order, or (height, width) if grey."""

Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]


Element = TypeVar("Element", bound=np.generic)
Array: TypeAlias = NDArray[Element]
"""`Array[Element]` is for a function that gives back the kind of array that it is given."""

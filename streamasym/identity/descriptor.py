"""The network behind the `embedding` matcher, apart from it, so that a process which only runs it loads little else.

Another network is a module with the members of `Network`, named as `NETWORK` below, and a new calibration.
"""

from typing import Protocol

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.models import Model
from streamasym.identity import dlib_network


class Network(Protocol):
    """Maps a chip, a square RGB picture of a face, to a descriptor of `LENGTH` float32 numbers.

    `CHIP_PLACES` says where some points of the mesh belong in the chip, as x + yj in shares of its side.
    """

    WEIGHTS: Model
    LENGTH: int
    CHIP_PX: int
    CHIP_PLACES: dict[int, complex]

    def load(self) -> object:
        """Get ready, so that the first `embed` is as quick as any."""

    def embed(self, chip: Pixels) -> Floats: ...


NETWORK: Network = dlib_network

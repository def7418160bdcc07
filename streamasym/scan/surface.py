"""A scan's geometry."""

from dataclasses import dataclass

from streamasym.core.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Surface:
    """Finite (n, 3) float64 vertices in the file's own coordinates, and (m, 3) triangles of any winding."""

    vertices: Floats
    triangles: Indices

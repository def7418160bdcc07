"""A scan's results for other programs: a coloured mesh, and the grids."""

import io
from pathlib import Path

import numpy as np

from streamasym.core import cylinder
from streamasym.core.arrays import Floats, Pixels
from streamasym.outputs.folder import write_file
from streamasym.scan.analysis import ScanAnalysis
from streamasym.scan.mirror_map import REGIONS
from streamasym.scan.surface import Surface
from streamasym.views.report.scan.maps import REACH_MM, coloured, distance_scale

# A vertex further than this from the surface that the frontal view shows is hidden behind it.
VISIBLE_MM = 4.0


def write_ply(path: Path, surface: Surface, comment: str = "streamasym") -> None:
    write_file(path, _ply(surface, None, comment))


def _ply(surface: Surface, colours: Pixels | None, comment: str) -> bytes:
    """Binary, with a colour for each vertex if there are any."""
    channels = () if colours is None else ("red", "green", "blue")
    vertices = np.empty(len(surface.vertices), [("place", "<f4", (3,)), ("colour", "u1", (len(channels),))])
    vertices["place"], vertices["colour"] = surface.vertices, 0 if colours is None else colours
    faces = np.empty(len(surface.triangles), [("count", "u1"), ("corners", "<i4", (3,))])
    faces["count"], faces["corners"] = 3, surface.triangles
    header = (
        f"ply\nformat binary_little_endian 1.0\ncomment {comment}\nelement vertex {len(vertices)}\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + "".join(f"property uchar {channel}\n" for channel in channels)
        + f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    return b"".join([header.encode(), vertices.tobytes(), faces.tobytes()])


def coloured_mesh(scan: ScanAnalysis, values_mm: Floats, meaning: str) -> bytes:
    """A PLY file of the whole scan in face coordinates, coloured by a map on the pixels of its mirror map."""
    view, approximate = scan.mirror.view, scan.alignment.units.approximate
    seen_mm = view.frame.to_face(scan.surface.vertices)
    pixels = view.pixel_of(seen_mm)
    columns, rows = np.rint(np.clip(pixels, 0, len(values_mm) - 1)).astype(np.intp).T
    visible = (np.abs(seen_mm[:, 2] - view.height_mm[rows, columns]) < VISIBLE_MM) & (
        np.abs(pixels - np.column_stack([columns, rows])).max(axis=1) < 1
    )
    colours = coloured(np.where(visible, values_mm[rows, columns], np.nan), distance_scale(approximate))
    comment = (
        f"{meaning}: blue -{REACH_MM:g}, white 0, brown +{REACH_MM:g}, grey unmeasured; "
        f"{'APPROXIMATE ' if approximate else ''}mm; x to the subject's left, y up, z forward"
    )
    aligned = Surface(scan.alignment.frame.to_face(scan.surface.vertices), scan.surface.triangles)
    return _ply(aligned, colours, comment)


def grids_file(scan: ScanAnalysis) -> bytes:
    """An NPZ file. Rows run from the top down, and columns from the subject's right to their left. Holes are NaN."""
    frame, mirror = scan.alignment.frame, scan.mirror
    with io.BytesIO() as file:
        np.savez_compressed(
            file,
            format_version=cylinder.GRID_VERSION,
            approximate=scan.alignment.units.approximate,
            theta_rad=cylinder.THETA_RAD,
            z_mm=scan.grid.z_mm,
            radius_mm=scan.grid.radius_mm,
            normals=scan.grid.normals,
            signed_hd_mm=scan.signed_hd_mm,
            od_rad=scan.od_rad,
            mirror_distance_mm=mirror.distance_mm,
            mirror_mm_per_px=mirror.view.mm_per_px,
            region_labels=mirror.labels.astype(np.int8),
            region_names=np.array(REGIONS),
            origin=frame.origin,
            axes=frame.axes,
            mm_per_unit=frame.mm_per_unit,
        )
        return file.getvalue()

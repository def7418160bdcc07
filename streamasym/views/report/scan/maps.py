"""The pictures of a scan: its shaded face, and maps laid over it."""

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.documents.scans import MIN_NAMED_MM, ScanDocument
from streamasym.scan.depth_map import blur_known
from streamasym.scan.mirror_map import MirrorMap
from streamasym.views.report import palette
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import figure
from streamasym.views.report.pictures import MAX_WIDTH, ColourScale, photo, svg
from streamasym.views.report.portraits import HEADER, side_names

FACE_SIDE, GRID_SIDE = MAX_WIDTH, 225
# The same in every report, so that two can be compared.
REACH_MM, REACH_RAD = 5.0, 0.6
TOP_SHARE = 0.2
UNMEASURED = (176, 180, 186)
OD_SCALE = ColourScale(palette.SIZE, 0, REACH_RAD, ("0", "rad", f"{REACH_RAD:g}"))
_TOP_SCALE = ColourScale(palette.SIZE, 0, 1.6, ())


def length(value_mm: float, approximate: bool) -> str:
    """To a hundredth of a millimetre; \N{ALMOST EQUAL TO} marks a scan whose unit is unknown."""
    if not np.isfinite(value_mm):
        return "none"
    return f"{'≈' * approximate}{value_mm:.2f}\N{NO-BREAK SPACE}mm"


def sided(value_mm: float, approximate: bool, above: str, below: str) -> str:
    """A length whose sign is a word."""
    word = f" {above if value_mm > 0 else below}" if abs(value_mm) >= MIN_NAMED_MM else ""
    return length(abs(value_mm), approximate) + word


def distance_scale(approximate: bool, below: str = "further in", above: str = "further out") -> ColourScale:
    mark = "≈" * approximate
    labels = f"{mark}{REACH_MM:g} mm {below}", "0", f"{mark}{REACH_MM:g} mm {above}"
    return ColourScale(palette.DIFFERENCE, -REACH_MM, REACH_MM, labels)


def coloured(values: Floats, scale: ColourScale) -> Pixels:
    """Values beyond the scale take its end colours; NaN is grey."""
    shares = np.clip((values - scale.low) / (scale.high - scale.low), 0, 1)
    colours = np.vstack([scale.colours.reshape(-1, 3), UNMEASURED]).astype(np.uint8)
    return colours[np.nan_to_num(np.rint(shares * 255), nan=256).astype(np.intp)]


def shaded_face(scan: ScanDocument) -> Markup:
    """With the landmarks, the midplane and the borders of the regions."""
    view, labels = scan.mirror.view, scan.mirror.labels
    zoom = FACE_SIDE / len(labels)
    places = (view.pixel_of(view.frame.to_face(np.array(list(scan.figures.landmarks.values())))) + 0.5) * zoom
    known = labels >= 0
    beside = np.argwhere((labels[:, 1:] != labels[:, :-1]) & known[:, 1:] & known[:, :-1]) * zoom
    below = np.argwhere((labels[1:] != labels[:-1]) & known[1:] & known[:-1]) * zoom
    borders = "".join(f"M{x + zoom:.1f} {y + HEADER:.1f}v{zoom:.1f}" for y, x in beside)
    borders += "".join(f"M{x:.1f} {y + zoom + HEADER:.1f}h{zoom:.1f}" for y, x in below)
    marks = (
        tag("path", d=borders, fill="none", stroke="#fff", stroke_opacity=0.8, stroke_width=0.8),
        tag("path", d=f"M{FACE_SIDE / 2} {HEADER}v{FACE_SIDE}", stroke=palette.INK, stroke_dasharray="5 4"),
        [tag("circle", cx=x, cy=y + HEADER, r=3.5, fill=palette.BLUE, stroke="#fff") for x, y in places],
    )
    pixels = np.nan_to_num(view.shading()[..., None] * [236, 222, 210], nan=255)
    caption = "Seen from the front, with the landmarks, the midplane and the borders of the regions."
    return _figure(pixels, None, FACE_SIDE, "The aligned face", caption, marks)


def face_map(mirror: MirrorMap, values: Floats, scale: ColourScale, name: str, caption: str) -> Markup:
    """Values on the pixels of a mirror map, over the face's relief. Contour lines carry on where the colours end."""
    light = 0.5 + 0.5 * np.minimum(mirror.view.shading() / 0.85, 1)
    pixels = np.nan_to_num(coloured(values, scale) * light[..., None], nan=255)
    caption += scale.overflow(values, "mm")
    if lines := contour_lines(values, scale.high):
        caption += f" There, a line marks every {scale.high:g}\N{NO-BREAK SPACE}mm."
    zoom = FACE_SIDE / len(values)
    path = "".join(f"M{' '.join(f'{x:.1f} {y + HEADER:.1f}' for x, y in (line + 0.5) * zoom)}z" for line in lines)
    marks = tag("path", d=path, fill="none", stroke="#fff", stroke_width=0.9) if lines else None
    return _figure(pixels, scale, FACE_SIDE, name, caption, marks)


def contour_lines(values: Floats, step: float) -> list[Floats]:
    """Closed lines of (column, row) around where a map's size passes each multiple of `step`."""
    sizes = np.abs(np.nan_to_num(blur_known(values, 1.0)))
    return [
        line[:, 0].astype(float)
        for level in np.arange(step, sizes.max(), step)
        for line in cv2.findContours((sizes > level).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_KCOS)[0]
        if len(line) > 2
    ]


def grid_map(scan: ScanDocument, values: Floats, scale: ColourScale, name: str, caption: str) -> Markup:
    """Values on the cylindrical grid, over the face's relief."""
    values = values.copy()
    # The midline is its own partner: zero there is no hole.
    middle = values.shape[1] // 2
    values[:, middle] = (values[:, middle - 1] + values[:, middle + 1]) / 2
    light = 0.55 + 0.45 * np.clip(np.nan_to_num(scan.grid_normals @ [1, 0, 0.35], nan=1), 0, 1)
    pixels = coloured(values, scale) * light[..., None]
    return _figure(
        pixels,
        scale if scale.labels else None,
        GRID_SIDE,
        name,
        caption + scale.overflow(values, "rad" if scale is OD_SCALE else "mm"),
    )


def top_map(scan: ScanDocument, values: Floats, name: str, caption: str) -> Markup:
    return grid_map(
        scan, np.where(np.isnan(values), np.nan, np.abs(values) > top_level(values)), _TOP_SCALE, name, caption
    )


def top_level(values: Floats) -> float:
    """The size that the most asymmetric fifth of a map exceeds."""
    return float(np.nanquantile(np.abs(values), 1 - TOP_SHARE))


def _figure(
    pixels: Floats, scale: ColourScale | None, side: int, name: str, caption: str, marks: Content = None
) -> Markup:
    enlarged = cv2.resize(pixels.astype(np.uint8), None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    parts = (
        side_names("Subject's right", "Subject's left", side),
        photo(enlarged, 0, HEADER, side, side),
        marks,
        scale.bar(0, HEADER + side + 6, side) if scale else None,
    )
    return figure(svg(side, HEADER + side + 36, parts, label=name), name, caption)

"""The AsymFaces of one picture: Liu et al. 2001, section 2.2."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.asymfaces import smooth, unfold, unfold_opposite
from streamasym.core.normalise import CANONICAL_TRIANGLE, FACE_PX
from streamasym.face.still import Measurement
from streamasym.views import theme
from streamasym.views.report import palette
from streamasym.views.report.axes import Axis
from streamasym.views.report.markup import Markup
from streamasym.views.report.page import figure, row
from streamasym.views.report.pictures import ColourScale, svg
from streamasym.views.report.plots import Plot
from streamasym.views.report.portraits import HEADER, side_names
from streamasym.views.wording.phrases import number

SIDE = 225
# The same in every report, so that two can be compared.
D_FACE_SCALE = ColourScale(palette.DIFFERENCE, -80, 80, ("\N{MINUS SIGN}80 darker", "0", "brighter +80"))
S_FACE_SCALE = ColourScale(palette.AGREEMENT, -1, 1, ("\N{MINUS SIGN}1 opposed", "0", "mirrored +1"))
GREY_SCALE = ColourScale(theme.GREYS, 0, 255, ("0", "grey level", "255"))

_ROW_NAMES = {16.0: "forehead", CANONICAL_TRIANGLE[0, 1]: "eyes", CANONICAL_TRIANGLE[2, 1]: "philtrum", 120.0: "chin"}
ROWS = Axis("", FACE_PX - 0.5, -0.5, names=_ROW_NAMES)


def maps(face: Measurement) -> Markup:
    """The normalised face, both D-faces and the S-face, in a row."""
    faces, even = face.asymfaces, face.even_dh
    return row(
        map_figure(
            face.normalised, GREY_SCALE, "Normalised face", "The inner eye corners and philtrum at fixed places."
        ),
        map_figure(
            faces.d_face,
            D_FACE_SCALE,
            "D-face, raw",
            f"The face minus its mirror image. Mean size {number(face.d_mean, 1)} grey levels.",
        ),
        map_figure(
            unfold_opposite(even),
            D_FACE_SCALE,
            "D-face, light evened out",
            f"Without one-sided light. Mean size below the forehead, allowing for blur: "
            f"{number(face.d_even_mean, 1)} grey levels.",
        ),
        map_figure(
            unfold(faces.sh * faces.edge_weight),
            S_FACE_SCALE,
            "S-face",
            f"How well edges mirror each other, faded where they are weak. Mean {number(face.s_mean, 2)}.",
        ),
    )


def row_profile(face: Measurement) -> Markup:
    """SDhy, raw and with the light evened out."""
    raw, even = face.asymfaces.sdhy, smooth(face.even_dh.mean(axis=1))
    reach = 1.1 * max(float(np.abs([raw, even]).max()), 5)
    levels = Axis("← left brighter · right brighter →", -reach, reach)
    plot = Plot(levels, ROWS, height=240, left=64)
    plot.moment(0)
    plot.line(raw, np.arange(FACE_PX), palette.BLUE, label="Raw")
    plot.line(even, np.arange(FACE_PX), palette.ORANGE, label="Light evened out")
    caption = "The smoothed mean of each row of the half D-face (SDhy), in grey levels."
    return figure(plot.draw("Row profile"), "Row profile", caption)


def map_figure(values: Floats, scale: ColourScale, name: str, caption: str) -> Markup:
    """A map of the normalised face, with the names of its sides and its colour bar."""
    picture = scale.image(values, 0, HEADER, SIDE, SIDE)
    sides = side_names("Subject's right", "Subject's left", SIDE)
    drawing = svg(SIDE, HEADER + SIDE + 36, sides, picture, scale.bar(0, HEADER + SIDE + 6, SIDE), label=name)
    return figure(drawing, name, caption + scale.overflow(values))

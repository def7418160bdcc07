"""The averages of a set of faces: Liu et al. 2001, Figures 5, 6 and 8."""

import cv2
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.asymfaces import unfold, unfold_opposite
from streamasym.core.normalise import FACE_PX
from streamasym.studies.liu import Averages
from streamasym.views.report import palette
from streamasym.views.report.axes import Axis, round_up
from streamasym.views.report.maps import ROWS, S_FACE_SCALE, map_figure
from streamasym.views.report.markup import Markup
from streamasym.views.report.page import figure, note, row, section
from streamasym.views.report.pictures import ColourScale
from streamasym.views.report.plots import Plot

_ALONG_ROWS = Axis("Row", -0.5, FACE_PX - 0.5, names=ROWS.names)
_ALONG_COLUMNS = Axis("Column", -0.5, FACE_PX / 2 - 0.5, names={0: "side", 39.5: "inner eye", 60: "midline"})


def average_maps(averages: Averages) -> Markup:
    dh, size, sh = averages.dh, averages.dh_size, averages.sh
    reach = _reach(size)
    size_scale = ColourScale(palette.SIZE, 0, reach, ("0", "grey levels", f"{reach:g}"))
    thirds = ColourScale(palette.DIFFERENCE, -1.5, 1.5, ("S-face", "both, neither", "D-face"))
    return section(
        "Liu et al. 2001, Figures 5, 6 and 8: the average face",
        row(
            map_figure(unfold_opposite(dh), _signed(dh), "Mean D-face", "Light from one side shows here too."),
            map_figure(unfold(size), size_scale, "Mean size of the D-face", "Where single faces differ, either way."),
            map_figure(unfold(sh), S_FACE_SCALE, "Mean S-face", "Faded where edges are weak."),
            map_figure(
                unfold(_top_third(size) - _top_third(sh)),
                thirds,
                "Top thirds",
                "Most asymmetric by the D-face, and most symmetric by the S-face.",
            ),
        ),
        row(
            _profile(_ALONG_ROWS, dh.mean(axis=1), size.mean(axis=1), "Row means (Dhy)"),
            _profile(_ALONG_COLUMNS, dh.mean(axis=0), size.mean(axis=0), "Column means (Dhx)"),
        ),
        row(_variance_ratio(averages.sdhy_variance_ratio), _covariance(averages.sdhy_covariance)),
        note("These describe all the faces found. No result above depends on them."),
        keep_together=False,
    )


def _reach(values: Floats) -> float:
    return round_up(max(float(np.quantile(np.abs(values), 0.95)), 1))


def _signed(values: Floats) -> ColourScale:
    reach = _reach(values)
    return ColourScale(palette.DIFFERENCE, -reach, reach, (f"\N{MINUS SIGN}{reach:g}", "0", f"+{reach:g}"))


def _top_third(values: Floats) -> Floats:
    smoothed = cv2.GaussianBlur(values, (0, 0), 1.5)
    return (smoothed > np.quantile(smoothed, 2 / 3)).astype(float)


def _profile(along: Axis, signed: Floats, size: Floats, name: str) -> Markup:
    plot = Plot(along, Axis.around("Grey levels", signed, size, 0, least_span=1))
    plot.level(0)
    plot.line(np.arange(len(size)), signed, palette.BLUE, label="Mean D-face")
    plot.line(np.arange(len(size)), size, palette.ORANGE, label="Mean size")
    return figure(plot.draw(name), name, "Positive where the subject's right is brighter.")


def _variance_ratio(ratios: Floats | None) -> Markup:
    if ratios is None:
        return note("The variance ratio needs more people with two photos.")
    plot = Plot(_ALONG_ROWS, Axis("Variance ratio", 0, 1.08 * max(float(ratios.max()), 1e-6)), height=260)
    plot.line(np.arange(FACE_PX), ratios)
    caption = "Smoothed. Rows with a high ratio tell people apart best; the paper's peak is at the bridge of the nose."
    return figure(plot.draw("Variance ratio"), "Variance ratio of SDhy", caption)


def _covariance(covariance: Floats) -> Markup:
    plot = Plot(_ALONG_ROWS, ROWS, height=226, left=64)
    plot.heat(covariance, scale := _signed(covariance))
    return figure(
        plot.draw("Covariance"),
        "Covariance of SDhy",
        f"Between rows, in squared grey levels.{scale.overflow(covariance)}",
    )

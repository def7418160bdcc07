import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

from streamasym.views.report import palette
from streamasym.views.report.axes import Axis
from streamasym.views.report.markup import tag
from streamasym.views.report.page import table
from streamasym.views.report.pictures import ColourScale
from streamasym.views.report.plots import Plot
from streamasym.views.report.scan.maps import contour_lines


def last_path(plot):
    return re.findall(r'<path d="([^"]*)"', plot.draw("plot").source)[-1]


def test_text_is_escaped_once_wherever_it_stands():
    assert tag("p", ["<", tag("b", "&")], None, title='"').source == '<p title="&quot;">&lt;<b>&amp;</b></p>'
    assert "<x>" not in table(["<x>", "<x>"], [["<x>", "<x>"]]).source


def test_ticks_are_round():
    assert list(Axis("", -0.25, 0.45).ticks(4).values()) == ["\N{MINUS SIGN}0.2", "0", "0.2", "0.4"]
    assert list(Axis("", 0.001, 1, log=True).ticks(5).values()) == ["0.001", "0.01", "0.1", "1"]


def test_zero_lies_at_the_edge_of_a_log_axis():
    assert Axis("", 0.01, 1, log=True).share([0, 0.1, 1]) == pytest.approx([0, 0.5, 1])


def test_nan_breaks_a_line():
    plot = Plot(Axis("", 0, 4), Axis("", 0, 1))
    plot.line(range(5), [0, 1, np.nan, 1, 0])
    assert last_path(plot).count("M") == 2


def test_a_long_line_is_short_to_write_and_keeps_its_spike():
    values = np.zeros(50_000)
    values[12_345] = 1
    plot = Plot(Axis("", 0, len(values)), Axis("", 0, 1))
    plot.line(np.arange(len(values)), values)
    assert ",20.0" in last_path(plot)
    assert len(last_path(plot)) < 6000


def test_bars_stand_on_zero():
    plot = Plot(Axis("", 0, 2), Axis("", 0, 4))
    plot.bars([0, 1, 2], [4, 2])
    assert last_path(plot) == "M52.0 180.0V20.0H190.0V180.0zM190.0 180.0V100.0H328.0V180.0z"


def test_a_map_takes_the_colours_of_its_scale():
    source = ColourScale(palette.DIFFERENCE, -1, 1, ()).image(np.array([[-9, 0, 1, np.nan]]), 0, 0, 4, 1).source
    picture = Image.open(io.BytesIO(base64.b64decode(re.search('base64,([^"]*)', source)[1]))).convert("RGB")
    assert np.array(picture)[0].tolist() == [*palette.DIFFERENCE[[0, 127, 255], 0].tolist(), [160] * 3]


@pytest.mark.parametrize("sign", [1, -1])
def test_contour_lines_ring_a_peak_at_each_step(sign):
    cone = sign * np.maximum(18 - np.hypot(*np.mgrid[-50:51, -50:51]) / 2, 0)
    radii = [np.linalg.norm(line - 50, axis=1).mean() for line in contour_lines(cone, 5)]
    assert radii == pytest.approx([26, 16, 6], abs=1)
    assert contour_lines(cone, 20) == []

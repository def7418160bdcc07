import sys
from unittest.mock import Mock

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from numpy.lib.stride_tricks import sliding_window_view

from streamasym.core.crop import Crop
from streamasym.face import models
from streamasym.face.landmarks import graph_cut
from streamasym.face.landmarks.network import LandmarkNetwork
from streamasym.face.landmarks.runtime import Graph
from streamasym.face.landmarks.stem import Stem


def windows(values, stride):
    """(y, x, 9 taps, channel), padded as the network pads."""
    padded = np.pad(values, [(2 - stride, 1), (2 - stride, 1), (0, 0)])
    found = sliding_window_view(padded, (3, 3), axis=(0, 1))[::stride, ::stride]
    return found.reshape(*found.shape[:3], 9).swapaxes(2, 3)


def mixed(values, layer, shortcut=0):
    *taps, bias, slope = layer
    sums = values @ np.array(taps) + bias + shortcut
    return np.where(sums < 0, sums * slope, sums)


def plain_stem(picture, layers):
    def depthwise(values, layer, stride):
        return (windows(values, stride) * layer[:9]).sum(axis=2) + layer[9]

    values = mixed(windows(picture / 255, 2).reshape(96, 96, 27), layers[0])
    for layer in layers[1:3]:
        values = mixed(depthwise(values, layer, 1), layer[10:], values)
    halved, greatest = depthwise(values, layers[3], 2), values.reshape(48, 2, 48, 2, 16).max(axis=(1, 3))
    return np.dstack([mixed(halved, layers[3][10:28], greatest), mixed(halved, layers[3][28:])])


def pictures(seed):
    """Several, since one picture must leave nothing behind for the next."""
    return np.random.default_rng(seed).integers(0, 256, (2, 192, 192, 3), np.uint8)


@pytest.mark.parametrize("seed", range(2))
def test_the_stem_equals_its_numpy_twin(seed):
    rng = np.random.default_rng(seed)
    layers = [rng.normal(0, 0.3, (rows, 16)).astype("<f4") for rows in (29, 28, 28, 46)]
    stem = Stem([layer.tobytes() for layer in layers])
    for picture in pictures(seed):
        np.testing.assert_allclose(stem.run(picture)[0], plain_stem(picture, layers), atol=1e-4)


def test_a_grey_picture_is_refused_and_not_read_past_its_end():
    with pytest.raises(ValueError, match="reshape"):
        Stem([bytes(64 * rows) for rows in (29, 28, 28, 46)]).run(np.zeros((192, 192), np.uint8))


def test_the_stem_and_trunk_give_what_litert_makes_of_the_uncut_layers():
    path = models.model_path(models.LANDMARKS)
    network, model = graph_cut.cut_network(path), schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    uncut = Graph(graph_cut.extract(model, [graph_cut.IMAGE], [graph_cut.FEATURES, graph_cut.MESH]))
    stem, trunk = Stem(network.stem), Graph(network.trunk)
    for picture in pictures(0):
        features, mesh = uncut.run(picture[None] / np.float32(255))
        np.testing.assert_allclose(stem.run(picture), features, atol=1e-4)
        np.testing.assert_allclose(trunk.run(stem.run(picture))[0], mesh, atol=1e-3)


@pytest.mark.parametrize("fault", ["import", "compile", "numbers"])
def test_litert_finds_the_same_landmarks_where_the_vector_code_fails(fault, monkeypatch, caplog):
    picture, crop = pictures(0)[0], Crop(96.0, 96.0, 192.0, 0.0)
    expected = LandmarkNetwork().infer(picture, crop)
    assert not caplog.text
    if fault == "import":
        monkeypatch.delitem(sys.modules, Stem.__module__)
        monkeypatch.setitem(sys.modules, "streamasym.core.lanes", None)
    else:
        monkeypatch.setattr(f"{Stem.__module__}._run", Mock(side_effect=TypeError if fault == "compile" else None))
    np.testing.assert_allclose(LandmarkNetwork().infer(picture, crop).points, expected.points, atol=1e-2)
    assert "slower route" in caplog.text

import subprocess
import sys
import weakref

import numpy as np
import pytest

from streamasym.face.measurement.metrics import Difference
from streamasym.identity.verdict import Verdict
from streamasym.pipeline.results import FrameResult
from streamasym.views import layers, text, theme
from streamasym.views.measurement_layers import differences_layer
from streamasym.views.overlay import VIDEO_BOX, Overlay
from streamasym.views.preview import Preview
from streamasym.views.scene import MAX_TRACE_SAMPLES, TRACE_S, Scene
from streamasym.views.wording import number

NAMES = ["Zoë Ångström", "محمد علي", "山田太郎 🙂", "W" * 100_000, "two\nlines\0\udcff", "e" + "\u0301" * 5000, ""]


def frame(pixels, faces=(), index=0, fps=30):
    return FrameResult(index, index / fps, pixels, list(faces), 12.0, 0)


def grey(height=480, width=640, level=120):
    return np.full((height, width, 3), level, np.uint8)


def drawn(result, **options):
    overlay = Overlay(**options)
    overlay.update(result)
    return overlay.draw()


def pane(result, *only, mirror=False):
    scene, canvas = Scene(), grey(720, 1280, 0)
    scene.update(result)
    Preview(VIDEO_BOX, only, mirror).draw(canvas, scene)
    return VIDEO_BOX.of(canvas).astype(int)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("size", [(1, 1), (48, 64), (1920, 1080), (1080, 1920), (3, 4001), (481, 641)])
def test_any_source_and_faces_beyond_its_edges_stay_within_the_video_pane(face_at, size, mirror):
    pixels, rng = grey(*size), np.random.default_rng(0)
    faces = [
        face_at(pixels, *rng.uniform(-0.3, 1.3, 2) * size[::-1], share * max(size), track=track, is_best=True)
        for track, share in enumerate((0.02, 0.3, 1, 3))
    ]
    picture, empty = drawn(frame(pixels, faces), mirror=mirror), Overlay().draw()
    assert picture.shape == empty.shape == (720, 1280, 3)
    assert picture.dtype == np.uint8
    for gutter in (np.s_[:, :20], np.s_[56:, 724:736], np.s_[584:596, :736]):
        assert (picture[gutter] == theme.BACKGROUND).all()


def test_the_results_arrays_are_neither_written_nor_kept(face_at):
    pixels = np.random.default_rng(0).integers(0, 255, (480, 640, 3), np.uint8)
    face, before, overlay = face_at(pixels, 320, 240, 200, is_best=True), pixels.copy(), Overlay(mirror=True)
    overlay.update(frame(pixels, [face]))
    first = overlay.draw()
    assert (pixels == before).all()
    pixels[:] = face.normalised[:] = 0
    references = weakref.ref(pixels), weakref.ref(face.normalised)
    del pixels, face
    assert all(reference() is None for reference in references)
    assert (overlay.draw() == first).all()


def test_heat_lies_on_a_blemish_and_its_mirror_place_only(face_at):
    pixels = grey(528, 704)
    even = frame(pixels.copy(), [face_at(pixels, 250, 264, 300)])
    assert (pane(even, layers.heat_maps) == pane(even)).all()
    pixels[270:290, 200:220] = 220
    marked = frame(pixels, [face_at(pixels, 250, 264, 300)])
    change = np.abs(pane(marked, layers.heat_maps) - pane(marked)).max(axis=2)
    assert change[280, 210] > 40
    assert change[280, 290] > 40
    assert not change[:250].any()
    assert not change[:, 245:255].any()
    mirrored = pane(marked, layers.heat_maps, mirror=True)
    assert np.abs(mirrored[:, ::-1] - pane(marked, layers.heat_maps)).max() <= 6


@pytest.mark.parametrize("mirror", [False, True])
def test_the_r_mark_is_on_the_subjects_right(face_at, monkeypatch, mirror):
    places = {}
    monkeypatch.setattr(text, "write", lambda canvas, letter, x, *_, **__: places.update({letter: x}))
    pixels = grey()
    pixels[:, :320] = 250  # The subject's right is on the picture's left.
    shown = pane(frame(pixels, [face_at(pixels, 320, 240, 200)]), layers.side_marks, mirror=mirror)
    assert (shown[20, places["R"], 0], shown[20, places["L"], 0]) == (250, 120)


def test_the_differences_are_written_like_the_other_numbers(face_at, monkeypatch):
    written, pixels = [], grey()
    monkeypatch.setattr(text, "write", lambda canvas, words, *_: written.append(words))
    face = face_at(pixels, 320, 340, 100)
    face.differences.update(brow_height_mm=Difference(-1.26, 0.8), canthal_tilt_deg=Difference(0.01, 2.0))
    pane(frame(pixels, [face]), differences_layer)
    assert {"\N{MINUS SIGN}1.3 ±0.8 mm", "0.0 ±2.0°"} <= set(written)


def test_mirroring_changes_the_video_alone(face_at, portrait):
    result = frame(portrait, [face_at(portrait, 240, 230, 200, is_best=True)])
    differs = drawn(result) != drawn(result, mirror=True)
    assert VIDEO_BOX.of(differs).any()
    VIDEO_BOX.of(differs)[:] = False
    assert not differs.any()


@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_any_text_stays_in_its_place(face_at, name):
    assert text.width_of(text.fit(name, text.HEADLINE, 150), text.HEADLINE) <= 150
    pixels = grey()
    face = face_at(pixels, 320, 240, 200, verdict=Verdict("match", name, 0.9), hint=name)
    assert (drawn(frame(pixels, [face]), note=name)[:, 1260:] == theme.BACKGROUND).all()


def test_every_state_looks_different(face_at):
    pixels = grey()
    verdicts = [None, Verdict("waiting"), Verdict("unknown"), Verdict("match", "Ada"), Verdict("match", "Bo")]
    faces = [[], [face_at(pixels, 320, 240, 200, hint="turn a little left")]]
    faces += [[face_at(pixels, 320, 240, 200, verdict=verdict)] for verdict in verdicts]
    assert len({VIDEO_BOX.of(drawn(frame(pixels, some))).tobytes() for some in faces}) == len(faces)


def test_nothing_of_a_face_outlives_its_track(face_at, portrait):
    overlay = Overlay()
    overlay.update(frame(portrait, [face_at(portrait, 260, 230, 200, is_best=True, verdict=Verdict("match", "Ada"))]))
    overlay.draw()
    overlay.update(frame(grey(), index=1))
    assert (overlay.draw()[56:] == drawn(frame(grey(), index=1))[56:]).all()


@pytest.mark.parametrize("fps", [10, 1000])
def test_a_long_track_keeps_a_short_trace_and_its_best_frame(face_at, fps):
    scene, bright, dark = Scene(), grey(48, 64, 200), grey(48, 64, 50)
    scene.update(frame(bright, [face_at(bright, 32, 24, 20, is_best=True)]))
    later = face_at(dark, 32, 24, 20)
    for index in range(1, 1500):
        scene.update(frame(dark, [later], index, fps))
    assert len(scene.main.times_s) <= min(MAX_TRACE_SAMPLES, TRACE_S * fps + 1)
    assert scene.main.best.frame == 0
    assert (scene.main.best.portrait == 200).all()


def test_the_panels_change_face_only_for_a_clearly_larger_one(face_at):
    scene, pixels, mains = Scene(), grey(), []
    for height_px in (90, 110, 150, 95):
        scene.update(frame(pixels, [face_at(pixels, 150, 240, 100), face_at(pixels, 450, 240, height_px, track=2)]))
        mains.append(scene.main.face.track)
    assert mains == [1, 1, 2, 2]


def test_zero_has_no_sign():
    assert [number(value, 0, signed=True) for value in (-0.2, 0.2, 3, -3)] == ["0", "0", "+3", "\N{MINUS SIGN}3"]


def test_matplotlib_is_not_imported():
    code = "import sys, streamasym.views.overlay as o; o.Overlay().draw(); sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

"""Mirror tags and slow-motion tags, in each kind of file."""

import itertools
import struct

import numpy as np
import pytest
from PIL import Image

from streamasym.errors import InputError
from streamasym.media.images import read_shown
from streamasym.media.in_memory import as_shown, labelled_file
from streamasym.media.interpretation import Interpretation
from streamasym.media.sources import open_source
from streamasym.pipeline.settings import RunSettings
from tests.media.clips import COLOURS, colour_error, noise, quadrants, read_all, write_clip
from tests.media.test_images import HEIC, STORED_AS


def tagged(path, orientation, **more):
    """It shows the quadrants, whatever its tag."""
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(STORED_AS[orientation](quadrants())).save(path, exif=exif, **more)
    return path


def every_way_in(path):
    """A Pillow image is read twice, as the first reading must not lose its tag."""
    with Image.open(path) as image:
        return [read_shown(path), as_shown(image), as_shown(image), read_shown(labelled_file("rest", image))]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tiff", ".avif"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_tag_implies_mirrored_both_flip_once_and_the_option_overrides(tmp_path, orientation, suffix):
    path, mirrors = tagged(tmp_path / f"a{suffix}", orientation), orientation in (2, 4, 5, 7)
    for option, mirrored in ((None, mirrors), (True, True), (False, False)):
        with open_source(path, mirrored=option) as source:
            readings = [(source.interpretation(), next(source).pixels)]
        readings += [(each.interpretation(option), each.unmirrored(option)) for each in every_way_in(path)]
        for interpretation, pixels in readings:
            assert interpretation == Interpretation(mirrored, mirrors)
            assert colour_error(pixels, COLOURS[:, ::-1] if mirrored else COLOURS) <= 8


@pytest.mark.parametrize("axis", [0, 1])
def test_heifs_own_mirror(tmp_path, axis):
    """The file's turn is replaced by a mirror, which its EXIF data know nothing of."""
    (path := tmp_path / "a.heic").write_bytes(HEIC.read_bytes().replace(b"irot\3", b"imir" + bytes([axis])))
    stored = np.rot90(COLOURS)
    for shown in every_way_in(path):
        assert shown.mirror_tag
        assert colour_error(shown.unmirrored(), stored if axis else np.rot90(stored, 2)) <= 4
    assert not read_shown(HEIC).mirror_tag


def test_a_heif_mirror_that_is_not_the_pictures_own_is_no_tag(tmp_path):
    content = HEIC.read_bytes().replace(b"irot\3", b"imir\1")
    (path := tmp_path / "a.heic").write_bytes(
        content.replace(struct.pack("3B", 3, 4, 0x85), struct.pack("3B", 3, 4, 0))
    )
    assert not read_shown(path).mirror_tag
    assert colour_error(read_shown(path).unmirrored(), np.rot90(COLOURS)) <= 4


def test_each_picture_of_a_folder_follows_its_own_tag(tmp_path):
    tagged(tmp_path / "1.png", 1)
    tagged(tmp_path / "2.jpg", 5)
    with open_source(tmp_path) as source:
        assert "undone in 2.jpg." in source.interpretation().notes[0]
        plain, selfie = source
    assert max(colour_error(plain.pixels), colour_error(selfie.pixels, COLOURS[:, ::-1])) <= 4


@pytest.mark.parametrize("suffix", [".webp", ".png"])
def test_an_animation_follows_its_tag(tmp_path, suffix):
    second = Image.fromarray(np.fliplr(quadrants()) + 2)
    with open_source(
        tagged(tmp_path / f"a{suffix}", 2, save_all=True, append_images=[second], lossless=True)
    ) as source:
        assert source.interpretation() == Interpretation(True, True)
        assert [colour_error(frame.pixels, COLOURS[:, ::-1]) for frame in source] == [0, 2]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize(
    ("tag", "option", "fps"),
    [("240.000000", None, 240), ("240", 120, 120), ("240", 10, 10), (None, 60, 60)]
    + [(tag, None, 10) for tag in ("10", "30.0", "0", "-240", "nan", "inf", "fast")],
)
def test_slow_motion_is_timed_as_it_was_filmed(tmp_path, name, tag, option, fps):
    tags = {"com.android.capture.fps": tag} if tag else {}
    path = write_clip(tmp_path / name, noise(5), options={"movflags": "use_metadata_tags"}, tags=tags)
    with open_source(path, capture_fps=option) as source:
        assert (source.fps, source.interpretation().slow_motion_tag) == (fps, fps == 240)
        assert [frame.time_s for frame in source] == pytest.approx(np.arange(5) / fps)


def test_androids_slow_motion_has_the_times_of_its_control(data):
    times_s = []
    for kind in ("android", "control"):
        with open_source(data / f"faults/blinks/{kind}-slowmo-smile.mp4") as source:
            times_s.append([frame.time_s for frame in itertools.islice(source, 60)])
    assert times_s[0] == pytest.approx(times_s[1], abs=1e-4)


def test_a_folders_rate_can_be_given(tmp_path):
    for number in (1, 2):
        tagged(tmp_path / f"{number}.png", 1)
    assert read_all(tmp_path, capture_fps=200)[1].time_s == pytest.approx(0.005)


@pytest.mark.parametrize(
    ("source", "fps"), [*(("a.mp4", fps) for fps in (0, -1, np.nan, np.inf, "240")), ("0", 240), ("browser", 240)]
)
def test_a_rate_that_cannot_apply_is_refused(source, fps):
    with pytest.raises(InputError, match="--capture-fps"):
        RunSettings(source, capture_fps=fps)

import numpy as np
import pytest
from PIL import Image

from streamasym.errors import InputError
from streamasym.media.frame import MAX_FRAME_PIXELS, FrameClock
from streamasym.media.images import is_photo, read_image, write_image
from streamasym.media.sources import open_source, path_of, refuse_photo, shown_name
from tests.media.clips import COLOURS, colour_error, quadrants, read_all, read_to_break, write_clip


def test_folder_is_read_in_natural_order_up_to_a_bad_image(tmp_path):
    for name, grey in {"f10.PNG": 10, "F2.png": 2, "f1.bmp": 1, ".f0.png": 0, "f12.png": 12}.items():
        write_image(tmp_path / name, np.full((4, 4), grey, np.uint8))
    (tmp_path / "notes.txt").write_text("words")
    (tmp_path / "f11.jpg").write_text("words")
    frames, message = read_to_break(tmp_path)
    assert [(f.pixels[0, 0, 0], f.time_s) for f in frames] == [(1, 0), (2, 1 / 30), (10, 2 / 30)]
    assert "f11.jpg" in message


def test_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no images"):
        open_source(tmp_path)


def test_a_large_still_is_shrunk(tmp_path):
    write_image(tmp_path / "a.JPG", quadrants(1500, 2000))
    (frame,) = read_all(str(tmp_path / "a.JPG"))
    height, width, _ = frame.pixels.shape
    assert 0.99 * MAX_FRAME_PIXELS < height * width <= MAX_FRAME_PIXELS
    assert width / height == pytest.approx(0.75, abs=0.001)


def test_clock_keeps_intervals_across_gaps_and_resets():
    clock = FrameClock(10)
    times = [clock.time_s(stamp) for stamp in (5, 5.5, None, 5.9, 0, 0.3)]
    assert times == pytest.approx([0, 0.5, 0.6, 0.9, 1, 1.3])


@pytest.mark.parametrize("typed", ["rtsp://me:secret@cam/a", "rtsp:/me:secret@cam/a.jpg", "env:rtsp://me:secret@cam"])
def test_a_source_is_shown_without_its_password(typed):
    assert "secret" not in shown_name(typed)
    assert (path_of(typed), shown_name("./a b.jpg")) == (None, "./a b.jpg")


def write_animation(path, **options):
    first, *rest = (Image.fromarray(quadrants() + 10 * step) for step in range(4))
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize("name", ["a.webp", "a.png", "a.apng", "a.avif", "a.gif"])
def test_an_animation_is_a_video_with_its_own_times(tmp_path, name):
    path = write_animation(tmp_path / name, duration=[100, 50, 200, 100], quality=95)
    frames = read_all(path)
    assert [f.time_s for f in frames] == pytest.approx([0, 0.1, 0.15, 0.35])
    assert all(colour_error(f.pixels, COLOURS + 10 * f.index) <= 4 for f in frames)
    assert not is_photo(path)
    with pytest.raises(InputError, match=f"{name}: this is a video.*streamasym run"):
        read_image(path)


@pytest.mark.parametrize("name", ["a.webp", "a.png"])
def test_a_turned_animation_is_upright_throughout(tmp_path, name):
    (exif := Image.Exif())[274] = 6
    assert [f.pixels.shape for f in read_all(write_animation(tmp_path / name, exif=exif))] == [(96, 64, 3)] * 4


def test_an_animated_png_skips_its_cover_and_keeps_its_start_when_cut(tmp_path):
    path = write_animation(tmp_path / "a.png", default_image=True, duration=100)
    assert [f.pixels[0, 0, 0] for f in read_all(path)] == [210, 220, 230]
    path.write_bytes(path.read_bytes()[:-60])
    frames, message = read_to_break(path)
    assert len(frames) == 2 and "a.png: the video breaks off after 2 frames" in message


@pytest.mark.parametrize(("name", "kind"), [("a.jpg", "MPO"), ("a.tif", "TIFF")])
def test_a_photo_with_further_pictures_in_it_is_still_a_photo(tmp_path, name, kind):
    assert colour_error(read_image(write_animation(tmp_path / name, format=kind))) <= 4


def test_a_video_and_a_photo_are_each_pointed_to_their_command(tmp_path):
    with pytest.raises(InputError, match="streamasym run"):
        read_image(video := write_clip(tmp_path / "a.mp4", [quadrants()] * 2))
    for name in ("a.jpg", "a.gif"):
        write_image(tmp_path / name, quadrants())
        with pytest.raises(InputError, match=f"{name}: this is a photo.*streamasym measure"):
            refuse_photo(tmp_path / name)
    for source in (video, tmp_path, 0, "rtsp://camera/a.jpg"):
        refuse_photo(source)

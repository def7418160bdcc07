import numpy as np
import pytest

from streamasym.demo.clip import write_demo_clip
from streamasym.errors import InputError
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.quality.pose import estimate_pose
from streamasym.media.images import read_image
from streamasym.media.sources import open_source


def test_the_clip_is_a_smooth_turn_through_frontal(tmp_path, portrait):
    demo = write_demo_clip(tmp_path / "new földer")
    assert (read_image(demo.portrait) == portrait).all()
    with open_source(demo.clip) as source:
        frames = list(source)
    assert (len(frames), frames[0].pixels.shape) == (180, (480, 640, 3))
    assert frames[-1].time_s == pytest.approx(179 / 30, abs=1e-3)

    finder = FaceFinder()
    start, middle, end = (estimate_pose(finder.find(frames[i].pixels)[0].points).yaw_deg for i in (0, 45, 90))
    assert start < -12
    assert abs(middle) < 4
    assert end > 12
    small = np.array([frame.pixels[::4, ::4] for frame in frames], np.int16)
    assert np.abs(np.diff(small, axis=0)).mean(axis=(1, 2, 3)).max() < np.abs(small[90] - small[0]).mean() / 5


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match="taken"):
        write_demo_clip(tmp_path / "taken")

import numpy as np
import pytest

from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Hint, Quality
from streamasym.identity.sample import Sample, take_sample


@pytest.fixture(scope="session")
def sample_of():
    finder = FaceFinder()
    return lambda image: take_sample(image, finder.find(image)[0].points)


@pytest.fixture
def noise():
    """Makes small samples whose bytes can be searched for."""
    rng = np.random.default_rng(0)

    def make(side=24):
        pixels, points = rng.integers(0, 256, (side, side, 3), np.uint8), rng.random((16, 3), np.float32)
        return Sample(pixels, points, 99.5, Pose(1.0, 2.0, 3.0), Quality(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, Hint.NONE))

    return make


@pytest.fixture
def path(tmp_path):
    """Where a gallery may be made, alone in its folder, under a name that is awkward in a URI."""
    (tmp_path / "kept").mkdir()
    return tmp_path / "kept" / "gäl lery#%41.db"

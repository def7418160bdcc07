"""Compiles the kernels of a face on several cores, when a command finds that none is on disk yet."""

import contextlib
import gc
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any

from streamasym.core import jit
from streamasym.core.crop import Crop
from streamasym.core.normalise import normalise
from streamasym.errors import StreamasymError
from streamasym.face import models
from streamasym.face.estimator import Estimator, warm_up_input
from streamasym.face.landmarks.anatomy import ANCHORS, locate_anatomy
from streamasym.face.landmarks.lids import place_lids
from streamasym.face.landmarks.network import LandmarkNetwork
from streamasym.face.movement import follower
from streamasym.face.tracking import tracker
from streamasym.jobs.reporting import Reporter
from streamasym.media import yuv
from streamasym.pipeline.pool import local_pool, usable_cores

LABEL = "First start: compiling"
PACKAGES = ("streamasym.core.", "streamasym.face.", "streamasym.media.")
MOST_WORKERS = 4
POLL_S = 0.3


def compile_ahead(reporter: Reporter, is_stopped: Callable[[], bool]) -> None:
    """What the workers leave undone, for whatever reason, is compiled when it is first called."""
    kernels = _kernels()
    with (
        reporter.progress(LABEL, len(kernels)) as advance,
        contextlib.suppress(StreamasymError),
        local_pool(min(usable_cores(), MOST_WORKERS)) as pool,
    ):
        work = [pool.executor.submit(_compile, part) for part in PARTS]
        while wait(work, POLL_S).not_done and not is_stopped():
            advance(sum(map(jit.is_on_disk, kernels)))


def compile_for_workers() -> None:
    """A batch's workers call the kernels in place of the command, and would each compile them all, with no bar."""
    kernels = _kernels()
    missing = [each for each in kernels if not jit.is_on_disk(each)]
    # A few serve rare inputs only, and are missing on later starts too.
    if jit.before_compiling and len(missing) > len(kernels) / 2:
        jit.before_compiling(missing[0].__module__)


def _kernels() -> list[Any]:
    return [each for each in jit.KERNELS if each.__module__.startswith(PACKAGES)]


def _compile(part: Callable[[], object]) -> None:
    # The compiler makes millions of objects, and this process ends soon.
    gc.disable()
    jit.skip_blas_probe()
    part()


def _estimator() -> None:
    Estimator().warm_up()


def _anatomy() -> None:
    locate_anatomy(*warm_up_input())


def _network() -> None:
    """It fetches nothing: that is left to the command, which can say so."""
    if not models.missing(models.FACE_MODELS, models.models_folder()):
        LandmarkNetwork().infer(warm_up_input()[0], Crop(128.0, 128.0, 400.0), quick=True)


def _normalised_face() -> None:
    image, points = warm_up_input()
    normalise(image, points[:3])


def _lids() -> None:
    image, points = warm_up_input()
    place_lids(image, points, points[ANCHORS[:, 0]])


PARTS = (
    _estimator,
    follower.warm_up,
    _anatomy,
    _network,
    _normalised_face,
    _lids,
    tracker.warm_up_following,
    yuv.warm_up,
)
"""The longest come first."""

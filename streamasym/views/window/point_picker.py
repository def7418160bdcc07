"""Asks the user to click the three points of a face."""

import json
import subprocess
import sys

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.errors import InputError
from streamasym.views.window.display import display_available
from streamasym.views.window.process import SIZE

_TYPE_THEM = "type the points instead, as --points x1,y1,x2,y2,x3,y3"


def pick_points(pixels: Pixels) -> Floats | None:
    """The inner eye corners and the philtrum, (3, 2) in the picture's pixels. None if the user gives up.

    The window has a process of its own, for the reason that `Window` gives.
    """
    if not display_available():
        raise InputError(f"there is no display to click on; {_TYPE_THEM}")
    command = [sys.executable, "-P", "-m", "streamasym.views.window.point_picker_process"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            # The pipe stays open: its end tells the window that this process has gone.
            with open(process.stdin.fileno(), "wb", closefd=False) as pipe:
                pipe.write(SIZE.pack(*pixels.shape[:2]))
                pipe.write(np.ascontiguousarray(pixels).data)
            points = json.loads(process.stdout.readline())
        except (OSError, ValueError) as error:
            raise InputError(f"the window for clicking failed; {_TYPE_THEM}") from error
        finally:
            process.kill()
    return None if points is None else np.array(points, float)

"""The tracker for a run: the network, or three points given by hand."""

import numpy as np

from streamasym.face.tracking.point_tracker import PointTracker
from streamasym.face.tracking.tracker import Tracker
from streamasym.pipeline.settings import RunSettings


def open_tracker(settings: RunSettings) -> Tracker | PointTracker:
    """Loaded, and ready for the first frame."""
    tracker = Tracker() if settings.points is None else PointTracker(np.array(settings.points, float))
    tracker.warm_up()
    return tracker

"""Something that follows a run from the supervisor's process: a door, a console, a recorder."""

from pathlib import Path

from streamasym.pipeline.messages import Ready
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.supervisor import Pipeline


class Sink:
    """Each method is called from the run's own thread, in this order, and does nothing unless overridden."""

    def connect(self, pipeline: Pipeline, ready: Ready) -> None:
        """The stages are ready, and no frame has come yet."""

    def begin(self, folder: Path | None) -> None:
        """The first frame has come, and the `--out` folder, if there is one, may be written."""

    def add(self, result: FrameResult) -> None:
        """Each result. Time spent here holds up the pipeline, and its arrays are good only during the call."""

    def idle(self) -> None:
        """About 20 times a second while no result comes."""

    def close(self) -> None:
        """Always called, however the run ends."""

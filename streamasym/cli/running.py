"""Runs the pipeline for a command: joins it to the files, the screen and the terminal."""

import contextlib
import gc
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from streamasym.cli.console import progress, say
from streamasym.core.jit import skip_blas_probe
from streamasym.errors import ExitStatus, NoFaceError, StreamasymError
from streamasym.face.measurement import expression
from streamasym.outputs.folder import OutputFolder
from streamasym.outputs.run_files import RUN_FILES, VIDEO_FILE, RunFiles
from streamasym.outputs.summary import RunSummary
from streamasym.pipeline.results import warm_up_result
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.sink import Sink
from streamasym.pipeline.stop import stop_on_signals
from streamasym.pipeline.supervisor import Pipeline
from streamasym.views.screen import Screen
from streamasym.views.window import display_available

MAX_TRACKS_LISTED = 8


@dataclass(frozen=True)
class Presentation:
    """Where the results go. `note` is a banner on the overlay."""

    out: Path | None
    overwrite: bool
    headless: bool
    save_video: bool
    note: str = ""
    template: bool = False
    unattended: bool = False
    """For a service: seeing no face is no error, and no names are printed, since they would stay in its log."""


def run_pipeline(settings: RunSettings, presentation: Presentation, sinks: Sequence[Sink] = ()) -> int:
    """Run to the end, or until stopped, and return the exit status. The results so far are saved in any case."""
    with contextlib.ExitStack() as signals, contextlib.ExitStack() as stack:
        for sink in sinks:
            stack.callback(sink.close)
        out = presentation.out and OutputFolder(
            presentation.out, RUN_FILES, overwrite=presentation.overwrite, inputs=[str(settings.source)]
        )
        screen = stack.enter_context(contextlib.closing(_open_screen(settings, presentation)))
        stop = signals.enter_context(stop_on_signals())
        pipeline = stack.enter_context(Pipeline(settings, stop))
        pipeline.launch()
        if (ready := pipeline.wait_until_ready()) is None:
            return 128 + stop.signal_number
        for sink in sinks:
            sink.connect(pipeline, ready)
        pipeline.on_idle = partial(_idle, sinks)
        # A collection that walks all that was loaded takes three frames' time.
        gc.freeze()
        results = iter(pipeline)
        if (first := next(results, None)) is None:
            return ExitStatus.OK if ready.live else 128 + stop.signal_number
        if not presentation.headless and not screen.has_window:
            say("there is no display, so the run is headless")
        folder = out.prepare() if out else None
        files, ended = RunFiles(folder, ready.source_name), "failed"
        try:
            if folder and presentation.save_video:
                screen.record(folder / VIDEO_FILE, ready.fps)
            for sink in sinks:
                sink.begin(folder)
            with progress(Path(ready.source_name).name, ready.frame_count) as advance:
                for result in itertools.chain([first], results):
                    for sink in sinks:
                        sink.add(result)
                    files.add(result)
                    if not screen.add(result):
                        stop.ask()
                    advance(result.frame + 1)
            stack.close()
            ended = "stopped" if stop.asked else "complete"
        except StreamasymError as error:
            ended = str(error)
            kept = f"; the results up to there are in {folder}" if folder else ""
            raise StreamasymError(f"{error}{kept}", exit_status=error.exit_status) from error
        finally:
            summary = files.finish(ended)

    if presentation.unattended:
        return ExitStatus.OK
    if not summary.tracks and not stop.asked:
        raise NoFaceError(f"{ready.source_name}: no face found in {summary.frames_read} frames")
    _tell(summary, folder)
    # A signal is the ordinary way to end a live source; it leaves a file's results incomplete.
    return 128 + stop.signal_number if stop.signal_number and not ready.live else ExitStatus.OK


def _idle(sinks: Sequence[Sink]) -> None:
    for sink in sinks:
        sink.idle()


def _open_screen(settings: RunSettings, presentation: Presentation) -> Screen:
    """Everything is loaded before the stages are launched, so that it costs a live source no frames."""
    skip_blas_probe()
    expression.warm_up()
    has_window = not presentation.headless and display_available()
    if not has_window and not presentation.save_video:
        return Screen(None, has_window=False)

    from streamasym.views.overlay import Overlay

    if presentation.save_video:
        from streamasym.media import video_writer

        video_writer.warm_up()
    # People expect a camera's preview to act like a mirror; nothing that is saved is ever mirrored.
    mirror = str(settings.source).isdecimal() and not presentation.save_video
    rehearsal, overlay = (
        Overlay(mirror=mirror, note=presentation.note, template=presentation.template) for _ in range(2)
    )
    rehearsal.update(warm_up_result())
    rehearsal.draw()
    return Screen(overlay, has_window=has_window)


def _tell(summary: RunSummary, folder: Path | None) -> None:
    say(f"{summary.frames_read} frames at {summary.fps:.0f} a second, {summary.frames_dropped} dropped")
    for track in summary.tracks[:MAX_TRACKS_LISTED]:
        verdict = f", {track.verdict['name'] or track.verdict['state']}" if track.verdict else ""
        say(f"track {track.track}: frames {track.first_frame}-{track.last_frame}, best {track.best_frame}{verdict}")
    if len(summary.tracks) > MAX_TRACKS_LISTED:
        say(f"and {len(summary.tracks) - MAX_TRACKS_LISTED} more tracks")
    say(f"the results are in {folder}" if folder else "nothing was stored; add --out DIR to keep the results")

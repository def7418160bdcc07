"""Runs a source for `run`, `demo` and `checkpoint`, and tells the terminal what came of it."""

from collections.abc import Sequence

from streamasym.cli.console import run_reporter, say
from streamasym.errors import ExitStatus, NoFaceError
from streamasym.jobs.run.delivery import Presentation, missed_rests
from streamasym.jobs.run.processes import run_source
from streamasym.outputs.summary import RunSummary
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.sink import Sink
from streamasym.pipeline.supervisor import stop_on_signals

MAX_TRACKS_LISTED = 8


def run_pipeline(
    settings: RunSettings,
    presentation: Presentation,
    sinks: Sequence[Sink] = (),
    *,
    unattended: bool = False,
    prints_events: bool = False,
) -> int:
    """Run to the end, or until stopped, and return the exit status.

    For an `unattended` service, seeing no face is no error, and no names are printed: they would stay in its log.
    """
    outcome = run_source(settings, presentation, sinks, run_reporter(prints_events=prints_events), stop_on_signals())
    summary, stop = outcome.summary, outcome.stop
    if summary is None:
        return ExitStatus.OK if outcome.live else 128 + stop.signal_number
    if unattended:
        return ExitStatus.OK
    if not summary.tracks and not stop.asked:
        raise NoFaceError(f"{summary.source}: no face found in {summary.frames_read} frames")
    _tell(summary)
    say(outcome.closing_message)
    # A signal is the ordinary way to end a live source; it leaves a file's results incomplete.
    return 128 + stop.signal_number if stop.signal_number and not outcome.live else ExitStatus.OK


def _tell(summary: RunSummary) -> None:
    for finding in (*summary.findings[:MAX_TRACKS_LISTED], *summary.notes):
        say(finding)
    say(f"{summary.frames_read} frames at {summary.fps:.0f} a second, {summary.frames_dropped} dropped")
    for track in summary.tracks[:MAX_TRACKS_LISTED]:
        verdict = f", {track.verdict['name'] or track.verdict['state']}" if track.verdict else ""
        say(f"track {track.track}: frames {track.first_frame}-{track.last_frame}, best {track.best_frame}{verdict}")
    if len(summary.tracks) > MAX_TRACKS_LISTED:
        say(f"and {len(summary.tracks) - MAX_TRACKS_LISTED} more tracks")
    for line in missed_rests(summary):
        say(line)
    if summary.remark:
        say(summary.remark)

"""Computes a recording again, saves what it gives now, and shows it if someone watches."""

import itertools
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from streamasym.exam.session import ExamSession
from streamasym.face.measurement.rest_time import RestTime
from streamasym.jobs.exam.examine import EXAM_FILES, save_exam
from streamasym.jobs.exam.guided_document import guided_document, sentences_of
from streamasym.jobs.reporting import Reporter
from streamasym.jobs.run.delivery import Presentation, conclude, deliver, missed_rests
from streamasym.media.files import writing
from streamasym.outputs.changes import ChangeFiles
from streamasym.outputs.folder import OutputFolder
from streamasym.outputs.run_files import VIDEO_FILE, RunFiles
from streamasym.pipeline.events import Ending, RunEnded
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.settings import RunSettings
from streamasym.pipeline.sink import Sink, SinkGroup
from streamasym.pipeline.supervisor import Stop
from streamasym.publishing.stream import EventStream
from streamasym.recording.history import History
from streamasym.recording.player import Player
from streamasym.recording.reader import Recording
from streamasym.recording.replay import Replayed, replay
from streamasym.recording.setup import Overrides, set_up
from streamasym.views.live.overlay import Overlay
from streamasym.views.window.display import Window, display_available
from streamasym.views.window.playback import NOTE, Playback
from streamasym.views.window.screen import Screen


@dataclass(frozen=True)
class ReplayOutcome:
    """What came of a replay. `flaw` says why the recording's frames end early, if they do."""

    stop: Stop
    complete: bool
    flaw: str | None


def replay_recording(
    path: Path,
    overrides: Overrides,
    presentation: Presentation,
    open_viewer: Callable[[RunSettings, Player], Sink] | None,
    reporter: Reporter,
    stopping: AbstractContextManager[Stop],
    events: EventStream | None = None,
) -> ReplayOutcome:
    """Replay a recording. Unwatched, it goes as fast as it can and ends; watched, it waits at the last frame.

    `open_viewer` opens a sink, such as the console, that is shown whichever frame the player points at.
    """
    with ExitStack() as hold, ExitStack() as signals, ExitStack() as stack:
        recording = stack.enter_context(Recording(path))
        out = hold.enter_context(presentation.folder(recording.path, EXAM_FILES if recording.opening.exam else ()))
        setup = set_up(recording, overrides)
        for remark in setup.remarks:
            reporter.say(remark)
        has_window = not presentation.headless and display_available()
        if not presentation.headless and not has_window:
            reporter.say("there is no display, so the replay is headless")
        steps = stack.enter_context(closing(replay(recording, setup.settings, setup.door)))
        first = next(steps)
        player = Player(recording.moments)
        viewer = stack.enter_context(closing(open_viewer(setup.settings, player) if open_viewer else Sink()))

        stop = signals.enter_context(stopping)
        if events:
            events.wait_for_reader(stop)
        saver = _Saver(recording, out, reporter, setup.settings.rest, presentation)
        results = stack.enter_context(closing(saver.save(itertools.chain([first], steps), events)))
        if has_window or open_viewer:
            folder = out.path if out else None
            with writing(folder or path):
                history = stack.enter_context(closing(History(recording, folder)))
            window = stack.enter_context(closing(Window("streamasym replay"))) if has_window else None
            Playback(results, history, player, window, viewer).run(stop)
        else:
            with reporter.progress(Path(recording.opening.source_name).name, len(recording)) as advance:
                for done, _ in enumerate(results, 1):
                    advance(done)
                    if stop.asked:
                        break
    return ReplayOutcome(stop, saver.complete, recording.flaw)


def _announcing(steps: Iterator[Replayed], events: EventStream) -> Iterator[Replayed]:
    """As at the door, a decision goes out before the frame that brought it."""
    for step in steps:
        for decision in step.decisions:
            events.announce_replayed(decision)
        yield step


class _Saver:
    """Writes each frame once. The files are finished before the last frame is shown, or when the replay is stopped."""

    def __init__(
        self,
        recording: Recording,
        out: OutputFolder | None,
        reporter: Reporter,
        rest: RestTime | None,
        presentation: Presentation,
    ) -> None:
        self.complete, self._rest = False, rest
        self._recording, self._out, self._reporter, self._presentation = recording, out, reporter, presentation
        self._folder = out.begin() if out else None

    def save(self, steps: Iterator[Replayed], events: EventStream | None) -> Generator[FrameResult, None, None]:
        recording, opening, folder = self._recording, self._recording.opening, self._folder
        changes = ChangeFiles(has_door=opening.door is not None)
        video = [Screen(Overlay(note=NOTE), video_file=VIDEO_FILE)] if self._presentation.save_video else []
        files = RunFiles(
            known_size=opening.known_size,
            rest=self._rest,
            cut_short_by=recording.ended.cut_short_by(is_endless=opening.is_endless),
            landmarks=self._presentation.landmarks,
        )
        exam = ExamSession(opening.exam, recording.requests) if opening.exam else None
        sinks = SinkGroup([files, changes, *video, exam or Sink(), events or Sink()])
        if events:
            steps = _announcing(steps, events)
        sinks.connect(None, recording.ready)

        def release() -> RunEnded:
            """The exam ends as it did then. The replay itself is complete if the recording is whole."""
            if exam:
                exam.end(recording.ended)
            return recording.ended if recording.flaw else RunEnded(Ending.COMPLETE)

        with closing(deliver(map(changes.compare, steps), sinks, folder, release)) as results:
            try:
                for done, result in enumerate(results, 1):
                    if done < len(recording):
                        yield result
                self.complete = True
            except GeneratorExit:
                self._reporter.say(f"stopped at frame {result.frame}, before the end of the recording")
        remarks = [*changes.summary(), *missed_rests(files.summary), files.summary.remark]
        remarks += [] if exam else files.summary.notes
        remarks += [*(self._save_exam(exam) if exam else ()), conclude(self._out, files)]
        for line in filter(None, remarks):
            self._reporter.say(line)
        if self.complete:
            yield result

    def _save_exam(self, exam: ExamSession) -> list[str]:
        """Returns the findings."""
        document = guided_document(exam, self._recording.opening.known_size)
        if self._folder and document.has_numbers:
            save_exam(self._folder, document)
        return sentences_of(document)

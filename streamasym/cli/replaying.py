"""Runs a replay for the command: joins it to the files, the views and the terminal."""

import itertools
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from streamasym.checkpoint.settings import ConsoleSettings
from streamasym.cli.console import complain, progress, say
from streamasym.cli.playback import NOTE, Playback
from streamasym.cli.running import Presentation
from streamasym.errors import ExitStatus, StreamasymError
from streamasym.media.files import writing
from streamasym.outputs.changes import ChangeFiles
from streamasym.outputs.folder import OutputFolder
from streamasym.outputs.run_files import RUN_FILES, VIDEO_FILE, RunFiles
from streamasym.pipeline.results import FrameResult
from streamasym.pipeline.sink import Sink
from streamasym.pipeline.stop import stop_on_signals
from streamasym.recording.history import History
from streamasym.recording.player import Player
from streamasym.recording.reader import Recording
from streamasym.recording.replay import Replayed, replay
from streamasym.recording.setup import Overrides, set_up
from streamasym.views.overlay import Overlay
from streamasym.views.screen import Screen
from streamasym.views.window import Window, display_available


def run_replay(path: Path, overrides: Overrides, presentation: Presentation, console: ConsoleSettings | None) -> int:
    """Unwatched, it goes as fast as it can and ends. Watched, it waits at the last frame until the user quits."""
    with ExitStack() as signals, ExitStack() as stack:
        recording = stack.enter_context(Recording(path))
        out = presentation.out and OutputFolder(
            presentation.out, RUN_FILES, overwrite=presentation.overwrite, inputs=[recording.path]
        )
        setup = set_up(recording, overrides)
        for remark in setup.remarks:
            say(remark)
        has_window = not presentation.headless and display_available()
        if not presentation.headless and not has_window:
            say("there is no display, so the replay is headless")
        steps = stack.enter_context(closing(replay(recording, setup.settings, setup.door)))
        first = next(steps)
        player, served = Player(recording.moments), Sink()
        if console:
            from streamasym.cli.serving import open_console

            served = stack.enter_context(closing(open_console(setup.settings, console, player=player)))

        stop = signals.enter_context(stop_on_signals())
        folder = out.prepare() if out else None
        saver = _Saver(recording, folder, save_video=presentation.save_video)
        results = stack.enter_context(closing(saver.save(itertools.chain([first], steps))))
        if has_window or console:
            with writing(folder or path):
                history = stack.enter_context(closing(History(recording, folder)))
            window = stack.enter_context(closing(Window("streamasym replay"))) if has_window else None
            Playback(results, history, player, window, served).run(stop)
        else:
            with progress(Path(recording.opening.source_name).name, len(recording)) as advance:
                for done, _ in enumerate(results, 1):
                    advance(done)
                    if stop.asked:
                        break
    if recording.flaw:
        complain(f"{recording.flaw}; only the frames up to there can be replayed")
        return ExitStatus.BAD_INPUT
    return 128 + stop.signal_number if stop.signal_number and not saver.complete else ExitStatus.OK


class _Saver:
    """Writes each frame once. The files are finished before the last frame is shown, or when the replay is stopped."""

    def __init__(self, recording: Recording, folder: Path | None, *, save_video: bool) -> None:
        self.complete = False
        self._recording, self._folder, self._save_video = recording, folder, save_video

    def save(self, steps: Iterator[Replayed]) -> Generator[FrameResult, None, None]:
        opening, folder, ended = self._recording.opening, self._folder, "failed"
        with ExitStack() as stack:
            files = RunFiles(folder, opening.source_name)
            stack.callback(lambda: files.finish(ended))
            changes = stack.enter_context(closing(ChangeFiles(folder, has_door=opening.door is not None)))
            video = stack.enter_context(
                closing(Screen(Overlay(note=NOTE) if self._save_video else None, has_window=False))
            )
            if folder and self._save_video:
                video.record(folder / VIDEO_FILE, opening.fps)
            try:
                for done, step in enumerate(steps, 1):
                    files.add(step.result)
                    changes.add(step)
                    video.add(step.result)
                    if done < len(self._recording):
                        yield step.result
                ended, self.complete = self._recording.flaw or "complete", True
            except GeneratorExit:
                ended = "stopped"
            except StreamasymError as error:
                ended = str(error)
                kept = f"; the results up to there are in {folder}" if folder else ""
                raise StreamasymError(f"{error}{kept}", exit_status=error.exit_status) from error
        if not self.complete:
            say(f"stopped at frame {step.result.frame}, before the end of the recording")
        for line in changes.summary():
            say(line)
        say(f"the results are in {folder}" if folder else "nothing was stored; add --out DIR to keep the results")
        if self.complete:
            yield step.result

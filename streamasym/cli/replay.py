"""`streamasym replay`."""

from pathlib import Path
from typing import Annotated

import typer

from streamasym.cli.console import complain, run_reporter
from streamasym.cli.events import JsonEvents, Publish, PublishKeys, open_events
from streamasym.cli.options import Certificate, Headless, Key, Landmarks, Out, Overwrite, Rest, parse_rest, require_out
from streamasym.errors import ExitStatus, InputError
from streamasym.identity.choices import DEFAULT_MATCHERS


def replay(
    recording: Annotated[Path, typer.Argument(help="The --out folder of a run or checkpoint with --record.")],
    out: Out = None,
    headless: Headless = False,
    serve: Annotated[bool, typer.Option("--serve", help="Play it in a browser, in place of the window.")] = False,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="The console's port; 0 is any free one.")] = None,
    host: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Where the console listens.")] = None,
    certificate: Certificate = None,
    key: Key = None,
    gallery: Annotated[Path | None, typer.Option(metavar="FILE", help="Match against another gallery.")] = None,
    matchers: Annotated[str | None, typer.Option(metavar="LIST", help="Use other matchers.")] = None,
    fmr: Annotated[str | None, typer.Option(metavar="RATE", help="Use another false-match rate.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Use other checkpoint settings, in TOML.")] = None,
    save_video: Annotated[bool, typer.Option("--save-video", help="Save the overlay as overlay.mp4.")] = False,
    landmarks: Landmarks = False,
    rest: Rest = None,
    overwrite: Overwrite = False,
    json: JsonEvents = False,
    publish: Publish = None,
    publish_keys: PublishKeys = None,
) -> None:
    """Compute a recording again, and list what changed. It opens no door."""
    from msgspec.structs import replace

    from streamasym.checkpoint.settings import CheckpointSettings
    from streamasym.checkpoint.settings_file import read_settings

    settings = read_settings(config) if config else CheckpointSettings()
    require_out(out, save_video=save_video, landmarks=landmarks)
    if (host or certificate or key) and not serve:
        raise InputError("--host, --certificate and --key need --serve")
    rest_time = parse_rest(rest, out)

    from streamasym.jobs.run.delivery import Presentation
    from streamasym.jobs.run.replay import replay_recording
    from streamasym.pipeline.supervisor import stop_on_signals
    from streamasym.recording.setup import Overrides

    overrides = Overrides(
        gallery=gallery,
        matchers=(settings.matching.matchers or list(DEFAULT_MATCHERS)) if config and matchers is None else matchers,
        fmr=settings.matching.fmr if config and fmr is None else fmr,
        door=settings.door if config else None,
        rest=rest_time,
    )
    given = {"host": host, "port": port, "certificate": certificate, "key": key}
    console = replace(settings.console, **{name: value for name, value in given.items() if value is not None})
    presentation = Presentation(out, overwrite, headless or serve, save_video, landmarks=landmarks)
    viewer = None
    if serve:
        from streamasym.cli.serving import replay_console

        viewer = replay_console(console)
    with open_events(json, publish, publish_keys) as events:
        reporter = run_reporter(prints_events=json)
        outcome = replay_recording(recording, overrides, presentation, viewer, reporter, stop_on_signals(), events)
    if outcome.flaw:
        complain(f"{outcome.flaw}; only the frames up to there can be replayed")
        raise typer.Exit(ExitStatus.BAD_INPUT)
    if outcome.stop.signal_number and not outcome.complete:
        raise typer.Exit(128 + outcome.stop.signal_number)

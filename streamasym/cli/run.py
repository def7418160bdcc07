"""`streamasym run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamasym.checkpoint.settings import ConsoleSettings
from streamasym.cli.console import TERMINAL, say, show_each
from streamasym.cli.events import JsonEvents, Publish, PublishKeys, open_events
from streamasym.cli.options import (
    CONSOLE,
    CameraSize,
    CaptureFps,
    Certificate,
    EyeDistanceMm,
    Fmr,
    Headless,
    Host,
    IrisMm,
    Jobs,
    Key,
    Landmarks,
    Matchers,
    Mirrored,
    Out,
    Overwrite,
    Points,
    Port,
    Realtime,
    Record,
    Rest,
    Scheduler,
    Serve,
    parse_console,
    parse_rest,
    parse_size,
    require_out,
)
from streamasym.errors import InputError
from streamasym.face.measurement.known_size import KnownSize
from streamasym.identity.choices import DEFAULT_FMR, MatchSettings
from streamasym.media.files import printable
from streamasym.pipeline.settings import BROWSER, RunSettings
from streamasym.result import Result

if TYPE_CHECKING:
    from streamasym.jobs.run.clips import SavedClip


def run(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help='A camera index (0 is the first), video, image folder, stream URL or "browser"; or many files.',
        ),
    ],
    out: Out = None,
    headless: Headless = False,
    realtime: Realtime = False,
    gallery: Annotated[Path | None, typer.Option(metavar="FILE", help="Match each face against this gallery.")] = None,
    matchers: Matchers = None,
    fmr: Fmr = str(DEFAULT_FMR),
    save_video: Annotated[bool, typer.Option("--save-video", help="Save the overlay as overlay.mp4.")] = False,
    landmarks: Landmarks = False,
    template: Annotated[bool, typer.Option("--template", help="Draw Kubanek and Bobulski's template.")] = False,
    points: Points = None,
    mirrored: Mirrored = None,
    capture_fps: CaptureFps = None,
    size: CameraSize = None,
    iris_mm: IrisMm = None,
    eye_distance_mm: EyeDistanceMm = None,
    rest: Rest = None,
    overwrite: Overwrite = False,
    record: Record = False,
    serve: Serve = False,
    host: Host = CONSOLE.host,
    port: Port = CONSOLE.port,
    certificate: Certificate = None,
    key: Key = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    json: JsonEvents = False,
    publish: Publish = None,
    publish_keys: PublishKeys = None,
) -> None:
    """Run the live pipeline. Without --out, nothing is stored."""
    matching, source = MatchSettings.parse(matchers, fmr), sources[0]
    camera_size = parse_size(size, sources)
    known_size = KnownSize(iris_mm, eye_distance_mm)
    require_out(out, record=record, save_video=save_video, landmarks=landmarks)
    rest_time = parse_rest(rest, out)
    serve = serve or source == BROWSER
    console = parse_console(ConsoleSettings(host, port, certificate, key), serve)
    if points and source == BROWSER:
        raise InputError("--points cannot be used with a browser's camera")
    if len(sources) > 1 or scheduler:
        if out is None or realtime or points or record or serve:
            raise InputError("many sources need --out DIR, and take none of --realtime, --points, --record and --serve")
        if json or publish is not None or publish_keys:
            raise InputError("--json and --publish follow one source, not many")
        from streamasym.jobs.batch import Spread
        from streamasym.jobs.run.clips import ClipJob, run_clips

        job = ClipJob(
            out,
            RunSettings(
                source,
                False,
                mirrored,
                gallery,
                matching,
                known_size=known_size,
                rest=rest_time,
                capture_fps=capture_fps,
            ),
            save_video,
            template,
            landmarks=landmarks,
        )
        results = run_clips(job, sources, Spread(jobs, scheduler), overwrite=overwrite, reporter=TERMINAL)
        raise typer.Exit(show_each(results, _tell_clip))

    from streamasym.pipeline import launcher

    launcher.prepare()

    from streamasym.cli.points import points_on_first_frame
    from streamasym.cli.running import run_pipeline
    from streamasym.jobs.run.delivery import Presentation
    from streamasym.media.sources import refuse_photo
    from streamasym.pipeline.sink import Sink

    with open_events(json, publish, publish_keys) as events:
        refuse_photo(source)
        presentation = Presentation(
            out, overwrite, headless or serve, save_video, template=template, landmarks=landmarks
        )
        triangle = points_on_first_frame(points, source, mirrored=mirrored, size=camera_size) if points else None
        settings = RunSettings(
            source,
            realtime,
            mirrored,
            gallery,
            matching,
            triangle,
            size=camera_size,
            known_size=known_size,
            rest=rest_time,
            capture_fps=capture_fps,
        )
        sinks: list[Sink] = [events] if events else []
        if record:
            from streamasym.recording.recorder import Recorder

            sinks.append(Recorder(settings))
        if console:
            from streamasym.cli.serving import make_gallery_if_new, open_console

            sinks.append(open_console(settings, console, template=template))
            if gallery:
                make_gallery_if_new(gallery)
        status = run_pipeline(settings, presentation, sinks, prints_events=json)
    raise typer.Exit(status)


def _tell_clip(result: Result["SavedClip"]) -> None:
    if clip := result.value:
        for finding in clip.findings:
            say(f"{printable(result.source)}: {finding}")
        if clip.remark:
            say(clip.remark)

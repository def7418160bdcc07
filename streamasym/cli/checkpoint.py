"""`streamasym checkpoint`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamasym.cli.console import say
from streamasym.cli.options import GalleryFile, Matchers, Mirrored, Out, Overwrite, Record
from streamasym.errors import InputError
from streamasym.identity.choices import MatchSettings
from streamasym.pipeline.settings import RunSettings

if TYPE_CHECKING:
    from streamasym.checkpoint.settings import CheckpointSettings
    from streamasym.pipeline.sink import Sink


def checkpoint(
    source: Annotated[str, typer.Argument(help="A camera index, stream URL or video, or 'browser' for its camera.")],
    gallery: GalleryFile,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings, in TOML.")] = None,
    out: Out = None,
    record: Record = False,
    window: Annotated[bool, typer.Option("--window/--headless", help="Show the overlay in a window too.")] = False,
    matchers: Matchers = None,
    fmr: Annotated[str | None, typer.Option(metavar="RATE", help="The false-match rate; 0.001 by default.")] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="The console's port; 0 is any free one.")] = None,
    mirrored: Mirrored = False,
    overwrite: Overwrite = False,
) -> None:
    """Guard a door. Prints each decision as a line of JSON, and reads badges from standard input."""
    from msgspec.structs import replace

    from streamasym.checkpoint.settings import CheckpointSettings
    from streamasym.checkpoint.settings_file import read_settings

    settings = read_settings(config) if config else CheckpointSettings()
    if port is not None:
        settings = replace(settings, console=replace(settings.console, port=port))
    matching = MatchSettings.parse(
        settings.matching.matchers if matchers is None else matchers, settings.matching.fmr if fmr is None else fmr
    )
    if record and out is None:
        raise InputError("--record needs --out DIR")

    from streamasym.pipeline import launcher

    launcher.prepare()

    from streamasym.checkpoint.policy import RECHECK_S
    from streamasym.cli.running import Presentation, run_pipeline
    from streamasym.cli.serving import make_gallery_if_new

    make_gallery_if_new(gallery)
    run = RunSettings(
        source,
        realtime=True,
        mirrored=mirrored,
        gallery=gallery,
        matching=matching,
        recheck_s=RECHECK_S,
        keep_trying=True,
    )
    presentation = Presentation(out, overwrite, headless=not window, save_video=False, unattended=True)
    raise typer.Exit(run_pipeline(run, presentation, _sinks(run, gallery, settings, record=record)))


def _sinks(run: RunSettings, gallery: Path, settings: "CheckpointSettings", *, record: bool) -> "list[Sink]":
    """The door comes first, so that the recorder has its events before the opening and before each frame."""
    from streamasym.checkpoint.badge import BadgeReader
    from streamasym.checkpoint.door import Door
    from streamasym.checkpoint.json_lines import JsonLines
    from streamasym.checkpoint.mqtt import MqttOutlet
    from streamasym.checkpoint.outlet import Outlet
    from streamasym.cli.serving import open_console
    from streamasym.recording.recorder import Recorder

    outlets: list[Outlet] = [JsonLines()]
    if settings.mqtt:
        outlets.append(MqttOutlet(settings.mqtt, lambda text: door.claim(text, "mqtt")))
    recorder = Recorder(run, settings.door) if record else None
    journal = recorder.note if recorder else lambda _: None
    door = Door(gallery, settings.door, settings.audit, journal=journal, outlets=outlets)
    console = open_console(run, settings.console, door=door)
    say(f"decisions are logged in {door.audit.path} for {door.retention_days} days")
    _warn(gallery, settings)
    badges = BadgeReader(lambda text: door.claim(text, "badge"))
    return [door, *([recorder] if recorder else []), console, badges, *outlets]


def _warn(gallery: Path, settings: "CheckpointSettings") -> None:
    from streamasym.checkpoint.policy import MAX_IDENTIFIED
    from streamasym.identity.gallery import Gallery

    if not settings.door.liveness:
        say("liveness is off: a photo of an enrolled person opens the door")
    if settings.door.claims == "optional" and len(Gallery(gallery).people()) > MAX_IDENTIFIED:
        say(f"more than {MAX_IDENTIFIED} people are enrolled, so everyone must make a claim")

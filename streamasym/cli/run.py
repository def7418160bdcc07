"""`streamasym run`."""

from pathlib import Path
from typing import Annotated

import typer

from streamasym.cli.options import Fmr, Headless, Matchers, Mirrored, Out, Overwrite, Points
from streamasym.errors import InputError
from streamasym.identity.choices import DEFAULT_FMR, MatchSettings
from streamasym.pipeline.settings import RunSettings


def run(
    source: Annotated[str, typer.Argument(help="A camera index (0 is the first), video, image folder or stream URL.")],
    out: Out = None,
    headless: Headless = False,
    realtime: Annotated[bool, typer.Option("--realtime", help="Play a file as if it were a camera.")] = False,
    gallery: Annotated[Path | None, typer.Option(metavar="FILE", help="Match each face against this gallery.")] = None,
    matchers: Matchers = None,
    fmr: Fmr = str(DEFAULT_FMR),
    save_video: Annotated[bool, typer.Option("--save-video", help="Save the overlay as overlay.mp4.")] = False,
    template: Annotated[bool, typer.Option("--template", help="Draw Kubanek and Bobulski's template.")] = False,
    points: Points = None,
    mirrored: Mirrored = False,
    overwrite: Overwrite = False,
) -> None:
    """Run the live pipeline. Without --out, nothing is stored."""
    matching = MatchSettings.parse(matchers, fmr)
    if save_video and out is None:
        raise InputError("--save-video needs --out DIR")

    from streamasym.pipeline import launcher

    launcher.prepare()

    from streamasym.cli.points import points_on_first_frame
    from streamasym.cli.running import Presentation, run_pipeline

    presentation = Presentation(out, overwrite, headless, save_video, template=template)
    triangle = points_on_first_frame(points, source, mirrored=mirrored) if points else None
    raise typer.Exit(run_pipeline(RunSettings(source, realtime, mirrored, gallery, matching, triangle), presentation))

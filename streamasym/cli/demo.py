"""`streamasym demo`."""

import itertools
import tempfile
from pathlib import Path

import typer

from streamasym.cli.console import say
from streamasym.cli.options import Headless, Out, Overwrite
from streamasym.identity.choices import PAPERS_MATCHERS, MatchSettings
from streamasym.pipeline.settings import RunSettings


def demo(out: Out = None, headless: Headless = False, overwrite: Overwrite = False) -> None:
    """Run the whole pipeline on a synthetic clip, with no camera. Results go to a new folder, streamasym-demo."""
    from streamasym.cli.running import Presentation, run_pipeline
    from streamasym.demo.clip import write_demo_clip
    from streamasym.identity.enrolment import Enroller
    from streamasym.outputs.folder import OutputFolder
    from streamasym.outputs.run_files import RUN_FILES
    from streamasym.views.window import display_available

    out = out or unused_folder("streamasym-demo")
    OutputFolder(out, RUN_FILES, overwrite=overwrite)
    say("The demo's clip is synthetic: a public-domain portrait, turned by its own 3D mesh.")
    say("The very first start fetches the models and compiles the kernels, which can take a minute.")
    with tempfile.TemporaryDirectory() as scratch:
        made, gallery = write_demo_clip(Path(scratch)), Path(scratch, "gallery.db")
        Enroller(gallery, matchers=PAPERS_MATCHERS).enroll(made.name, [made.portrait])
        settings = RunSettings(
            made.clip,
            realtime=not headless and display_available(),
            gallery=gallery,
            matching=MatchSettings(PAPERS_MATCHERS),
        )
        status = run_pipeline(settings, Presentation(out, overwrite, headless, save_video=True, note="Synthetic clip"))
    raise typer.Exit(status)


def unused_folder(name: str) -> Path:
    """`name`, or `name-2`, and so on, in the current folder."""
    paths = (Path(name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return next(path for path in paths if not path.exists())

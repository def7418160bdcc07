"""`streamasym verify` and `streamasym identify`."""

from typing import Annotated

import typer

from streamasym.cli.console import complain, print_json, print_result
from streamasym.cli.options import CameraSize, Fmr, GalleryFile, Json, Matchers, Mirrored, parse_size
from streamasym.cli.prompting import prompter
from streamasym.errors import ExitStatus, Status
from streamasym.identity.choices import DEFAULT_FMR, MatchSettings
from streamasym.media.files import printable

SOURCE_HELP = "A photo, clip, folder of frames, stream URL or camera index."


def verify(
    name: Annotated[str, typer.Argument(help="Who the face is claimed to be.")],
    source: Annotated[str, typer.Argument(help=SOURCE_HELP)],
    gallery: GalleryFile,
    matchers: Matchers = None,
    fmr: Fmr = str(DEFAULT_FMR),
    as_json: Json = False,
    mirrored: Mirrored = None,
    size: CameraSize = None,
) -> None:
    """Check a face against one enrolled person. Exit status 0 accepts, 1 rejects."""
    settings = MatchSettings.parse(matchers, fmr)
    from streamasym.jobs.identity.verification import Examiner

    with prompter() as watcher:
        examiner = Examiner(
            gallery, settings, only=name, mirrored=mirrored, watcher=watcher, size=parse_size(size, [source])
        )
        result = examiner.verify(source)
    if result.error:
        complain(result.error)
    if as_json:
        print_json(result)
    elif result.score is not None:
        outcome = "accepted" if result.accepted else "rejected"
        print_result(f"{outcome} as {result.name} (score {result.score:.1f}, threshold {result.verify_threshold:.1f})")
    raise typer.Exit(result.status.exit_status or (ExitStatus.OK if result.accepted else ExitStatus.REJECTED))


def identify(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help=SOURCE_HELP)],
    gallery: GalleryFile,
    matchers: Matchers = None,
    fmr: Fmr = str(DEFAULT_FMR),
    as_json: Json = False,
    mirrored: Mirrored = None,
    size: CameraSize = None,
) -> None:
    """Name the face in each source, or answer "unknown"."""
    settings, status = MatchSettings.parse(matchers, fmr), ExitStatus.OK
    from streamasym.jobs.identity.verification import Examiner

    with prompter() as watcher:
        examiner = Examiner(gallery, settings, mirrored=mirrored, watcher=watcher, size=parse_size(size, sources))
        for result in map(examiner.identify, sources):
            if result.error:
                complain(result.error)
            if as_json:
                print_json(result)
            elif result.status == Status.OK:
                best = f"best score {max(result.scores.values()):.1f}" if result.scores else "nobody is enrolled"
                threshold = f"threshold {result.identify_threshold:.1f}"
                print_result(f"{printable(result.source)}: {result.name or 'unknown'} ({best}, {threshold})")
            status = max(status, result.status.exit_status)
    raise typer.Exit(status)

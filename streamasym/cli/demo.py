"""`streamasym demo`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from streamasym.cli.console import complain, print_result, say
from streamasym.cli.options import Headless, Out, Overwrite
from streamasym.errors import InputError


def demo(
    out: Out = None,
    headless: Headless = False,
    overwrite: Overwrite = False,
    scan: Annotated[bool, typer.Option("--scan", help="Analyse a synthetic 3D scan instead of a clip.")] = False,
    exam: Annotated[bool, typer.Option("--exam", help="Examine a synthetic face with one weak side.")] = False,
) -> None:
    """Run the whole pipeline on a synthetic clip, with no camera. Results go to a new folder, streamasym-demo."""
    if scan and exam:
        raise InputError("give --scan or --exam, not both")
    out = out or unused_folder("streamasym-demo")
    if exam:
        raise typer.Exit(_exam_demo(out, overwrite))
    raise typer.Exit(_scan_demo(out, overwrite) if scan else _clip_demo(out, headless, overwrite))


def _clip_demo(out: Path, headless: bool, overwrite: bool) -> int:
    from streamasym.cli.running import run_pipeline
    from streamasym.jobs.demo import demo_clip
    from streamasym.jobs.run.delivery import Presentation
    from streamasym.outputs.folder import OutputFolder
    from streamasym.outputs.run_files import RUN_FILES
    from streamasym.views.window.display import display_available

    with OutputFolder(out, RUN_FILES, overwrite=overwrite):  # A refusal comes before the clip is made.
        say("The demo's clip is synthetic: a rendered average face turns, and smiles with a weak left side.")
    with demo_clip(realtime=not headless and display_available()) as settings:
        return run_pipeline(settings, Presentation(out, overwrite, headless, save_video=True, note="Synthetic clip"))


def _exam_demo(out: Path, overwrite: bool) -> int:
    from streamasym.cli.console import TERMINAL
    from streamasym.cli.exam import print_findings
    from streamasym.demo.acting import WEAK_SHARE
    from streamasym.jobs.demo import demo_exam
    from streamasym.jobs.exam.examine import REPORT_FILE, exam_status, exam_summary
    from streamasym.views.wording.findings import SYNTHETIC

    say(SYNTHETIC)
    document = demo_exam(out, overwrite=overwrite, reporter=TERMINAL)
    print_findings(document.provenance.source, exam_summary(document))
    print_result(f"Planted: the left side makes {100 * WEAK_SHARE:.0f} % of each of the right's movements.")
    say(f"open {out / REPORT_FILE}")
    return exam_status(document)[0].exit_status


def _scan_demo(out: Path, overwrite: bool) -> int:
    import numpy as np

    from streamasym.cli.scan import print_scan
    from streamasym.demo.scan import SWELLING_MM, posed_at_random, synthetic_face
    from streamasym.jobs.batch import Spread
    from streamasym.jobs.scan import SCAN_FILES, ScanJob, measure_scans
    from streamasym.outputs.folder import OutputFolder
    from streamasym.outputs.scan_geometry import write_ply
    from streamasym.scan.files import ScanOptions

    planted = f"{SWELLING_MM:.2f} mm (cheek, subject's left)"
    remark = f"This scan is synthetic: a symmetric mean face in a random pose, with a planted swelling of {planted}."
    room = OutputFolder(out, (*SCAN_FILES, r"synthetic-scan\.ply"), overwrite=overwrite)
    with room, room.replacing() as folder:
        say(remark)
        draft = folder / "synthetic-scan.ply"
        write_ply(draft, posed_at_random(synthetic_face(), np.random.default_rng()), comment=remark)
        (result,) = measure_scans(ScanJob(folder, ScanOptions(), remark, draft), [str(out / draft.name)], Spread())
        if result.error:
            complain(result.error)
            raise typer.Exit(result.status.exit_status)
    say(room.closing_message)
    print_scan(result)
    if result.value and (found := result.value.figures.greatest):
        print_result(f"Planted: {planted}\nFound:   {found.size_mm:.2f} mm ({found.place})")
        say(f"open {out / result.value.saved['report']}")
    return result.status.exit_status


def unused_folder(name: str) -> Path:
    """`name`, or `name-2`, and so on, in the current folder."""
    paths = (Path(name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    return next(path for path in paths if not path.exists())

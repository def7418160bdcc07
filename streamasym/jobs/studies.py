"""Runs a study of many labelled files: the matchers' evaluation, or a cohort's statistics."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamasym.errors import InputError, NoFaceError, Status
from streamasym.face import models
from streamasym.identity.choices import MatchSettings
from streamasym.jobs.batch import Batch, ByPath, Spread
from streamasym.jobs.exam.base import RefusedError
from streamasym.jobs.reporting import SILENT, Reporter
from streamasym.jobs.visits.opening import VisitOptions, open_visit
from streamasym.media.files import printable
from streamasym.outputs import study_files
from streamasym.outputs.folder import OutputFolder
from streamasym.result import Result, Value
from streamasym.studies.acquisition import AcquirePhoto
from streamasym.studies.cohort.figures import study_figures
from streamasym.studies.cohort.kinds import PHOTOS, Kind
from streamasym.studies.cohort.measuring import MeasureMember
from streamasym.studies.cohort.members import read_members
from streamasym.studies.cohort.study import study_cohort
from streamasym.studies.evaluation import Evaluation, evaluate
from streamasym.studies.photos import read_photos
from streamasym.studies.visits.readings import Figures
from streamasym.views.report.cohort.figures import figure_cautions, figure_conclusions, figure_headline
from streamasym.views.wording.cohort_findings import cautions, conclusions, headline


def evaluate_matchers(
    manifest: Path,
    out: Path,
    settings: MatchSettings,
    spread: Spread,
    *,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Result[Evaluation]:
    """The status is unreadable if any photo was; a photo without a usable face is one of the results."""
    photos = read_photos(manifest)
    batch = _batch(AcquirePhoto(settings), [photo.path for photo in photos], out, spread, reporter)
    with _room(batch, manifest, out, study_files.EVALUATION_FILES, study_files.PHOTOS_FILE, overwrite) as room:
        settings.require_models()
        acquired = list(batch.results("photos"))
        unreadable = [str(each.error) for each in acquired if each.status == Status.UNREADABLE]
        for error in unreadable:
            reporter.complain(error)
        with _concluding(batch, room, manifest), reporter.progress("experiments", None):
            evaluation = evaluate(photos, acquired, settings)
            study_files.save_evaluation(room.begin(), printable(manifest.resolve().name), photos, acquired, evaluation)
    return Result(str(manifest), Status.UNREADABLE if unreadable else Status.OK, evaluation)


@dataclass(frozen=True)
class Cohort:
    """`fields` are those of summary.json, and `findings` has each caution and each answer under its headline."""

    fields: dict[str, object]
    findings: dict[str, str]
    statuses: list[Status]


@dataclass(frozen=True)
class MeasureVisit:
    """The job of a cohort that has no maps. Photos and scans of one `kind` are measured as in any cohort."""

    kind: Kind | None
    units: str

    def __call__(self, path: Path) -> Result[Figures]:
        if self.kind:
            found = MeasureMember(self.kind, self.units)(path)
            figures = found.value.figures if found.value else None
            return Result(found.source, found.status, figures, found.error, notes=found.notes)
        try:
            visit = open_visit(path, VisitOptions(units=self.units))
            return Result(str(path), Status.OK, visit.figures, notes=visit.notes)
        except (InputError, NoFaceError, RefusedError) as error:
            return Result.failed(str(path), error)


def describe_cohort(
    manifest: Path,
    out: Path,
    units: str,
    spread: Spread,
    *,
    paired: bool | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Cohort:
    """Only scans or photos, one for each person, are studied by their maps too."""
    kind, members = read_members(manifest, paired, reporter.say)
    if kind == PHOTOS and units != "auto":
        raise InputError(f"{printable(manifest)}: holds photos, and --units is for scans")
    paths, title = [member.path for member in members], printable(manifest.resolve().name)

    @contextlib.contextmanager
    def measured(job: Callable[[Path], Result[Value]]) -> Iterator[tuple[list[Result[Value]], OutputFolder]]:
        batch = _batch(job, paths, out, spread, reporter)
        with _room(batch, manifest, out, study_files.COHORT_FILES, study_files.MEMBERS_FILE, overwrite) as room:
            outcomes = list(batch.results(kind.name if kind else "visits"))
            for error in filter(None, (outcome.error for outcome in outcomes)):
                reporter.complain(error)
            for outcome in outcomes:
                for note in outcome.notes:
                    reporter.say(f"{printable(outcome.source)}: {note}")
            with _concluding(batch, room, manifest), reporter.progress("statistics", None):
                yield outcomes, room

    if kind and not members[0].visit:
        with measured(MeasureMember(kind, units)) as (faces, room):
            study = study_cohort(kind, members, faces)
            study_files.save_cohort(room.begin(), title, study)
        findings = {"Finding:": headline(study)} | cautions(study) | conclusions(study)
        return Cohort(study_files.summary_fields(study), findings, [each.status for each in faces])
    with measured(MeasureVisit(kind, units)) as (visits, room):
        figures = study_figures(members, [each.value for each in visits])
        study_files.save_figures(room.begin(), title, figures, visits)
    findings = {"Finding:": figure_headline(figures)} | figure_cautions(figures) | figure_conclusions(figures)
    return Cohort(study_files.figure_fields(figures), findings, [each.status for each in visits])


def _batch(
    job: Callable[[Path], Result[Value]], paths: Sequence[Path], out: Path, spread: Spread, reporter: Reporter
) -> Batch[Value]:
    return Batch(ByPath(job), paths, out, spread, worth_a_worker=8, reporter=reporter)


def _room(
    batch: Batch[Value], manifest: Path, out: Path, patterns: Sequence[str], first_file: str, overwrite: bool
) -> OutputFolder:
    """A study saves only at its end, so the files of one that is resumed are its own, half written."""
    was_saving = batch.is_resuming and (out / first_file).exists()
    models.fetch_mediapipe_models(models.models_folder())
    return OutputFolder(out, patterns, overwrite=overwrite or was_saving, inputs=[manifest])


@contextlib.contextmanager
def _concluding(batch: Batch[Value], room: OutputFolder, manifest: Path) -> Iterator[None]:
    """The batch is finished once the study is saved, or has proved impossible."""
    try:
        yield
    except NoFaceError as error:
        batch.finish(has_result=False)
        raise NoFaceError(f"{printable(manifest)}: {error}") from error
    else:
        room.commit()
    finally:
        room.discard()
    batch.finish()

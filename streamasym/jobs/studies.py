"""Runs a study of many labelled files: the matchers' evaluation, or a cohort's statistics."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from streamasym.errors import InputError, NoFaceError, Status
from streamasym.face import models
from streamasym.identity.choices import MatchSettings
from streamasym.jobs.batch import Batch, ByPath, Spread
from streamasym.jobs.reporting import SILENT, Reporter
from streamasym.media.files import printable
from streamasym.outputs import study_files
from streamasym.outputs.folder import OutputFolder
from streamasym.result import Result, Value
from streamasym.studies.acquisition import AcquirePhoto
from streamasym.studies.cohort.kinds import SCANS
from streamasym.studies.cohort.measuring import MeasureMember
from streamasym.studies.cohort.members import read_members
from streamasym.studies.cohort.study import Study, study_cohort
from streamasym.studies.evaluation import Evaluation, evaluate
from streamasym.studies.photos import read_photos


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
    room = _room(batch, manifest, out, study_files.EVALUATION_FILES, study_files.PHOTOS_FILE, overwrite)
    settings.require_models()
    acquired = list(batch.results("photos"))
    unreadable = [str(each.error) for each in acquired if each.status == Status.UNREADABLE]
    for error in unreadable:
        reporter.complain(error)
    with _concluding(batch, room, manifest), reporter.progress("experiments", None):
        evaluation = evaluate(photos, acquired, settings)
        study_files.save_evaluation(room.begin(), printable(manifest.resolve().name), photos, acquired, evaluation)
    return Result(str(manifest), Status.UNREADABLE if unreadable else Status.OK, evaluation)


def describe_cohort(
    manifest: Path, out: Path, units: str, spread: Spread, *, overwrite: bool = False, reporter: Reporter = SILENT
) -> Study:
    """The study holds each member's own result."""
    kind, members = read_members(manifest)
    if kind != SCANS and units != "auto":
        raise InputError(f"{printable(manifest)}: holds photos, and --units is for scans")
    batch = _batch(MeasureMember(kind, units), [member.path for member in members], out, spread, reporter)
    room = _room(batch, manifest, out, study_files.COHORT_FILES, study_files.MEMBERS_FILE, overwrite)
    outcomes = list(batch.results(kind.name))
    for error in filter(None, (outcome.error for outcome in outcomes)):
        reporter.complain(error)
    with _concluding(batch, room, manifest), reporter.progress("statistics", None):
        study = study_cohort(kind, members, outcomes)
        study_files.save_cohort(room.begin(), printable(manifest.resolve().name), study)
    return study


def _batch(
    job: Callable[[Path], Result[Value]], paths: Sequence[Path], out: Path, spread: Spread, reporter: Reporter
) -> Batch[Value]:
    return Batch(ByPath(job), paths, out, spread, worth_a_worker=8, reporter=reporter)


def _room(
    batch: Batch[Value], manifest: Path, out: Path, patterns: Sequence[str], first_file: str, overwrite: bool
) -> OutputFolder:
    """A study saves only at its end, so the files of one that is resumed are its own, half written."""
    was_saving = batch.is_resuming and (out / first_file).exists()
    room = OutputFolder(out, patterns, overwrite=overwrite or was_saving, inputs=[manifest])
    models.fetch_mediapipe_models(models.models_folder())
    return room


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

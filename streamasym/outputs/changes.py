"""What a replay found different from its recording."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from streamasym.checkpoint.events import Decision
from streamasym.media.files import as_cell, writing
from streamasym.outputs.rows import RECORDED_COLUMNS, frame_rows
from streamasym.outputs.run_files import CHANGES_FILE, DECISIONS_FILE
from streamasym.outputs.tables import Table, plain
from streamasym.pipeline.results import FrameResult, face_results
from streamasym.pipeline.sink import Sink
from streamasym.recording.replay import Replayed

MAX_FIELDS_LISTED = 6


class Change(msgspec.Struct, frozen=True):
    """`field` is a column of frames.csv, or "decision" or "decision_score" for the door."""

    frame: int
    track: int | None
    field: str
    recorded: Any
    replayed: Any


def row_changes(step: Replayed) -> Iterator[Change]:
    """The cells of frames.csv that differ. A face that only one side has is one change, of `status`."""
    shot, result = step.recorded, step.result
    # Rows do not depend on the normalised faces, which a recording leaves out.
    faces = face_results(shot.faces, np.empty(len(shot.faces)), shot.verdicts)
    rows_then, rows_now = frame_rows(msgspec.structs.replace(result, faces=faces)), frame_rows(result)
    absent: dict[str, Any] = {}
    for then, now in itertools.zip_longest(rows_then, rows_now, fillvalue=absent):
        for field in RECORDED_COLUMNS if then.get("status") == now.get("status") else ["status"]:
            if as_cell(then.get(field)) != as_cell(now.get(field)):
                yield Change(result.frame, now.get("track", then.get("track")), field, then.get(field), now.get(field))


def decision_changes(recorded: Sequence[Decision], replayed: Sequence[Decision]) -> Iterator[Change]:
    for then, now in itertools.zip_longest(recorded, replayed):
        frame = (now or then).frame
        if _worded(then) != _worded(now):
            yield Change(frame, None, "decision", _worded(then), _worded(now))
        elif as_cell(then.score) != as_cell(now.score):
            yield Change(frame, None, "decision_score", then.score, now.score)


def _worded(decision: Decision | None) -> str | None:
    if decision is None:
        return None
    person = f", person {decision.person}" if decision.person else ""
    return f"{'granted' if decision.granted else 'denied'} ({decision.reason}){person}"


class ChangeFiles(Sink):
    """Writes changes.csv and, for a door, decisions.jsonl. With no folder it only counts."""

    def __init__(self, *, has_door: bool) -> None:
        self._table: Table | None = None
        self._decisions_path: Path | None = None
        self._has_door = has_door
        self._fields: Counter[str] = Counter()
        self._frames = self._changed_frames = self._changed_decisions = 0
        self._grants_then: Counter[bool] = Counter()
        self._grants_now: Counter[bool] = Counter()

    def begin(self, folder: Path | None) -> None:
        if folder:
            self._table = Table(folder / CHANGES_FILE, Change.__struct_fields__)
            self._decisions_path = folder / DECISIONS_FILE if self._has_door else None
            self._write_decisions([])

    def compare(self, step: Replayed) -> FrameResult:
        """Note how a frame differs from its recording, and pass its result on."""
        rows, decisions = list(row_changes(step)), list(decision_changes(step.recorded_decisions, step.decisions))
        if self._table:
            self._table.add(map(msgspec.structs.asdict, [*rows, *decisions]))
        if step.decisions:
            self._write_decisions(step.decisions)
        self._frames += 1
        self._changed_frames += bool(rows)
        self._changed_decisions += any(change.field == "decision" for change in decisions)
        self._fields.update(list(dict.fromkeys(change.field for change in rows)))
        self._grants_then.update(decision.granted for decision in step.recorded_decisions)
        self._grants_now.update(decision.granted for decision in step.decisions)
        return step.result

    def summary(self) -> list[str]:
        lines = [f"all {self._frames} frames give the recorded rows"]
        if self._changed_frames:
            fields = ", ".join(f"{field} in {count}" for field, count in self._fields.most_common(MAX_FIELDS_LISTED))
            more = ", and more" if len(self._fields) > MAX_FIELDS_LISTED else ""
            lines = [f"{self._changed_frames} of {self._frames} frames changed: {fields}{more}"]
        if self._has_door:
            then, now = (f"{one[True]} granted, {one[False]} denied" for one in (self._grants_then, self._grants_now))
            changed = f"decisions changed at {self._changed_decisions} of the frames: recorded {then}; now {now}"
            lines.append(changed if self._changed_decisions else f"the door decides as recorded: {now}")
        return lines

    def close(self) -> None:
        if self._table:
            self._table.close()

    def _write_decisions(self, decisions: Sequence[Decision]) -> None:
        if path := self._decisions_path:
            with writing(path), path.open("a", encoding="utf-8") as file:
                file.writelines(f"{json.dumps(plain(msgspec.structs.asdict(one)))}\n" for one in decisions)

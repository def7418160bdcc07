"""CSV and JSON files."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from streamasym.outputs.folder import writing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Table:
    """A new CSV file. A missing or None value is an empty cell; text never becomes a spreadsheet formula."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path, self._columns = path, columns
        with writing(path):
            self._file = path.open("x", newline="", encoding="utf-8", errors="backslashreplace")
            self._writer = csv.writer(self._file)
            self._writer.writerow(columns)

    def add(self, row: Mapping[str, Any]) -> None:
        with writing(self._path):
            self._writer.writerow([as_cell(row.get(column)) for column in self._columns])

    def flush(self) -> None:
        with writing(self._path):
            self._file.flush()

    def close(self) -> None:
        with writing(self._path):
            self._file.close()


def as_cell(value: Any) -> Any:
    """Text that a spreadsheet would run gets a leading apostrophe; numbers keep four decimals."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value
    return round(value, 4) + 0.0 if isinstance(value, float) else value


def write_json(path: Path, content: Any) -> None:
    with writing(path):
        path.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")

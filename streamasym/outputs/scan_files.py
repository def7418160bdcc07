"""What `scan` prints and saves for each scan, and for a pair of them."""

import contextlib
import math
from dataclasses import asdict, astuple, dataclass, fields
from pathlib import Path
from typing import Any

from streamasym.core.cylinder import PlaneFigures
from streamasym.errors import Status
from streamasym.media.files import printable
from streamasym.outputs.folder import report_name, write_page
from streamasym.outputs.scan_geometry import write_coloured_mesh, write_grids
from streamasym.outputs.tables import Table
from streamasym.scan.analysis import ScanAnalysis
from streamasym.scan.change import GOOD_FIT_MM, RegionChange, compare
from streamasym.scan.mirror_map import REGIONS, RegionFigures
from streamasym.views.report.scan import scan_report
from streamasym.views.report.scan_change import change_report
from streamasym.views.scan_wording import Greatest, greatest_asymmetry, greatest_change

TABLE_FILE = "scans.csv"
CHANGE_TABLE, CHANGE_PAGE, CHANGE_MESH = "change.csv", "reports/change.html", "meshes/change.ply"
SCAN_FILES = (
    r"(scans|change)\.csv",
    r"reports/change\.html",
    r"meshes/change\.ply",
    r"reports/scan-\d+-.*\.html",
    r"meshes/scan-\d+-.*\.ply",
    r"grids/scan-\d+-.*\.npz",
)
SCAN_COLUMNS = (
    *("path", "status", "units", "approximate", "mm_per_unit"),
    *("ohd_mm", "ood_rad", "hd_max_mm", "coverage", "turn_deg", "greatest_size_mm", "greatest_region", "greatest_side"),
    *(f"{region}_{field.name}" for region in REGIONS for field in fields(RegionFigures)),
    *("report", "mesh", "grids", "error"),
)


@dataclass(frozen=True)
class ScanFigures:
    """`landmarks` are in the file's own coordinates."""

    units: str | None
    approximate: bool
    mm_per_unit: float
    ohd_mm: float
    ood_rad: float
    hd_max_mm: float
    coverage: float
    turn_deg: float
    greatest: Greatest | None
    regions: dict[str, RegionFigures]
    landmarks: dict[str, list[float]]
    sweep: list[PlaneFigures]


@dataclass(frozen=True)
class SavedFiles:
    """Paths within the output folder."""

    report: str
    mesh: str
    grids: str


@dataclass(frozen=True)
class ChangeFigures:
    approximate: bool
    fit_mm: float
    poor_fit: bool
    greatest: Greatest | None
    regions: dict[str, RegionChange]


@dataclass(frozen=True)
class ScanRecord:
    """There are `figures` only if `status` is "ok". `change` belongs to the second scan of a comparison."""

    path: str
    status: Status
    figures: ScanFigures | None = None
    files: SavedFiles | None = None
    change: ChangeFigures | None = None
    error: str | None = None

    def as_json(self) -> dict[str, Any]:
        content = {name: value for name, value in asdict(self).items() if value is not None}
        figures, files = content.pop("figures", {}), content.pop("files", {})
        return content | figures | files

    def saved_files(self) -> tuple[str, ...]:
        return astuple(self.files) if self.files else ()

    def row(self) -> dict[str, Any]:
        content = self.as_json()
        groups = {"greatest": content.get("greatest") or {}, **content.get("regions", {})}
        return content | {f"{group}_{name}": value for group, each in groups.items() for name, value in each.items()}


def record_scan(path: str, number: int, scan: ScanAnalysis, folder: Path | None, remark: str | None) -> ScanRecord:
    """Describe the `number`th input, and save its files if there is a folder."""
    units = scan.alignment.units
    figures = ScanFigures(
        units=units.name,
        approximate=units.approximate,
        mm_per_unit=units.mm_per_unit,
        ohd_mm=scan.ohd_mm,
        ood_rad=scan.ood_rad,
        hd_max_mm=scan.hd_max_mm,
        coverage=scan.coverage,
        turn_deg=math.degrees(scan.turn_rad),
        greatest=greatest_asymmetry(scan.mirror),
        regions=scan.mirror.regions,
        landmarks={name: point.tolist() for name, point in scan.alignment.landmarks.items()},
        sweep=scan.sweep,
    )
    if folder is None:
        return ScanRecord(path, Status.OK, figures)
    report = report_name("scan", number, Path(path).stem)
    files = SavedFiles(report, f"meshes/{Path(report).stem}.ply", f"grids/{Path(report).stem}.npz")
    write_page(folder / files.report, scan_report(scan, title=printable(Path(path).name), remark=remark))
    write_coloured_mesh(folder / files.mesh, scan, scan.mirror.distance_mm, "distance to the mirror image")
    write_grids(folder / files.grids, scan)
    return ScanRecord(path, Status.OK, figures, files)


def record_change(before: ScanAnalysis, after: ScanAnalysis, title: str, folder: Path | None) -> ChangeFigures:
    """Compare two scans, and save the comparison's files if there is a folder."""
    change = compare(before, after)
    if folder:
        write_page(folder / CHANGE_PAGE, change_report(before, after, change, title=printable(title)))
        write_coloured_mesh(folder / CHANGE_MESH, before, change.surface_mm, "change of the surface")
        columns = ("region", *(field.name for field in fields(RegionChange)), "approximate")
        with contextlib.closing(Table(folder / CHANGE_TABLE, columns)) as table:
            table.add(
                {"region": name, **asdict(region), "approximate": change.approximate}
                for name, region in change.regions.items()
            )
    poor_fit = change.fit_mm > GOOD_FIT_MM
    return ChangeFigures(change.approximate, change.fit_mm, poor_fit, greatest_change(change), change.regions)

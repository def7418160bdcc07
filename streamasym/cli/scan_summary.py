"""What `scan` prints without --json."""

from collections.abc import Iterator

from streamasym.media.files import printable
from streamasym.outputs.scan_files import ChangeFigures, ScanFigures, ScanRecord
from streamasym.views.scan_wording import APPROXIMATE, POOR_FIT


def summary_lines(record: ScanRecord) -> Iterator[str]:
    if record.figures:
        yield printable(record.path)
        yield from _scan_lines(record.figures)
    if record.change:
        yield from _change_lines(record.change)


def _scan_lines(figures: ScanFigures) -> Iterator[str]:
    mark = "~" * figures.approximate
    yield f"  Every length is approximate (~). {APPROXIMATE}" if mark else f"  The file is in {figures.units}."
    yield (
        f"  OHD {mark}{figures.ohd_mm:.2f} mm, OOD {figures.ood_rad:.3f} rad, "
        f"greatest HD {mark}{figures.hd_max_mm:.2f} mm, "
        f"coverage {figures.coverage:.0%}, turn {figures.turn_deg:+z.1f} deg"
    )
    if figures.greatest:
        yield f"  Greatest asymmetry: {mark}{figures.greatest.size_mm:.2f} mm ({figures.greatest.place})"
    yield _row("Region, mm", "mean", "peak")
    for name, region in figures.regions.items():
        yield _row(name, *(f"{mark}{value:+z.2f}" for value in (region.mean_mm, region.peak_mm)))
    yield "  Positive: the subject's left stands further out."


def _change_lines(change: ChangeFigures) -> Iterator[str]:
    mark = "~" * change.approximate
    yield "Change from the first scan to the second"
    yield f"  Fitted on forehead and nose, to within {mark}{change.fit_mm:.2f} mm on average."
    if change.poor_fit:
        yield f"  The scans fit poorly. {POOR_FIT}"
    if change.greatest:
        yield f"  Greatest change: {mark}{change.greatest.size_mm:+z.2f} mm ({change.greatest.place})"
    yield _row("Peak, mm", "right", "left", "asymmetry")
    for name, region in change.regions.items():
        peaks = region.right_peak_mm, region.left_peak_mm, region.asymmetry_peak_mm
        yield _row(name, *(f"{mark}{value:+z.2f}" for value in peaks))
    yield "  Positive: the surface moved outward; for the asymmetry, the subject's left gained on the right."


def _row(name: str, *cells: str) -> str:
    return f"  {name:12}" + "".join(f"{cell:>10}" for cell in cells)

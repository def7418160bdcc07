"""The report of what changed between two scans."""

from dataclasses import astuple

from streamasym.documents.scans import APPROXIMATE, POOR_FIT, ChangeDocument, greatest_change, unmeasured
from streamasym.scan.change import GOOD_FIT_MM
from streamasym.views.report.markup import tag
from streamasym.views.report.page import facts, note, notice, page, paragraph, row, section, table
from streamasym.views.report.scan_maps import distance_scale, face_map, length

HEADINGS = ("Region", "Right, mean", "Right, peak", "Left, mean", "Left, peak", "Asymmetry, mean", "Asymmetry, peak")


def change_report(document: ChangeDocument) -> str:
    before, after, change = document.before, document.after, document.change
    approximate, greatest = change.approximate, greatest_change(change)
    summary = {
        "OHD, first scan": length(before.figures.ohd_mm, approximate),
        "OHD, second scan": length(after.figures.ohd_mm, approximate),
        "OOD, first scan": f"{before.figures.ood_rad:.3f} rad",
        "OOD, second scan": f"{after.figures.ood_rad:.3f} rad",
        "Gap left by the fit": length(change.fit_mm, approximate),
    }
    scale, moved = distance_scale(approximate), distance_scale(approximate, "inward", "outward")
    gained = distance_scale(approximate, "lost", "gained")
    mirrored = "The distance to its own mirror image."
    rows = [
        (name.capitalize(), *(length(value, approximate, signed=True) for value in astuple(region)))
        for name, region in change.regions.items()
    ]
    return page(
        notice("The scans fit poorly.", POOR_FIT) if change.fit_mm > GOOD_FIT_MM else None,
        notice("Every length is approximate (≈).", APPROXIMATE) if approximate else None,
        notice("The scans have holes.", holes) if (holes := unmeasured(change.coverage)) else None,
        paragraph(
            "Greatest change: ", tag("b", f"{length(greatest.size_mm, approximate, signed=True)} ({greatest.place})")
        )
        if greatest
        else None,
        facts(summary),
        section(
            "From the first scan to the second",
            row(
                face_map(before.mirror, change.surface_mm, moved, "Change of the surface", "Grey is not measured."),
                face_map(
                    before.mirror,
                    change.asymmetry_mm,
                    gained,
                    "Change of the asymmetry",
                    "How far each place gained on the same place on the other side.",
                ),
            ),
            note(
                "The second scan is fitted to the first where the face has changed least, and chiefly on forehead and "
                "nose. The temples, where hair often lies, are on the maps but in no region."
            ),
        ),
        section(
            "Change by region",
            table(HEADINGS, rows, numeric=range(1, len(HEADINGS))),
            note(
                "Sides are the subject's. Above zero, a side moved outward. The asymmetry's change is the left's "
                "minus the right's, about the first scan's midplane. A change of expression counts too."
            ),
        ),
        section(
            "Each scan by itself",
            row(
                face_map(before.mirror, before.mirror.distance_mm, scale, "First scan", mirrored),
                face_map(after.mirror, after.mirror.distance_mm, scale, "Second scan", mirrored),
            ),
        ),
        title=document.title,
        kind="3D scan comparison",
        subtitle="These are measurements, not a diagnosis.",
    )

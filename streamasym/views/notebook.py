"""How a result looks in a notebook: its finding, a picture and a table, in the notebook's own style."""

import base64
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import cv2

from streamasym.core.arrays import Pixels
from streamasym.documents.base import Provenance
from streamasym.documents.exam import ExamDocument
from streamasym.documents.faces import PhotoDocument
from streamasym.face.measurement.metrics import METRICS
from streamasym.face.movement.results import Movement, Side
from streamasym.face.observation import Observation
from streamasym.face.still import Measurement
from streamasym.media.images import encode_image
from streamasym.pipeline.results import FaceResult, FrameResult
from streamasym.views.live.annotation import draw
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.wording.face_findings import difference_findings, exam_findings, size_of, verdict_on
from streamasym.views.wording.findings import with_error
from streamasym.views.wording.input_notes import input_notes

if TYPE_CHECKING:
    from streamasym.documents.comparison import ComparisonDocument
    from streamasym.scan.analysis import ScanAnalysis

FRAME_PX, FACE_PX, THUMBNAIL_PX = 640, 360, 160


def measurement_html(face: Measurement) -> str:
    """Only the face is pictured, so that a saved notebook holds no bystander."""
    document = PhotoDocument.of(face, "")
    picture = _picture(draw(document.portrait.face, width=FACE_PX), "The face, with its measured points")
    return _output(
        _sentences([*difference_findings(face.differences), *input_notes(document)]), picture, _differences(face)
    )


def face_html(face: FaceResult) -> str:
    return _output(_tracked(face))


def frame_html(result: FrameResult) -> str:
    heading = f"Frame {result.frame}, at {result.time_s:.2f} s" + ("." if result.faces else ", shows no face.")
    picture = _picture(draw(result, width=FRAME_PX), "The frame, with its measured points")
    return _output(tag("p", heading), picture, map(_tracked, result.faces))


def exam_html(document: ExamDocument) -> str:
    ended_early, pictures = document.provenance.ended_early, document.pictures
    said = exam_findings(document)
    cautions = [f"The exam was cut short: {ended_early}."] if ended_early else []
    cautions += [f"{remark[:1].upper()}{remark[1:]}." for remark in document.remarks]
    shown = [("rest", pictures.rest), *pictures.peaks.items()]
    return _output(
        tag("p", tag("b", document.title)),
        _sentences([*said, *cautions, *input_notes(document)]),
        (_thumbnail(each.image, _words(name)) for name, each in shown if each),
        _table(("Movement", "Left", "Right", "Moves less"), map(_movement, document.analysis.movements.values())),
    )


def comparison_html(document: "ComparisonDocument") -> str:
    from streamasym.views.wording.changes import cautions, sentences

    visits = [f"Visit {place}" for place in range(1, len(document.visits) + 1)]
    trends = (
        (
            f"{trend.measure.label} ({trend.measure.key})",
            *(with_error(each.value, each.error) if each else "" for each in trend.readings),
            "yes" if trend.changed else "no",
        )
        for trend in document.trends
    )
    return _output(
        tag("p", tag("b", document.title)),
        _sentences([*sentences(document), *map(" ".join, cautions(document).items())]),
        (
            _thumbnail(each.picture.image, name)
            for name, each in zip(visits, document.visits, strict=True)
            if each.picture
        ),
        _table(("Measure", *visits, "Changed"), trends),
    )


def scan_html(scan: "ScanAnalysis") -> str:
    """The maps need the report's style sheet, which a frame keeps from the notebook."""
    from streamasym.documents.scans import ScanDocument
    from streamasym.views.report.scan.report import scan_report

    page = scan_report(ScanDocument.of(scan, "3D scan", Provenance(source="3D scan")))
    return tag("iframe", srcdoc=page, sandbox="", title="The scan's report", style="width:100%;height:40em").source


def _output(*content: Content) -> str:
    """The classes keep Jupyter from typesetting a name with dollar signs as a formula."""
    sides = tag("p", tag("small", "Left and right are the subject's. This is a measurement, not a diagnosis."))
    return tag("div", content, sides, class_="tex2jax_ignore mathjax_ignore").source


def _tracked(face: FaceResult) -> Content:
    name = f", {face.verdict.name}" if face.verdict and face.verdict.name else ""
    said = " ".join(difference_findings(face.differences))
    return tag("p", tag("b", f"Track {face.track}{name}."), " ", said), _differences(face)


def _differences(face: Observation) -> Markup | None:
    pairs = ((metric, face.differences[metric.name]) for metric in METRICS)
    return _table(
        ("Left-right difference", "Size", "Finding"),
        (
            (metric.label, "", each.withheld)
            if each.value is None
            else (metric.label, size_of(metric, each), verdict_on(metric, each))
            for metric, each in pairs
        ),
    )


def _movement(movement: Movement) -> Sequence[str]:
    sides = map(movement.side, (Side.LEFT, Side.RIGHT))
    sizes = (f"{with_error(each.distance_mm, each.error_mm)} mm" if each else "" for each in sides)
    return _words(movement.expression), *sizes, movement.withheld or movement.weaker or "neither clearly"


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _sentences(said: Iterable[str]) -> Content:
    return [tag("p", each) for each in said]


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup | None:
    body = [
        tag("tr", (tag("td", cell.replace(" ± ", "\xa0±\xa0").replace(" mm", "\xa0mm")) for cell in row))
        for row in rows
    ]
    head = tag("thead", tag("tr", (tag("th", each) for each in headings)))
    return tag("table", head, tag("tbody", body)) if body else None


def _thumbnail(pixels: Pixels, caption: str) -> Markup:
    size = THUMBNAIL_PX, max(1, round(THUMBNAIL_PX * pixels.shape[0] / pixels.shape[1]))
    picture = _picture(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), caption)
    return tag("figure", picture, tag("figcaption", caption), style="display:inline-block;margin:0 8px 8px 0")


def _picture(pixels: Pixels, description: str) -> Markup:
    address = f"data:image/jpeg;base64,{base64.b64encode(encode_image(pixels, 'jpeg')).decode()}"
    return tag("img", src=address, alt=description, style="max-width:100%")

"""The tables of Liu et al. 2001 and of Kubanek and Bobulski 2017, on the user's photos."""

import math
from collections.abc import Sequence
from itertools import groupby

from streamasym.core.normalise import FACE_PX
from streamasym.studies.acquisition import PRESELECTED_YAW_DEG
from streamasym.studies.kubanek import OnePhotoResult
from streamasym.studies.liu import AsymFaceResult, CombinedResult, ProtocolResult
from streamasym.views.report.evaluation_cells import NONE, cell, percent, rate_cell, span
from streamasym.views.report.markup import Content, Markup, tag
from streamasym.views.report.page import note, notice, paragraph, section, table

_ASYMFACES = {"1": "Dh", "2": "SDhy", "2+3": "SDhy & Shy"}


def liu_tables(protocols: Sequence[ProtocolResult]) -> Content:
    skips = []
    for reason, alike in groupby(protocols, lambda protocol: protocol.skipped):
        names = [f"{protocol.training} to {protocol.testing}" for protocol in alike]
        which = f"{names[0]} ({len(names)} protocols)" if len(names) > len(set(names)) else "; ".join(names)
        skips += [paragraph(tag("b", f"Skipped: {which}."), f" The reason: {reason}.")] if reason else []
    ran = [protocol for protocol in protocols if not protocol.skipped]
    if not ran:
        return section("Liu et al. 2001: five protocols", skips)
    one_frame = "; ".join(f"{protocol.training} to {protocol.testing}" for protocol in ran if protocol.one_frame)
    caution = notice(
        f"One training photo a person ({one_frame}).",
        "That shows nothing of how a person varies, which selection and LDA need. All features are kept and "
        "whitened, and the nearest photo by cosine is the answer. Fisherfaces are then eigenfaces.",
    )
    table_2 = [
        [name, _ASYMFACES[name], _features(result), protocol.training, protocol.testing, rate_cell(result.error)]
        for name in _ASYMFACES
        for protocol in ran
        for result in protocol.table_2
        if result.data_set == name
    ]
    table_3 = [_combined(protocol, result) for protocol in ran for result in protocol.table_3]
    paper_table_3 = [_combined(protocol, result) for protocol in ran for result in protocol.paper_table_3]
    headings = [
        "Face components",
        "Dh components",
        "Training",
        "Testing",
        "FF error",
        "FF+AF error",
        "Improvement rate",
    ]
    return section(
        "Liu et al. 2001, Table 2: AsymFaces alone",
        paragraph(
            "The paper's plain features, on every face found. Components, features and classifiers are fitted on "
            "each protocol's training frames alone. The paper has errors of 4 to 30 % on 55 people."
        ),
        skips,
        caution if one_frame else None,
        table(["Data set", "AsymFace", "Features", "Training", "Testing", "Error"], table_2, numeric=[5]),
        keep_together=False,
    ), section(
        "Liu et al. 2001, Table 3: Fisherfaces (FF) with AsymFaces (AF)",
        paragraph("Components of Dh selected as in the paper, by the variance ratio:"),
        table(headings, paper_table_3, numeric=range(4, 7)),
        paragraph("Selected by our criterion, which is how well LDA names a held-out training frame:"),
        table(headings, table_3, numeric=range(4, 7)),
        note(
            "The improvement rate is the share of FF's errors that FF+AF removes; the paper has 50 to 100 %, with 10 "
            "or 15 components of the face. A further row gives FF one fewer than there are people, as its section "
            "5.2 does, up to 100."
        ),
        keep_together=False,
    )


def _features(result: AsymFaceResult) -> Content:
    if result.data_set == "1":
        return tag("small", f"top {len(result.features)} principal components")
    rows = {
        "SDhy": [row for row in result.features if row <= FACE_PX],
        "Shy": [row - FACE_PX for row in result.features if row > FACE_PX],
    }
    return tag("small", "; ".join(f"{name} {_runs(chosen)}" for name, chosen in rows.items() if chosen))


def _combined(protocol: ProtocolResult, result: CombinedResult) -> list[Content]:
    improvement = cell(percent(result.improvement_rate), span(result.improvement_interval))
    return [
        _runs(range(1, result.face_components + 1)),
        tag("small", _runs(result.dh_components) or "none"),
        protocol.training,
        protocol.testing,
        rate_cell(result.ff_error),
        rate_cell(result.ff_af_error),
        cell(NONE, "FF makes no error") if math.isnan(result.improvement_rate) else improvement,
    ]


def _runs(numbers: Sequence[int]) -> str:
    """In the paper's way: 1:3, 7."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(sorted(numbers)), lambda each: each[1] - each[0])]
    return ", ".join(f"{run[0]}:{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def kubanek_tables(experiments: Sequence[OnePhotoResult]) -> Markup:
    names = {True: "Preselected", False: "All"}
    rows = [
        [
            names[experiment.preselected],
            result.coding,
            str(result.variant),
            rate_cell(result.eer.at.fmr),
            rate_cell(result.eer.at.fnmr),
            rate_cell(result.rank1_error),
            [
                (tag("small", f"{p.database} {100 * p.far:.2f} / {100 * p.frr:.2f} %", class_="whole"), tag("br"))
                for p in result.published
            ],
        ]
        for experiment in experiments
        for result in experiment.results
    ]
    headings = ["Photos", "Coding", "Variant", "FAR", "FRR", "Rank-1 error", "The paper's FAR / FRR"]
    return section(
        "Kubanek and Bobulski 2017: one photo to learn, one to test",
        paragraph(
            "False acceptances (FAR) and false rejections (FRR) of the hidden Markov models, at the threshold where "
            "they cross. The paper's figures are for 500 people in each of two databases, at a threshold it also "
            "found by experiment."
        ),
        [
            paragraph(tag("b", f"Skipped: {names[each.preselected].lower()} photos."), f" The reason: {each.skipped}.")
            for each in experiments
            if each.skipped
        ],
        table(headings, rows, numeric=range(3, 7)) if rows else None,
        note(
            "The paper preselects photos whose points agree with points placed by hand. In its place, a preselected "
            f"photo here is usable, has open eyes and is turned by at most {PRESELECTED_YAW_DEG:.0f}°."
        ),
        keep_together=False,
    )

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, stats

from streamasym.errors import InputError, NoFaceError
from streamasym.outputs.study_files import save_cohort
from streamasym.outputs.tables import plain
from streamasym.result import Result
from streamasym.studies.cohort import paper
from streamasym.studies.cohort.kinds import PHOTOS, SCANS
from streamasym.studies.cohort.measuring import Face, MeasureMember
from streamasym.studies.cohort.members import MAX_MEMBERS, Member, read_members
from streamasym.studies.cohort.permutation import group_p, sign_flip_p
from streamasym.studies.cohort.prediction import nested_prediction
from streamasym.studies.cohort.study import study_cohort
from tests.support.commands import read_rows, read_summary

SPOT = np.s_[16:26, 6:14]


def noise(rng, count, shape=(40, 20)):
    return ndimage.gaussian_filter(rng.normal(0, 4, (count, *shape)), (0, 1.5, 1.5)).astype(np.float32)


def generated(groups, swollen="", scale=1.0):
    rng = np.random.default_rng(0)
    outcomes = []
    for group, signed, other in zip(groups, noise(rng, len(groups)), noise(rng, len(groups)), strict=True):
        signed[SPOT] += 3 * (group == swollen)
        maps = scale * np.array([signed, abs(signed), abs(other)])
        overall = maps[1:].mean(axis=(1, 2), dtype=float)
        maps[:, rng.integers(40)] = maps[:, :2, :2] = np.nan
        outcomes.append(Result("", "ok", Face(maps, overall, np.ones((40, 41)), np.tile(overall, (13, 1)), "mm", 1)))
    return [Member(Path(f"{n}.ply"), group) for n, group in enumerate(groups)], outcomes


@pytest.mark.parametrize("groups", ["ab" * 15, "abc" * 12])
def test_a_planted_difference_is_found_in_its_place_only(groups):
    study = study_cohort(SCANS, *generated(groups, "b"), shuffles=99)
    found = study.maps.group_p <= 0.05
    assert found[0][SPOT].mean() > 0.8
    found[:2, 12:30, 2:18] = False
    assert not found.any()
    comparison = study.summary.comparison
    assert comparison.where["signed HD-face"].place == "forehead level, to the side"
    assert comparison.prediction.p <= 0.05 < comparison.overall["ood_rad"].permutation_p
    assert comparison.overall["ohd_mm"].permutation_p <= 0.05
    assert np.isnan(study.maps.group_p[:, :2, :2]).all()


def test_sound_tests_keep_their_level_where_the_papers_regression_does_not():
    rng, labels = np.random.default_rng(1), np.arange(24) % 3 // 2
    sets = [noise(rng, 24, (20, 10)) for _ in range(400)]
    assert 0.025 < np.mean([group_p(abs(maps), labels, 39, rng).min() <= 0.05 for maps in sets]) < 0.08
    assert 0.025 < np.mean([sign_flip_p(maps, 39, rng).min() <= 0.05 for maps in sets]) < 0.08
    nested = [nested_prediction(maps, labels, 19, rng) for maps in sets[:40]]
    assert np.mean([each.p <= 0.05 for each in nested]) <= 0.125
    assert np.mean([each.balanced_accuracy for each in nested]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([paper.top_percent_regression(abs(maps), labels).p <= 0.05 for maps in sets[:20]]) > 0.8


def test_welch_agrees_with_scipy_and_with_a_worked_example():
    values, labels = np.random.default_rng(2).gamma(2, size=20), np.arange(20) % 3 // 2
    expected = stats.ttest_ind(values[labels == 0], values[labels == 1], equal_var=False).pvalue
    assert paper.welch_p(values, labels) == pytest.approx(expected)
    # Each group has variance 1 and weight 3, so F = 21 / (7 / 6) on 2 and 4 degrees of freedom.
    three = np.array([0, 1, 2, 1, 2, 3, 5, 6, 7.0])
    assert paper.welch_p(three, np.arange(9) // 3) == pytest.approx(stats.f.sf(18, 2, 4))


def test_noise_passes_the_papers_test_of_symmetry_but_not_the_floor():
    faint, clear = (study_cohort(SCANS, *generated("a" * 12, scale=s)).summary for s in (0.01, 1))
    assert faint.symmetry["ohd_mm"].paper_p < 0.001 and faint.symmetry["ohd_mm"].floor_p == 1
    assert clear.symmetry["ohd_mm"].floor_p < 0.001
    assert clear.comparison is None and clear.directional.place is None
    assert "right is further out" in study_cohort(SCANS, *generated("a" * 12, "a")).summary.directional.place


def test_the_papers_test_of_symmetry_is_a_truncated_normals_tail():
    standard = stats.zscore(np.random.default_rng(3).normal(size=110))
    assert paper.symmetry_p(1.44 + 0.35 * standard) < 0.001 and paper.symmetry_p(0.2 + 0.03 * standard) < 0.001
    near_zero = abs(standard)
    assert paper.symmetry_p(near_zero) == pytest.approx(2 * stats.norm.sf(near_zero.mean() / near_zero.std()), rel=0.05)
    assert paper.above_zero_p(near_zero) == pytest.approx(
        stats.ttest_1samp(near_zero, 0, alternative="greater").pvalue, abs=0
    )


def test_a_study_repeats_exactly():
    first, second = (plain(study_cohort(SCANS, *generated("ab" * 6), shuffles=99).summary) for _ in range(2))
    assert first == second


def test_outliers_failures_and_approximate_units_are_marked_and_labels_stay_text(tmp_path):
    members, outcomes = generated(["=a"] * 10 + ["<b>x"] * 4 + ["c"] * 3)
    outcomes[0] = outcomes[-1] = Result("", "no_face", error="no face found")
    outcomes[2] = Result("", "ok", replace(outcomes[2].value, overall=np.array([9, 0.6]), units="approximate"))
    study = study_cohort(SCANS, members, outcomes, shuffles=99)
    assert study.summary.outliers[3] == ["ohd_mm"]
    assert study.summary.comparison.groups == ["<b>x", "=a"]
    save_cohort(tmp_path, "title", study)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("~9.000", "Approximate lengths", "Groups not compared", "Left out"))
    assert "<b>x" not in page
    assert "3,2.ply,'=a,ok,9.0,0.6,approximate,1,ohd_mm" in (tmp_path / "members.csv").read_text()
    with np.load(tmp_path / "maps.npz") as maps:
        assert maps["group_p"].shape == (3, 40, 20) and maps["format_version"] == 2
    assert read_summary(tmp_path)["grid_version"] == 2
    assert {row["grid_version"] for row in read_rows(tmp_path / "members.csv")} == {"2"}
    with pytest.raises(NoFaceError, match="2 of 3"):
        study_cohort(SCANS, members[:3], outcomes[:3])


def test_the_work_on_a_file_can_be_sent_to_another_process(tmp_path):
    outcome = pickle.loads(pickle.dumps(MeasureMember(SCANS)))(tmp_path / "gone.ply")
    assert outcome.status == "unreadable" and "gone.ply" in outcome.error


def touch(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def test_textures_are_not_members(tmp_path):
    touch(tmp_path, ["a/1.PLY", "a/1.jpg", "a/2.stl", "a/3/head.obj", "a/3/head.mtl", "a/3/skin.png", "a/notes.txt"])
    kind, members = read_members(tmp_path)
    assert kind == SCANS and [member.path.name for member in members] == ["1.PLY", "2.stl", "head.obj"]


def test_no_scan_in_a_folder_below_is_passed_over(tmp_path):
    touch(tmp_path, ["set/a/1.obj", "set/a/1.mtl", "set/a/maps/skin.png", "set/a/bo/2.ply", "cy/3.ply"])
    (tmp_path / "set/a/cy").symlink_to(tmp_path / "cy")
    (tmp_path / "cy/up").symlink_to(tmp_path / "set")
    assert [member.path.name for member in read_members(tmp_path / "set")[1]] == ["1.obj", "2.ply", "3.ply"]


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    manifest = touch(tmp_path, ["1.jpg", "2.jpg", "3.jpg"]) / "m.csv"
    manifest.write_text("Our study\nGroup;Path\nCases;1.jpg\n\ncases ;2.jpg\nCASES;3.jpg\n")
    assert read_members(manifest) == (PHOTOS, [Member(tmp_path / f"{n}.jpg", "Cases") for n in "123"])


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a/1.ply", "a/2.ply", "a/3.jpg"], "mixes scans"),
        (["a/1.ply", "a/2.ply", "a/3.ply", "b/1.ply"], "'b' has 1"),
        (["1.ply"], "no scans or photos in groups"),
        ([f"{n}/1.ply" for n in range(13)], "13 groups"),
        ([f"a/{n}.ply" for n in range(MAX_MEMBERS + 1)], "the limit"),
    ],
)
def test_a_cohort_that_cannot_be_studied_is_refused(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        read_members(touch(tmp_path, names))

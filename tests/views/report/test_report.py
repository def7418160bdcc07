import math
import re
from html.parser import HTMLParser
from importlib.metadata import version

import cv2
import msgspec
import numpy as np
import pytest

import streamasym
from streamasym.demo.clip import demo_renderer
from streamasym.documents.base import Provenance
from streamasym.documents.faces import Portrait, TrackDocument
from streamasym.face.history import TrackHistory
from streamasym.face.landmarks.by_hand import judge_by_hand
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.metrics import METRICS, Difference
from streamasym.face.observation import PointOrigin
from streamasym.face.quality.pose import Pose
from streamasym.views.report import photo_report
from streamasym.views.report.faces import track_page
from streamasym.views.report.portraits import WIDTH_PX, upright

replace = msgspec.structs.replace


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += f" {data.strip()}"

    @property
    def shows_nan(self):
        values = [value for name, value in self.attributes if name != "href"]
        return bool(re.search(r"nan\b|\binf\b|\bNone\b", " ".join([self.text, *values])))


@pytest.fixture(scope="module")
def face(portrait):
    differences = {metric.name: Difference(-2.34, 0.81) for metric in METRICS}
    differences["eye_opening_mm"] = Difference(None, None, "an eye is hidden")
    return replace(streamasym.measure(portrait), differences=differences, side_light=0.0)


@pytest.fixture(scope="module")
def relaxed():
    return streamasym.measure(demo_renderer().render({}, Pose(0, 0, 0)).image)


def photo(face, title="a"):
    return photo_report(face, title=title)


def track(face, title="a", frames=20, ended_early=None):
    history = TrackHistory()
    for frame in range(frames):
        history.add(frame, frame / 30, face)
    return track_page(
        TrackDocument(
            title=title,
            provenance=Provenance(source=title, ended_early=ended_early),
            portrait=Portrait.of(face),
            best_frame=0,
            series=history.course(),
        )
    )


both = pytest.mark.parametrize("report", [photo, track])


@both
def test_a_page_gives_each_number_its_side_and_its_reason(face, report):
    page = Page(report(face))
    expected = ["2.3 ± 0.8 mm", "an eye is hidden", "not a diagnosis", version("streamasym")]
    assert [text for text in [*expected, "left lower", "right further out"] if text not in page.text] == []
    assert "\N{MINUS SIGN}2.3" not in page.text and "Each side's own values" in page.text
    assert re.search('<main><p class="lead">[^<]*he left brow is 2.3.±.0.8.mm lower than the right', report(face))
    assert not page.shows_nan


@both
def test_a_page_is_self_contained_and_its_title_stays_text(face, report):
    title = '</title><script src="x">Zoë & 李'
    source = report(face, title + "\udce9")
    page = Page(source)
    assert title in page.text
    assert not {"script", "link"} & set(page.tags)
    addresses = [value for name, value in page.attributes if name in ("href", "src")]
    assert len(addresses) > 7
    assert all(address.startswith("data:image/") for address in addresses)
    assert len(source.encode()) < 500_000


@both
def test_a_face_placed_by_hand_shows_three_points_and_no_scale(face, report):
    withheld = dict.fromkeys(face.differences, Difference(None, None, "by hand"))
    pose, quality = judge_by_hand(face.points, face.normalised, face.asymfaces)
    by_hand = replace(
        face, origin=PointOrigin.THREE_GIVEN, mm_per_px=math.nan, pose=pose, quality=quality, differences=withheld
    )
    page = Page(report(by_hand))
    assert not page.shows_nan
    assert page.attributes.count(("r", "1.9")) == 3
    assert not re.search(r"\bmm\b|network|Head turn\b|Frontal pose|Eyes open", page.text)


def test_a_track_claims_the_mirror_image_for_its_best_frame_alone(face):
    assert "Only the best frame is measured with its own mirror image" in Page(track(face)).text


def test_side_light_is_announced_with_its_side(face):
    assert "Side light detected" not in photo(face)
    assert "right side is brighter" in Page(photo(replace(face, side_light=-0.3))).text


@pytest.mark.parametrize("frames", [1, 2, 3000])
def test_a_still_track_of_any_length_has_no_expression(relaxed, frames):
    page = Page(track(relaxed, frames=frames))
    assert "no expression" in page.text
    assert not page.shows_nan


def test_composites_are_made_of_the_subjects_own_sides(face):
    image = np.zeros_like(face.image)
    cv2.circle(image, np.rint(face.anatomy[Point.EYE_OUTER_LEFT, :2]).astype(int), 5, (255, 0, 0), -1)
    view = upright(replace(face, image=image))
    x, y = np.rint(view.points[Point.EYE_OUTER_LEFT]).astype(int)
    assert view.left_left[y, [x, WIDTH_PX - 1 - x]].tolist() == [[255, 0, 0]] * 2
    assert not view.right_right[y, [x, WIDTH_PX - 1 - x]].any()


@pytest.mark.parametrize(("zoom", "roll_deg"), [(1, 25), (4, -90)])
def test_the_upright_face_is_the_same_at_any_size_and_roll(face, zoom, roll_deg):
    matrix = cv2.getRotationMatrix2D((256, 256), roll_deg, zoom)
    matrix[:, 2] += 400 * zoom - 256
    anatomy = face.anatomy.copy()
    anatomy[:, :2] = anatomy[:, :2] @ matrix[:, :2].T + matrix[:, 2]
    turned = replace(face, image=cv2.warpAffine(face.image, matrix, (800 * zoom, 800 * zoom)), anatomy=anatomy)
    first, second = (upright(each).pixels[200:600, 150:450].astype(float) for each in (face, turned))
    assert np.abs(first - second).mean() < 3


def test_a_clip_that_broke_off_says_so_and_denies_no_expression(face):
    text = Page(track(face, ended_early="a.mp4: damaged")).text
    assert "cut short: a.mp4: damaged" in text and "no expression" not in text


def test_thermal_points_are_not_said_to_be_given(face):
    text = Page(photo(replace(face, origin=PointOrigin.THERMAL))).text
    assert "found in a thermal picture" in text and "by hand" not in text


def test_a_turned_head_is_not_put_down_to_side_light(face):
    text = Page(photo(replace(face, side_light=0.3, pose=Pose(-35, 0, 0)))).text
    assert "35° to the subject's right" in text and "Side light detected" not in text

import numpy as np
import pytest
from playwright.sync_api import expect

from streamasym.documents.base import Provenance
from streamasym.documents.faces import PhotoDocument, Portrait
from streamasym.face.landmarks.points import TRIANGLE, Point
from streamasym.face.marking import TO_MARK
from streamasym.jobs.library.drafts import MissedPhoto
from streamasym.jobs.photo import measure_photo

OPEN = """async (id) => {
  const { showResult } = await import("/static/results.js");
  showResult(id);
}"""


@pytest.fixture(scope="module")
def photo(portrait):
    return PhotoDocument(
        title="<b>a.jpg", provenance=Provenance(source="a"), portrait=Portrait.of(measure_photo(portrait)[0])
    )


class Editor:
    def __init__(self, page, app, result):
        self.page, self.app, self.id = page, app, app.results.add(result)
        page.get_by_role("tab", name="Results").click()
        page.evaluate(OPEN, self.id)
        if not isinstance(result, MissedPhoto):
            self.press("Correct a point")
        expect(page.locator(".correct canvas")).to_have_css("touch-action", "none")

    @property
    def face(self):
        """Once the server has every change."""
        expect(self.page.locator(".correct[aria-busy=true]")).to_have_count(0)
        return self.app.results.get(self.id).portrait.face

    def spot(self, place, image):
        """On the screen, with the whole picture in view."""
        self.page.locator(".correct canvas").scroll_into_view_if_needed()
        box, size = self.page.locator(".correct canvas").bounding_box(), np.array(image.shape[1::-1])
        corner, room = np.array([box["x"], box["y"]]), np.array([box["width"], box["height"]])
        return (corner + room / 2 + (np.array(place[:2]) - (size - 1) / 2) * min(room / size)).tolist()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()


def test_a_point_is_dragged_nudged_and_undone(app_page, app, photo):
    editor, found = Editor(app_page, app, photo), photo.portrait.face
    corner, mouse = found.anatomy[Point.MOUTH_LEFT, :2], app_page.mouse
    expect(app_page.locator(".correct h2")).to_have_text("Correct the points: <b>a.jpg")
    mouse.move(*editor.spot(corner, found.image))
    mouse.down()
    mouse.move(*editor.spot(np.add(corner, [0, 10]), found.image), steps=3)
    expect(app_page.locator("td.changed").first).to_be_visible()
    assert not editor.face.placed
    mouse.up()
    assert editor.face.anatomy[Point.MOUTH_LEFT, :2] == pytest.approx(np.add(corner, [0, 10]), abs=0.6)
    expect(app_page.locator(".correct")).to_contain_text("A person moved the left corner of the mouth")
    dragged = editor.face.anatomy
    for key in ("PageDown", "Shift+ArrowLeft", "Shift+ArrowLeft"):
        app_page.keyboard.press(key)
    assert editor.face.placed == (Point.MOUTH_LEFT, Point.PHILTRUM)
    app_page.keyboard.press("Control+z")
    np.testing.assert_array_equal(editor.face.anatomy, dragged)
    editor.press("Reset all")
    assert editor.face.differences == found.differences
    expect(app_page.get_by_role("button", name="Reset all")).to_be_focused()
    editor.press("Undo")
    assert editor.face.placed == (Point.MOUTH_LEFT,)

    mouse.move(*editor.spot(dragged[Point.MOUTH_LEFT], found.image))
    mouse.down()
    mouse.move(*editor.spot(np.subtract(found.anatomy[Point.MOUTH_RIGHT], 20), found.image))
    mouse.up()
    expect(app_page.locator("#toast")).to_contain_text("cannot pass its partner")
    np.testing.assert_array_equal(editor.face.anatomy, dragged)
    editor.press("Done")
    expect(app_page.frame_locator("#report").locator("body")).to_contain_text("Corrected by hand")


def test_on_a_phone_a_finger_drags_and_two_only_zoom(app_page, app, photo):
    app_page.set_viewport_size({"width": 360, "height": 740})
    editor, found = Editor(app_page, app, photo), photo.portrait.face
    screen = app_page.context.new_cdp_session(app_page)

    def touch(kind, *spots):
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(spots)]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    x, y = editor.spot(found.anatomy[Point.CHIN], found.image)
    touch("Start", (x, y + 15))
    touch("Move", (x + 20, y + 15))
    touch("End")
    chin = editor.face.anatomy[Point.CHIN]
    assert editor.spot(chin, found.image) == pytest.approx([x + 20, y], abs=1)
    touch("Start", (x + 20, y), (x + 20, y - 60))
    touch("Move", (x + 20, y + 30), (x + 20, y - 90))
    touch("End")
    np.testing.assert_array_equal(editor.face.anatomy[Point.CHIN], chin)
    assert app_page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_missed_face_is_marked_by_guided_clicks(app_page, app, photo):
    true = photo.portrait.face
    noise = np.random.default_rng(0).integers(60, 200, true.image.shape, np.uint8)
    editor = Editor(app_page, app, MissedPhoto("b.jpg", photo.provenance, noise))
    for point in TRIANGLE:
        app_page.mouse.click(*editor.spot(true.anatomy[point], noise))
    editor.press("Find the face")
    expect(app_page.locator(".prompt")).to_contain_text("Tap the outer corner of the right eye")
    editor.press("Fit")
    shown = app.results.get(editor.id).portrait
    for point in (each for each in TO_MARK if each not in TRIANGLE):
        app_page.mouse.click(*editor.spot(true.anatomy[point, :2] - shown.origin, shown.face.image))
    assert editor.face.origin == "marked"
    for name, marked in editor.face.differences.items():
        assert marked.value == pytest.approx(true.differences[name].value, abs=marked.error), name

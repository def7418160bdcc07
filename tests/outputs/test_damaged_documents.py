"""A document that loads can be used; any other is refused in one line."""

import contextlib
import functools
import json
import operator
import tracemalloc
import zipfile

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from streamasym.errors import InputError, StreamasymError
from streamasym.jobs.library.drafts import Draft
from streamasym.jobs.library.saving import draft_table
from streamasym.jobs.visits.opening import visit_of
from streamasym.outputs.documents import load_document, render, save_document
from tests.support.stored import RELEASED, released_documents

fuzz = settings(max_examples=25, derandomize=True, deadline=None, database=None)
ODD_VALUES = [None, 0, -88, 10**11, 10**400, 1e300, -9e11, "nan", "inf", "", "\ud800", [], {}, {"picture": 1}]
ODD_ARRAYS = [
    *(np.ravel, np.transpose, np.zeros_like, lambda a: a[:0], lambda a: a[1:], lambda a: a[None], lambda a: a.flat[0]),
    *(lambda a: a * np.nan, lambda a: a * 1e20, lambda a: a.astype("U3"), lambda a: a.astype(object), lambda a: a > 0),
]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return released_documents(tmp_path_factory.mktemp("released"))


@contextlib.contextmanager
def spoilt(path):
    """The file is put back afterwards."""
    content = path.read_bytes()
    try:
        yield content
    finally:
        path.write_bytes(content)


def places_in(content, place=()):
    yield place, content
    inner = content.items() if isinstance(content, dict) else enumerate(content[:3] if type(content) is list else ())
    for key, value in inner:
        yield from places_in(value, (*place, key))


def at(content, place):
    return functools.reduce(operator.getitem, place, content)


def with_value(text, place, value):
    at(content := json.loads(text), place[:-1])[place[-1]] = value
    return json.dumps(content)


def is_used_or_refused(path):
    try:
        document = load_document(path)
    except InputError as error:
        return path.stem in str(error) and "\n" not in str(error)
    page = render(document).encode()
    with contextlib.suppress(StreamasymError):
        draft_table(Draft(document))
        visit_of("a", document)
    return bool(page)


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_document_opens_whole(stored, name, tmp_path):
    document = load_document(path := stored / f"{name}.json")
    assert "Made with streamasym" in render(document)
    save_document(tmp_path / path.name, document)
    before, after = (json.loads(each.read_text()) for each in (path, tmp_path / path.name))
    for place, value in places_in(before):
        if not isinstance(value, dict | list) and place[-1] not in ("array", "picture", "format_version"):
            assert at(after, place) == value, place


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", RELEASED)
@fuzz
@given(chance=st.randoms(use_true_random=True))
def test_any_value_in_any_place(stored, name, chance):
    with spoilt(path := stored / f"{name}.json") as text:
        place, _ = chance.choice(list(places_in(json.loads(text)))[1:])
        path.write_text(with_value(text, place, chance.choice(ODD_VALUES)))
        assert is_used_or_refused(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["photo", "track", "scan", "comparison"])
@fuzz
@given(chance=st.randoms(use_true_random=True), change=st.sampled_from(ODD_ARRAYS))
def test_any_shape_or_type_of_array(stored, name, chance, change):
    with spoilt(path := stored / f"{name}.npz"):
        with np.load(path) as file:
            arrays = dict(file)
        key = chance.choice(list(arrays))
        np.savez(path, **{**arrays, key: change(arrays[key])})
        assert is_used_or_refused(path.with_suffix(".json"))


@pytest.mark.parametrize("name", ["photo.npz", "photo.1.png"])
@settings(fuzz, max_examples=100)
@given(chance=st.randoms(use_true_random=True))
def test_a_flipped_bit_is_found_or_changes_nothing(stored, name, chance):
    def contents():
        return msgspec.to_builtins(load_document(stored / "photo.json"), enc_hook=np.ndarray.tobytes)

    whole = contents()
    with spoilt(path := stored / name) as content:
        flipped, reach = bytearray(content), chance.choice([200, len(content)])  # The headers lie at both ends.
        flipped[chance.randrange(-reach, reach)] ^= 1 << chance.randrange(8)
        path.write_bytes(flipped)
        try:
            assert contents() == whole
        except InputError as error:
            assert name in str(error)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        *((("portrait", "face", "size", "width_mm"), width) for width in (0, -88, "nan")),
        *((("portrait", "size", 0), width) for width in (0, -88)),
        (("portrait", "face", "mm_per_px"), 0),
        (("provenance", "made_utc"), "0001-01-01T00:00:00+09:00"),
    ],
)
def test_an_impossible_value_is_named(stored, place, value):
    with spoilt(path := stored / "photo.json") as text:
        path.write_text(with_value(text, place, value))
        with pytest.raises(InputError, match=rf"photo\.json: damaged; its {place[0]}\.{place[1]}"):
            load_document(path)


def large_array(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file, file.open("0.npy", "w") as member:
        np.save(member, np.zeros(10**7))


def large_header(path):
    with zipfile.ZipFile(path, "w") as file, file.open("0.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": (10**9,)})


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("photo.npz", large_array),
        ("photo.npz", large_header),
        ("photo.1.png", lambda path: Image.new("1", (9000, 9000)).save(path)),
        ("photo.json", lambda path: path.write_text("[" * 200_000)),
    ],
)
def test_what_would_unpack_to_far_too_much_is_refused_first(stored, name, spoil):
    load_document(stored / "photo.json")
    with spoilt(stored / name):
        spoil(stored / name)
        tracemalloc.start()
        try:
            with pytest.raises(InputError, match=f"{name}: .*damaged"):
                load_document(stored / "photo.json")
            assert tracemalloc.get_traced_memory()[1] < 10**7
        finally:
            tracemalloc.stop()

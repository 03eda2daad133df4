"""A photo that only its sidecar turns upright. ExifTool writes the sidecars."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from libraries import DESCRIBE, dng, edit_record, picture, records_in
from PIL import Image, ImageOps

from scenecaps import SceneGraph
from scenecaps.photos.pixels import load_photo
from scenecaps.web import page_routes, thumbnails

pytestmark = pytest.mark.models
STORED = picture(1)
PHOTO, SIDECAR = "photos/a.jpg", "photos/a.jpg.xmp"


@pytest.fixture
def turn(run, exiftool):
    Path("photos").mkdir()
    STORED.save(PHOTO, quality=95)
    return lambda number, file=SIDECAR, *more: exiftool(f"-XMP-tiff:Orientation#={number}", *more, file)


def shown(orientation, image=STORED):
    copy = image.copy()
    copy.getexif()[0x0112] = orientation
    return ImageOps.exif_transpose(copy)


def looks_like(image, expected):
    difference = np.asarray(image.resize(expected.size), float) - np.asarray(expected, float)
    return (image.width > image.height) == (expected.width > expected.height) and abs(difference).mean() < 8


def sizes():
    return [(record["image"]["width"], record["image"]["height"]) for record in records_in()]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_it_counts_as_in_exif(turn, orientation):
    turn(orientation)
    assert looks_like(load_photo(PHOTO), shown(orientation))


@pytest.mark.parametrize("name", ["a.xmp", "a.XMP", "a.jpg.XMP"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_name_and_form_of_sidecar(turn, name, encoding):
    turn(6, SIDECAR, "-api", "Compact=Shorthand")
    Path(SIDECAR).rename(file := Path("photos", name))
    file.write_text(file.read_text(encoding="utf-8"), encoding=encoding)
    assert looks_like(load_photo(PHOTO), shown(6))


@pytest.mark.parametrize("content", ["", "<x>Orientation", "<x>tiff:Orientation='6'</x>"])
def test_a_broken_sidecar_turns_nothing(turn, content):
    Path(SIDECAR).write_text(content)
    assert looks_like(load_photo(PHOTO), STORED)


def test_the_photos_own_orientation_is_not_applied_twice(turn, exiftool):
    exiftool("-Orientation#=6", PHOTO)
    turn(6)
    assert looks_like(load_photo(PHOTO), shown(6))


def test_a_sidecar_from_before_the_pixels_were_turned_is_passed_over(turn):
    turn(6, SIDECAR, "-XMP-exif:ExifImageWidth=400", "-XMP-exif:ExifImageHeight=600")
    assert looks_like(load_photo(PHOTO), STORED)


def test_a_raw_files_sidecar_outranks_it_and_leaves_its_jpeg_alone(turn):
    Path("photos/a.dng").write_bytes(dng(STORED, orientation=6))
    turn(3, "photos/a.xmp")
    assert looks_like(load_photo("photos/a.dng"), shown(3)) and looks_like(load_photo(PHOTO), STORED)


def test_a_library_follows_each_turn_and_keeps_the_edits(run, described, turn):
    run(*DESCRIBE, "--xmp")
    edit_record(0, lambda record: record["objects"].append({"label": "ring", "box": [0, 0, 60, 40]}))
    for orientation, size, box in ((6, (400, 600), [360, 0, 400, 60]), (1, (600, 400), [0, 0, 60, 40])):
        turn(orientation)
        assert run(*DESCRIBE, "--xmp").err == "1 done, 0 skipped, 0 failed\n"
        (ring,) = (item for item in records_in()[0]["objects"] if item["label"] == "ring")
        assert (sizes(), ring["box"]) == ([size], pytest.approx(box))
        assert run(*DESCRIBE, "--xmp").err == "0 done, 1 skipped, 0 failed\n"
    assert sorted(file.name for file in Path("photos").glob("*.xmp")) == ["a.jpg.xmp", "a.xmp"]


def test_a_new_rating_in_the_sidecar_needs_no_model(run, described, turn):
    turn(8)
    run(*DESCRIBE)
    turn(8, SIDECAR, "-Rating=5")
    run(*DESCRIBE)
    assert (described, sizes()) == ([PHOTO], [(400, 600)])


@pytest.mark.parametrize("is_later", [False, True])
def test_a_copy_without_the_sidecar_has_its_own_record(run, described, turn, is_later):
    turn(6)
    if is_later:
        run(*DESCRIBE)
    shutil.copy(PHOTO, "photos/b.jpg")
    run(*DESCRIBE)
    assert sizes() == [(400, 600), (600, 400)]


@pytest.mark.parametrize("form", ["Shorthand", "NoPadding"])
def test_our_sidecar_does_not_repeat_an_outdated_orientation(run, described, turn, form):
    turn(6, PHOTO, "-EXIF:Orientation#=1", "-api", f"Compact={form}")
    run(*DESCRIBE, "--xmp")
    assert Path(SIDECAR).exists() and looks_like(load_photo(PHOTO), STORED)


def test_a_named_face_turns_with_the_photo(run, described, turn):
    area = "{Name=Emma,Type=Face,Area={X=0.1,Y=0.2,W=0.2,H=0.2,Unit=normalized}}"
    turn(6, SIDECAR, f"-XMP-mwg-rs:RegionInfo={{RegionList=[{area}]}}")
    run(*DESCRIBE)
    assert records_in()[0]["image"]["as_tagged"]["faces"][0]["box"] == pytest.approx([0.7, 0, 0.9, 0.2])


def test_the_page_shows_the_photo_as_its_boxes_were_drawn(run, described, turn):
    turn(6)
    run(*DESCRIBE)
    turn(3)
    graph = SceneGraph.from_record(records_in()[0])
    for content in (
        page_routes.preview_of(PHOTO, graph).body,
        page_routes.preview_of(Path(PHOTO).read_bytes(), graph).body,
        thumbnails.object_picture(Path(PHOTO), graph, (0, 0, 1, 1)),
    ):
        assert looks_like(Image.open(io.BytesIO(content)), shown(6))

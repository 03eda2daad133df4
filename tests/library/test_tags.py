"""What photos carry, written by ExifTool."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from libraries import DESCRIBE, add_pictures, edit_record, picture, records_in
from PIL import Image, ImageOps

import scenecaps
from scenecaps.formats.xmp.tags import date_in
from scenecaps.library.tagging import _upright
from scenecaps.library.towns import place_at

ST_IVES = ("-GPSLatitude=50.2110", "-GPSLatitudeRef=N", "-GPSLongitude=5.4800", "-GPSLongitudeRef=W")
HEADS = {"Emma": (0.25, 0.15), "Rex": (0.3, 0.55), "Tom": (0.8, 0.15)}  # their middles


def faces(**renamed):
    areas = [
        f"{{Name={renamed.get(name, name)},Type=Face,Area={{X={x},Y={y},W=0.1,H=0.15,Unit=normalized}}}}"
        for name, (x, y) in HEADS.items()
        if renamed.get(name, name)
    ]
    return f"-XMP-mwg-rs:RegionInfo={{RegionList=[{','.join(areas)}]}}"


@pytest.fixture
def seen():
    """The dog's box lies within the woman's, and the man stands apart."""
    return {
        "objects": [
            {"label": "dog", "category": "dog", "box": [120, 180, 260, 330], "score": 0.9},
            {"label": "woman", "category": "person", "box": [50, 20, 280, 400], "score": 0.9},
            {"label": "man", "category": "person", "box": [400, 20, 560, 400], "score": 0.9},
        ],
        "relations": [{"subject": 1, "predicate": "holding", "object": 0, "score": 0.9}],
    }


@pytest.fixture(autouse=True)
def photo(described):
    add_pictures(a=1)


def names():
    return [item.get("name") for item in records_in()[0]["objects"]]


def found(query):
    return [hit.photo.name for hit in scenecaps.search("out.jsonl", query) if hit.whole]


def test_a_library_has_the_date_place_words_and_names(run, exiftool):
    words = ("-Title=Pier day", "-XMP-dc:Description=Before the storm", "-Keywords=Ferien")
    exiftool("-DateTimeOriginal=2019:07:14 15:02:11", *ST_IVES, *words, faces(Tom=None), "photos/a.jpg")
    printed = run(*DESCRIBE, "--json").out
    (record,) = records_in()
    assert re.match("Emma (is )?holding Rex", record["caption"]["text"])
    assert record["image"]["taken"] == "2019-07-14T15:02:11"
    assert record["image"]["place"] == {
        "town": "St Ives",
        "region": "Cornwall, England",
        "country": "United Kingdom",
    }
    for query in ("dog in 2019", "july 2019", "Cornwall", "emma in st ives", "pier day", "storm", "ferien"):
        assert found(query) == ["a.jpg"], query
    assert not re.search(r"50[.,](21|12)|5[.,](48|28)", json.dumps(record))
    for command in (("search", "out.jsonl", "dog"), ("caption", "out.jsonl"), ("describe", "photos")):
        printed += run(*command, "--json").out
    assert printed.count(record["caption"]["text"]) == 4 and "Cornwall" not in printed


def test_names_follow_the_photo_manager_and_the_models_are_not_asked_again(run, exiftool, described):
    exiftool(faces(), "photos/a.jpg")
    run(*DESCRIBE, "--xmp")
    assert names() == ["Rex", "Emma", "Tom"]
    stored = Path("out.jsonl").read_bytes()
    run(*DESCRIBE, "--xmp")
    assert Path("out.jsonl").read_bytes() == stored and "keywords" not in stored.decode()

    exiftool(faces(Emma="Anna", Tom=None), "-XMP-dc:Subject+=Picnic", "photos/a.xmp")
    assert "named faces: 1" in run(*DESCRIBE).err
    (record,) = records_in()
    assert names() == ["Rex", "Anna", None] and "Anna" in record["caption"]["text"]
    assert record["image"]["as_tagged"]["keywords"] == ["Picnic"]
    assert (found("Emma"), len(described)) == ([], 1)


def test_a_sidecar_of_ours_does_not_hide_a_change_in_the_photo(run, exiftool):
    exiftool(faces(), "-DateTimeOriginal=2019:07:14 15:02:11", "photos/a.jpg")
    run(*DESCRIBE, "--xmp")
    exiftool(faces(Tom="Thomas"), "-DateTimeOriginal=1999:01:02 03:04:05", "photos/a.jpg")
    run(*DESCRIBE)
    assert (names()[2], records_in()[0]["image"]["taken"]) == ("Thomas", "1999-01-02T03:04:05")


def test_what_was_typed_into_the_record_outranks_the_tags(run, exiftool):
    exiftool(faces(), *ST_IVES, "-DateTimeOriginal=2019:07:14 15:02:11", "photos/a.jpg")
    run(*DESCRIBE)

    def typed(record):
        record["image"] |= {"taken": "1987", "place": "Gran's garden"}
        record["objects"][1]["name"] = "Mum"
        del record["objects"][2]["name"]

    edit_record(0, typed)
    exiftool(faces(Emma="Anna", Rex="Max"), "-DateTimeOriginal=2020:01:01 00:00:00", "photos/a.jpg")
    for options in ((), ("--update", "--quality", "fast")):
        run(*DESCRIBE, *options)
        assert names() == ["Max", "Mum", None]
        assert found("gran's garden 1987") == ["a.jpg"]


def test_another_picture_does_not_get_the_names_in_an_old_sidecar(run, exiftool):
    exiftool(faces(), "photos/a.jpg")
    run(*DESCRIBE, "--xmp")
    add_pictures(a=2)
    run(*DESCRIBE)
    assert "Emma" not in json.dumps(records_in()[-1])


def test_microsofts_regions_on_a_turned_photo(run, exiftool):
    picture(1).transpose(Image.Transpose.ROTATE_90).save("photos/a.jpg")
    regions = (
        "{Regions=[{PersonDisplayName=Tom,Rectangle=0.08|, 0.15|, 0.15|, 0.1},{PersonDisplayName=Gran}]}"
    )
    exiftool("-Orientation#=6", f"-XMP-MP:RegionInfoMP={regions}", "photos/a.jpg")
    run(*DESCRIBE)
    assert (names(), found("Gran")) == ([None, None, "Tom"], ["a.jpg"])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_region_turns_as_pillow_turns_its_pixels(orientation):
    image = Image.new("L", (100, 50))
    image.paste(255, (10, 5, 30, 20))
    image.getexif()[274] = orientation
    turned = ImageOps.exif_transpose(image)
    expected = np.divide(turned.getbbox(), turned.size * 2)
    assert _upright((0.1, 0.1, 0.3, 0.4), orientation) == pytest.approx(expected)


def test_a_broken_sidecar_leaves_what_was_known(run, exiftool):
    exiftool(faces(), "photos/a.jpg")
    run(*DESCRIBE)
    Path("photos/a.jpg.xmp").write_text("<not")
    result = run(*DESCRIBE)
    assert (result.status, "a.jpg.xmp" in result.err, names()) == (0, True, ["Rex", "Emma", "Tom"])


def test_a_copy_has_its_own_tags(run, exiftool):
    run(*DESCRIBE)
    shutil.copy("photos/a.jpg", "photos/b.jpg")
    exiftool("-XMP-photoshop:City=Bath", "-o", "photos/b.xmp")
    run(*DESCRIBE)
    assert found("dog in Bath") == ["b.jpg"]


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("2019-07-14T15:02:11.52+02:00", "2019-07-14T15:02:11"),
        ("2019:07:14 15:02", "2019-07-14T15:02:00"),
        ("1987-06", "1987-06"),
        ("1987-00-00", "1987"),
        ("0000:00:00 00:00:00", None),
        ("2019-02-30", None),
    ],
)
def test_dates(text, date):
    assert date_in(text) == date


def test_a_town_is_near_and_the_ocean_has_none():
    assert place_at(-33.87, 151.21)["country"] == "Australia"
    assert place_at(30.0, -40.0) == {}
    assert "town" not in place_at(-24.0, 131.5)

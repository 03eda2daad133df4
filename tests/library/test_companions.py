"""Sidecars and text files, read back with ExifTool and Exiv2."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from libraries import DESCRIBE, add_photos, dng, edit_record, records_in
from PIL import Image

REPOSITORY = Path(__file__).parents[2]
TYPED = "10\u202fAM\u00a0\u0645\u06cc\u200c\u0631 <b>&"
WORDS = ("Description", "AltTextAccessibility", "Subject", "TagsList", "HierarchicalSubject")
LIGHTROOMS = """<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="Adobe XMP Core 7.0">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"
    xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" photoshop:Instructions="one&#xA;two"/>
  <rdf:Description rdf:about="" xmlns:d="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/">
   <d:description><rdf:Alt><rdf:li xml:lang="x-default">Our Rome</rdf:li>
    <rdf:li xml:lang="it">Roma</rdf:li></rdf:Alt></d:description>
   <d:subject><rdf:Bag><rdf:li>cup</rdf:li><rdf:li>Places</rdf:li><rdf:li>Rome</rdf:li><rdf:li>AC/DC</rdf:li></rdf:Bag></d:subject>
   <lr:hierarchicalSubject><rdf:Bag><rdf:li>Places|Rome</rdf:li></rdf:Bag></lr:hierarchicalSubject>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>"""


@pytest.fixture
def exiftool(program):
    def call(*arguments):
        return subprocess.check_output([program("exiftool"), "-q", "-overwrite_original", *arguments])

    return call


@pytest.fixture
def tags(exiftool):
    def read(file, *names):
        return json.loads(
            exiftool("-json", "-struct", *(f"-{name}" for name in names), Path("photos", file))
        )[0]

    return read


def sidecars():
    return sorted(file.name for file in Path("photos").glob("*.xmp"))


def test_every_photo_gets_the_names_that_programs_look_for(run, described, seen):
    seen.update(objects=[], relations=[], setting=[])
    add_photos("a.jpg", "b.jpg", "b.png", "c.jpg")
    Path("photos/c.DNG").write_bytes(dng(None))
    run(*DESCRIBE)
    assert run(*DESCRIBE, "--xmp").status == 0
    assert sidecars() == ["a.jpg.xmp", "a.xmp", "b.jpg.xmp", "b.png.xmp", "c.DNG.xmp", "c.jpg.xmp", "c.xmp"]
    times = [file.stat().st_mtime_ns for file in Path("photos").iterdir()]
    run(*DESCRIBE, "--xmp")
    assert [file.stat().st_mtime_ns for file in Path("photos").iterdir()] == times


def test_both_readers_find_every_field_as_typed(run, described, seen, tags, program):
    seen.update(objects=["poodle", TYPED], relations=[], kind="drawing", setting=[])
    seen["caption"] = {"text": f"{TYPED}\nnext\x07", "source": "person"}
    add_photos("a.jpg")
    run(*DESCRIBE, "--xmp", "--txt")
    found = tags("a.jpg.xmp", "validate", *WORDS)
    assert found["Validate"] == "OK"
    assert found["Description"] == found["AltTextAccessibility"] == f"{TYPED}\nnext\\x07"
    assert found["Subject"] == ["poodle", "dog", TYPED, "drawing"]
    assert found["TagsList"][:2] == ["scenecaps/animal/pet/dog/poodle", f"scenecaps/{TYPED}"]
    assert found["HierarchicalSubject"][0] == "scenecaps|animal|pet|dog|poodle"
    listed = subprocess.check_output([program("exiv2"), "-PXkyv", "photos/a.xmp"], text=True)
    for line in (
        r"Xmp.digiKam.TagsList +XmpSeq +scenecaps/animal/pet/dog/poodle, ",
        r"Xmp.lr.hierarchicalSubject +XmpBag +scenecaps\|animal",
        f'Xmp.iptc.AltTextAccessibility +LangAlt +lang="x-default" {TYPED}',
    ):
        assert re.search(line, listed), listed
    assert Path("photos/a.txt").read_text() == f"{TYPED}\nnext\x07\n"


def test_a_sidecar_keeps_every_field_and_follows_edits(run, described, tags):
    add_photos("a.jpg")
    Path("photos/a.xmp").write_text(LIGHTROOMS)
    before = tags("a.xmp", "xmp:all")
    run(*DESCRIBE, "--xmp")
    assert sidecars() == ["a.xmp"]
    assert tags("a.xmp", "Subject")["Subject"] == [*before["Subject"], "spoon", "dining table", "kitchen"]
    edit_record(0, lambda record: record.update(objects=["vase"], relations=[], caption="A vase."))
    run(*DESCRIBE, "--xmp")
    after = tags("a.xmp", "xmp:all")
    lists = {name: after.pop(name) for name in ("Subject", "HierarchicalSubject", "TagsList")}
    assert lists["Subject"] == [*before.pop("Subject"), "kitchen", "vase"]
    # A program reads only one of the lists, so each has all of the user's keywords.
    own = [[word for word in lists[name] if not word.startswith("scenecaps")] for name in list(lists)[1:]]
    assert own == [["Places|Rome", "cup", "AC/DC"], ["Places/Rome", "cup", "AC\u2215DC"]]
    del before["HierarchicalSubject"]
    assert before.items() <= after.items() and after["AltTextAccessibility"] == "A vase."
    assert (after["Description"], after["Description-it"], after["Instructions"]) == (
        "Our Rome",
        "Roma",
        "one\ntwo",
    )


def test_what_is_changed_in_a_photo_manager_stays_changed(run, described, exiftool, tags):
    add_photos("a.jpg")
    run(*DESCRIBE, "--xmp")
    exiftool("-Description=Mine", "-Subject-=spoon", "-Subject+=Rome", "photos/a.jpg.xmp")
    edit_record(0, lambda record: record.update(setting=[], caption="New."))
    run(*DESCRIBE, "--xmp")
    found = tags("a.jpg.xmp", *WORDS)
    assert (found["Description"], set(found["Subject"])) == ("Mine", {"cup", "dining table", "Rome"})
    assert (found["AltTextAccessibility"], tags("a.xmp", "Description")["Description"]) == ("New.", "New.")


EMBEDDED = {
    "xmp.jpg": ["-XMP:Description=Léo", "-XMP:Subject=Köln"],
    "xmp.png": ["-XMP:Description=Léo", "-XMP:Subject=Köln"],
    "iptc.jpg": ["-IPTC:Caption-Abstract=Léo", "-IPTC:Keywords=Köln"],
    "iptc.tif": ["-IPTC:Caption-Abstract=Léo", "-IPTC:Keywords=Köln", "-IPTC:CodedCharacterSet=UTF8"],
    "exif.jpg": ["-EXIF:ImageDescription=Léo", "-EXIF:XPKeywords=Köln"],
    "raw.dng": ["-XMP:Description=Léo", "-XMP:Subject=Köln"],
}


@pytest.fixture
def tagged_photos(run, exiftool):
    Path("photos").mkdir()
    for number, (name, options) in enumerate(
        {**EMBEDDED, "camera.jpg": ["-ImageDescription=SONY DSC"]}.items()
    ):
        file = Path("photos", name)
        file.write_bytes(dng(None)) if name == "raw.dng" else Image.new("RGB", (64, 48 + number)).save(file)
        exiftool("-m", *options, file)


def test_a_sidecar_does_not_hide_the_words_in_the_photo(run, described, tagged_photos, tags):
    run(*DESCRIBE, "--xmp")
    for name in EMBEDDED:
        found = tags(f"{name}.xmp", *WORDS)
        assert (found["Description"], [found[field][0] for field in WORDS[2:]]) == ("Léo", ["Köln"] * 3), name
    assert tags("camera.xmp", "Description")["Description"] == records_in()[0]["caption"]["text"]


def test_the_docs_exiftool_command_keeps_the_words_in_the_photo(
    run, described, tagged_photos, exiftool, tags
):
    run(*DESCRIBE, "--xmp")
    exiftool("-XMP:Subject+=Later", "-XMP:Description=Later", "-XMP:Rating=5", "photos/xmp.jpg")
    docs = (REPOSITORY / "docs/libraries.md").read_text().replace("\\\n", "")
    commands = [
        shlex.split(line.replace("FOLDER", "photos"))[1:] for line in re.findall(r"^exiftool .*", docs, re.M)
    ]
    for arguments in commands * 2:
        exiftool(*arguments)
    words, caption = ["cup", "spoon", "dining table", "kitchen"], records_in()[0]["caption"]["text"]
    found = tags("xmp.jpg", "Rating", *WORDS)
    assert (found["Description"], found["Rating"], found["AltTextAccessibility"]) == ("Later", 5, caption)
    assert sorted(found["Subject"]) == sorted(["Köln", "Later", *words])
    found = tags("iptc.jpg", "Keywords", "Caption-Abstract", *WORDS)
    assert (found["Caption-Abstract"], found["Description"], found["Keywords"]) == ("Léo", "Léo", "Köln")
    assert tags("camera.jpg", "Description")["Description"] == caption
    # Our words, now in the photo too, are not taken for the user's.
    edit_record(0, lambda record: record.update(setting=[], caption="New."))
    run(*DESCRIBE, "--xmp")
    found = tags("camera.xmp", *WORDS)
    assert (found["Description"], found["Subject"]) == ("New.", words[:3])


def test_a_file_that_is_no_sidecar_is_named_and_left(run, described):
    add_photos("a.jpg", "b.jpg")
    Path("photos/a.xmp").write_text("mine")
    run(*DESCRIBE, "--xmp").assert_refused("photos/a.xmp", "not XMP")
    assert (Path("photos/a.xmp").read_text(), sidecars()) == ("mine", ["a.xmp", "b.jpg.xmp", "b.xmp"])


def test_the_first_releases_sidecar_is_renewed_by_update(run, described, tags):
    add_photos("c.jpg")
    shutil.copy(REPOSITORY / "tests/released/c411caa/photos/c.xmp", "photos")
    run(*DESCRIBE, "--xmp")
    assert ["soup" in tags(name, "Subject")["Subject"] for name in sidecars()] == [False, True]
    run(*DESCRIBE, "--xmp", "--update")
    assert ["soup" in tags(name, "Subject")["Subject"] for name in sidecars()] == [False, False]


def test_a_text_file_is_replaced_only_while_it_is_ours(run, described):
    add_photos("a.jpg", "b.jpg", "c.jpg", "c.png", "d.jpg")
    Path("photos/a.txt").write_text("mine")
    run(*DESCRIBE, "--txt")
    Path("photos/b.txt").write_text("corrected")
    for number in range(5):
        edit_record(number, lambda record: record.update(caption=record["image"]["path"]))
    result = run(*DESCRIBE, "--txt")
    texts = [file.read_text() for file in sorted(Path("photos").glob("*.txt"))]
    assert texts == ["mine", "corrected", "photos/c.jpg\n", "photos/d.jpg\n"]
    assert "did not write for that photo (3)" in result.err


def test_captioning_a_library_in_place_takes_its_companions_along(run, described, tags):
    add_photos("a.jpg")
    run(*DESCRIBE, "--xmp", "--txt")
    add_photos("b.jpg")
    run(*DESCRIBE)
    edit_record(0, lambda record: record.update(objects=["vase"], relations=[], setting=[]))
    run("caption", "out.jsonl", "--out", "out.jsonl")
    assert (
        Path("photos/a.txt").read_text().strip() == tags("a.xmp", "Description")["Description"] == "A vase."
    )
    assert [file.name for file in Path("photos").glob("b*")] == ["b.jpg"]


def test_a_text_file_that_moved_with_its_photo_still_follows_edits(run, described):
    add_photos("a.jpg", "trip/b.jpg")
    run(*DESCRIBE, "--txt")
    for name in ("a.jpg", "a.txt"):
        Path("photos", name).rename(Path("photos/trip", name))
    run(*DESCRIBE, "--txt")
    edit_record(0, lambda record: record.update(caption="Mine."))
    run(*DESCRIBE, "--txt")
    assert Path("photos/trip/a.txt").read_text() == "Mine.\n"


def test_a_jpeg_gets_a_sidecar_though_its_raw_file_has_one(run, described):
    add_photos("a.jpg")
    Path("photos/a.dng").write_bytes(dng(None))
    Path("photos/a.dng.xmp").write_text(LIGHTROOMS)
    run(*DESCRIBE, "--xmp")
    assert sidecars() == ["a.dng.xmp", "a.jpg.xmp"]

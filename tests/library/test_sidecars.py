"""Sidecars and text files, read back with ExifTool and Exiv2."""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from libraries import DESCRIBE, add_photos, dng, edit_record, records_in
from PIL import Image

from scenecaps import SceneGraph
from scenecaps.core import image_vector
from scenecaps.core.errors import ScenecapsError
from scenecaps.library.sidecars.writer import Sidecars, following
from scenecaps.photos.pixels import open_photo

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
    docs = (REPOSITORY / "docs/sidecars.md").read_text().replace("\\\n", "")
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


def test_captioning_a_library_in_place_takes_its_sidecars_along(run, described, tags):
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


# From here on, a test gives the records itself. The colour in a photo's corner says what it shows.
SHOWN = {"red": ("dog", 0), "green": ("cat", 1), "blue": ("vase", 2), "darkred": ("dog", 0)}
FACE = "{AppliedToDimensions={W=64,H=48},RegionList=[{Name=Gran,Type=Face,Area={X=0.5,Y=0.4,W=0.2,H=0.3}}]}"
OWN = [
    *("-XMP:Rating=4", "-XMP:Label=Green", "-XMP:Title=Morning", "-XMP:Title-it=Mattina", "-XMP:Rights=CC0"),
    *("-XMP:Creator=A. Owner", "-XMP:DateTimeOriginal=2020:05:06 07:08:09+02:00", f"-RegionInfo={FACE}"),
    *(
        "-XMP:Description=Léo\nat home",
        "-XMP:Description-it=Leo",
        "-XMP:Subject=Köln",
        "-XMP:GPSLatitude=48.5",
    ),
]


@pytest.fixture
def photos(tmp_path, monkeypatch, exiftool):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()

    def add(name, colour, *options):
        cells = np.random.default_rng(SHOWN[colour][1]).integers(0, 256, (6, 8), np.uint8)
        picture = Image.fromarray(cells).resize((64, 48)).convert("RGB")
        picture.paste(colour, (0, 0, 4, 4))
        picture.save(Path("photos", name), subsampling=0, quality=95)
        if options:
            exiftool(*options, Path("photos", name))

    return add


def record_of(file, **changes):
    photo = open_photo(file, 48, digest=True)
    distances = {
        colour: np.abs(
            np.subtract(Image.new("RGB", (1, 1), colour).getpixel((0, 0)), photo.image.getpixel((0, 0)))
        ).sum()
        for colour in SHOWN
    }
    label, axis = SHOWN[min(distances, key=distances.get)]
    vector = image_vector.packed(np.eye(image_vector.CHANNELS)[axis])
    record = {"objects": [label], "caption": f"A {label}.", "image_vector": vector}
    return SceneGraph.from_record(record | changes | {"image": photo.info(str(file))})


def write(*names, sidecars=None, **changes):
    """One run, over these photos or all."""
    sidecars = sidecars or Sidecars(xmp=True)
    every = (file for file in sorted(Path("photos").iterdir()) if file.suffix in (".jpg", ".png"))
    for file in [Path("photos", name) for name in names] or list(every):
        sidecars.write(record_of(file, **changes), str(file), is_new=False)


def rename(*names):
    """In pairs, as `mv` would."""
    for old, new in zip(names[::2], names[1::2], strict=True):
        Path("photos", old).rename(Path("photos", new))


def without_lists(found):
    return {
        name: value for name, value in found.items() if name not in ("SourceFile", "XMPToolkit", "Subject")
    }


def test_a_new_sidecar_has_all_of_the_photos_own_metadata(photos, tags):
    photos("a.jpg", "red", *OWN)
    before = Path("photos/a.jpg").read_bytes()
    write()
    own = without_lists(tags("a.jpg", "xmp:all"))
    assert len(own) == 11 and Path("photos/a.jpg").read_bytes() == before
    for name in ("a.jpg.xmp", "a.xmp"):
        found = tags(name, "xmp:all", "validate")
        assert own.items() <= found.items()
        assert (found["Subject"], found["Validate"]) == (["Köln", "dog"], "OK")


def test_what_belongs_to_the_photos_own_bytes_is_not_copied(photos, tags):
    edits = """xmlns:darktable="http://darktable.sf.net/" darktable:history_end="3" xmp:Rating="4"
    xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:AlreadyApplied="True" crs:Exposure2012="1"
    xmlns:GImage="http://ns.google.com/photos/1.0/image/" GImage:Data="AAAA\""""
    Image.new("RGB", (64, 48)).save("photos/a.jpg", xmp=LIGHTROOMS.replace('xmp:Rating="4"', edits).encode())
    write()
    found = tags("a.xmp", "xmp:all")
    left_out = tags("a.jpg", "xmp:all").keys() - found.keys()
    assert (left_out, found["Rating"]) == ({"History_end", "AlreadyApplied", "Exposure2012", "ImageData"}, 4)


def test_a_change_in_the_photo_shows_unless_the_sidecar_was_changed(photos, exiftool, tags):
    photos("a.jpg", "red", *OWN, "-XMP:Subject+=Bonn")
    write()
    # ExifTool spells the whole file anew, which is no change.
    exiftool("-Label=Red", "-Rights=", "-Subject-=Bonn", "photos/a.jpg.xmp")
    changes = ["-XMP:Rating=1", "-XMP:Label=Blue", "-XMP:Rights=Mine", "-RegionName=Nan", "-XMP:GPSLatitude="]
    changes += ["-XMP:Description=Later", "-XMP:Title-it=Sera", "-XMP:Subject-=Köln", "-XMP:Subject+=Rome"]
    exiftool(*changes, "photos/a.jpg")
    write()
    own = without_lists(tags("a.jpg", "xmp:all"))
    untouched, changed = (tags(name, "xmp:all") for name in ("a.xmp", "a.jpg.xmp"))
    assert own.items() <= untouched.items() and untouched["TagsList"][::2] == ["Bonn", "Rome"]
    assert differences(own, changed) == {"Label": "Red", "Rights": None}
    assert changed["Subject"] == ["dog", "Rome"] and "GPSLatitude" not in untouched | changed
    exiftool("-all=", "photos/a.jpg")
    write()
    found = without_lists(tags("a.xmp", "xmp:all"))
    assert (found.keys() - {"Written", *WORDS}, found["Description"]) == (set(), "A dog.")


def test_a_date_or_place_that_darktable_wrote_back_still_follows_the_photo(photos, exiftool, tags):
    date = ["-EXIF:DateTimeOriginal=2020:05:06 07:08:09", "-OffsetTimeOriginal=+02:00"]
    photos("a.jpg", "red", *date, "-GPSLatitude=48.5", "-GPSLatitudeRef=N", "-GPSAltitude=12")
    write()
    text = Path("photos/a.xmp").read_text()
    spelt = {
        "2020-05-06T07:08:09+02:00": "2020:05:06 07:08:09.000",
        "30.0000000N": "30.000000N",
        "12/1": "120/10",
    }
    for ours, darktables in spelt.items():
        assert ours in text
        text = text.replace(f"{ours}<", f"{darktables}<")
    Path("photos/a.xmp").write_text(text)
    exiftool("-OffsetTimeOriginal=-05:00", "-GPS:all=", "photos/a.jpg")
    write()
    assert list(tags("a.xmp", "DateTimeOriginal", "GPS*").values())[1:] == ["2020:05:06 07:08:09-05:00"]


def differences(own, found):
    return {name: found.get(name) for name in own if found.get(name) != own[name]}


def test_a_keyword_that_was_typed_and_taken_out_does_not_return_from_another_list(photos, exiftool, tags):
    photos("a.jpg", "red")
    write()
    # darktable lists each level of a hierarchy as a keyword.
    exiftool("-Subject+=Rome", "-Subject+=scenecaps", "-Subject+=animal", "photos/a.xmp")
    write()
    assert tags("a.xmp", "TagsList")["TagsList"] == ["scenecaps/animal/pet/dog", "Rome"]
    exiftool("-Subject-=Rome", "photos/a.xmp")
    write()
    assert "Rome" not in tags("a.xmp", "Subject")["Subject"]


@pytest.mark.parametrize("order", [("b.jpg", "c.jpg"), ("c.jpg", "b.jpg")])
@pytest.mark.parametrize("colour", ["green", "darkred"], ids=["another picture", "the next shot"])
def test_sidecars_follow_their_pictures_through_renames(photos, exiftool, tags, order, colour):
    photos("a.jpg", colour, "-XMP:Title=Mine")
    photos("b.jpg", "red", *OWN)
    write()
    exiftool("-Headline=Typed", "-Subject+=Rome", "photos/b.jpg.xmp")
    before = {name: tags(name, "xmp:all", "-Written") for name in sidecars()}
    rename("b.jpg", "c.jpg", "a.jpg", "b.jpg")
    write(*order)
    assert sidecars() == ["b.jpg.xmp", "b.xmp", "c.jpg.xmp", "c.xmp"]
    for old, new in zip(before.values(), sidecars(), strict=True):
        found = tags(new, "xmp:all", "-Written")
        assert found.keys() == old.keys() and found["Subject"] == old["Subject"]
        assert differences(old, found).keys() <= {"SourceFile", "TagsList", "HierarchicalSubject"}


def test_what_was_typed_waits_for_its_picture_and_the_rest_goes(photos, exiftool, tags, caplog):
    photos("a.jpg", "red", *OWN)
    photos("b.jpg", "blue", *OWN)
    write()
    exiftool("-Headline=Typed", "photos/a.xmp")
    rename("a.jpg", "../away.jpg")
    photos("a.jpg", "green")
    photos("b.jpg", "green")
    write()
    for name in ("a.xmp", "a.jpg.xmp", "b.xmp"):
        found = without_lists(tags(name, "xmp:all"))
        assert (found.keys() - {"Written", *WORDS}, found["Description"]) == (set(), "A cat.")
    aside = [name for name in sidecars() if "set-aside" in name]
    assert len(aside) == 2 and all(name.startswith("a.") and name in caplog.text for name in aside)
    rename("../away.jpg", "z.jpg")
    exiftool("-XMP:Rating=2", "photos/z.jpg")
    write()
    assert list(tags("z.xmp", "Headline", "Rating").values())[1:] == ["Typed", 2]
    assert len(sidecars()) == 6


def test_a_retouched_photo_keeps_its_sidecar_and_a_copy_does_not_take_it(photos, exiftool, tags):
    photos("b.jpg", "red")
    write()
    exiftool("-Headline=Typed", "photos/b.xmp")
    shutil.copy2("photos/b.jpg", "photos/a.jpg")
    write()
    photos("b.jpg", "darkred")
    write()
    assert [name for name in sidecars() if "Headline" in tags(name, "Headline")] == ["b.xmp"]


def test_a_raw_file_keeps_its_sidecars_whatever_jpeg_is_made_of_it(photos, exiftool, tags):
    photos("a.jpg", "red", "-XMP:Rating=2")
    Path("photos/a.dng").write_bytes(dng(None))
    exiftool("-m", "-XMP:Rating=5", "photos/a.dng")
    write()
    assert [tags(name, "Rating")["Rating"] for name in ("a.dng.xmp", "a.jpg.xmp")] == [5, 2]
    exiftool("-Headline=Typed", "photos/a.dng.xmp", "photos/a.xmp")
    photos("a.jpg", "green")
    write()
    assert [name for name in sidecars() if "Headline" in tags(name, "Headline")] == ["a.dng.xmp", "a.xmp"]


def test_a_video_of_the_same_name_gets_none_of_our_words(photos, exiftool, tags):
    for name, colour in (("earlier.jpg", "red"), ("typed.jpg", "green")):
        photos(name, colour)
    write()
    exiftool("-Headline=Typed", "photos/typed.xmp")
    photos("new.jpg", "blue")
    photos("theirs.png", "darkred")
    Path("photos/theirs.xmp").write_text(LIGHTROOMS)
    for name in ("earlier.mp4", "typed.mov", "new.MOV", "theirs.mov"):
        Path("photos", name).touch()
    write()
    assert [name for name in sidecars() if name.count(".") == 1] == ["theirs.xmp", "typed.xmp"]
    assert len(sidecars()) == 6 and Path("photos/theirs.xmp").read_text() == LIGHTROOMS
    assert tags("theirs.png.xmp", "Rating")["Rating"] == 4


@pytest.mark.parametrize("placeholder", ["OLYMPUS DIGITAL CAMERA", "      "])
def test_immich_finds_the_caption_and_not_the_cameras_placeholder(photos, exiftool, tags, placeholder):
    def in_immich():
        found = tags("a.jpg", "ImageDescription") | tags("a.jpg.xmp", "ImageDescription", "Description")
        return found["ImageDescription"].strip()

    photos("a.jpg", "red", f"-EXIF:ImageDescription={placeholder}")
    write()
    assert in_immich() == "A dog."
    write(caption="New.")
    assert in_immich() == "New."
    exiftool("-Description=Mine", "photos/a.jpg.xmp")
    write()
    assert in_immich() == "Mine"
    exiftool("-XMP-tiff:ImageDescription=Also mine", "photos/a.jpg.xmp")
    write()
    assert in_immich() == "Also mine"


def test_a_sidecar_is_as_private_as_its_photo_and_stays_its_owners(photos):
    def access(name):
        status = Path("photos", name).stat()
        return status.st_uid, status.st_gid, status.st_mode & 0o777

    photos("a.jpg", "red")
    Path("photos/a.jpg").chmod(0o440)
    write(sidecars=Sidecars(xmp=True, txt=True))
    assert {access(name)[2] for name in ("a.xmp", "a.jpg.xmp", "a.txt", ".scenecaps-txt")} == {0o640}
    Path("photos/a.jpg").chmod(0o600)
    owner = (1234, 4321) if os.geteuid() == 0 else access("a.xmp")[:2]
    os.chown("photos/a.xmp", *owner)
    write(caption="New.")
    assert access("a.xmp") == (*owner, 0o600) and "New." in Path("photos/a.xmp").read_text()


def test_damaged_metadata_is_named_and_does_not_take_our_copy_along(photos, tags, caplog):
    photos("a.jpg", "red", *OWN)
    graph = record_of("photos/a.jpg")
    write()
    Path("photos/a.jpg").write_bytes(Path("photos/a.jpg").read_bytes()[:200])
    Sidecars(xmp=True).write(graph, "photos/a.jpg")
    assert tags("a.xmp", "Rating")["Rating"] == 4 and "photos/a.jpg: its own metadata" in caplog.text
    Path("photos/a.jpg").unlink()
    with pytest.raises(ScenecapsError, match=r"photos/a\.jpg"):
        Sidecars(xmp=True).write(graph, "photos/a.jpg")


def first_releases(name, caption, *more):
    """c411caa's sidecar for a spoon, a cup and food, as edited in a text editor."""
    text = (REPOSITORY / "tests/released/c411caa/photos/c.xmp").read_text(encoding="utf-8")
    text = text.replace("</rdf:Bag>", "".join(f"<rdf:li>{word}</rdf:li>" for word in more) + "</rdf:Bag>")
    Path("photos", name).write_text(re.sub(r"A plate.*\.", caption, text), encoding="utf-8")
    objects = [{"label": "heirloom", "category": "spoon"}, "cup", "dining table"]
    return {"objects": objects, "setting": ["soup", "plate", "food"]}


@pytest.mark.parametrize(
    ("caption", "kept"), [("A cup of tea.", "A dog."), ("Tea with Gran.", "Tea with Gran.")]
)
def test_the_first_releases_sidecar_follows_edits_and_keeps_a_persons_words(photos, tags, caption, kept):
    photos("a.jpg", "red")
    record = first_releases("a.xmp", caption, "Rome")
    write(sidecars=following(), **record)
    found = tags("a.xmp", *WORDS)
    assert (found["Description"], sidecars()) == (kept, ["a.xmp"])
    assert found["Subject"] == ["cup", "dining table", "plate", "soup", "food", "Rome", "heirloom"]


def test_the_first_releases_sidecar_is_mended_only_if_it_hides_something(photos, tags):
    photos("a.jpg", "red", *OWN)
    photos("b.jpg", "green")
    record, _ = (first_releases(name, "A cup of tea.", "Rome") for name in ("a.xmp", "b.xmp"))
    before = Path("photos/b.xmp").read_bytes()
    write(**record)
    assert not differences(without_lists(tags("a.jpg", "xmp:all")), tags("a.xmp", "xmp:all"))
    assert Path("photos/b.xmp").read_bytes() == before
    assert all("Rome" in tags(name, "Subject")["Subject"] for name in ("a.xmp", "a.jpg.xmp", "b.jpg.xmp"))


def second_releases(exiftool, name):
    """e0ad189's sidecar for a dog whose photo has a caption and a keyword, with a typed label."""
    ours = {"subject": ["dog"], "TagsList": ["scenecaps/animal/pet/dog"], "AltTextAccessibility": ["A dog."]}
    past = {"description": ["Old"], "subject": ["Köln"], "TagsList": ["Köln"]}
    memory = {"photo": record_of(Path("photos", name)).image.digest, "ours": ours, "past": past}
    file = Path("photos", f"{name}.xmp")
    file.write_text(
        f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
        xmlns:scenecaps="urn:scenecaps:sidecar/1/" scenecaps:Written='{json.dumps(memory)}'/></rdf:RDF>"""
    )
    words = ["-Subject=Köln", "-Subject=dog", "-TagsList=Köln", "-TagsList=scenecaps/animal/pet/dog"]
    exiftool("-m", "-Description=Old", "-AltTextAccessibility=A dog.", "-Label=Typed", *words, file)


@pytest.mark.parametrize("is_retagged", [False, True])
def test_the_second_releases_sidecar_is_mended(photos, exiftool, tags, is_retagged):
    photos("a.jpg", "red", *OWN)
    second_releases(exiftool, "a.jpg")
    if is_retagged:
        exiftool("-XMP:Rating=1", "photos/a.jpg")
    write()
    own = without_lists(tags("a.jpg", "xmp:all"))
    assert differences(own, tags("a.jpg.xmp", "xmp:all")) == {"Label": "Typed"}
    exiftool("-XMP:Subject=", "photos/a.jpg")
    write()
    assert tags("a.jpg.xmp", "Subject")["Subject"] == ["dog"]


def test_the_second_releases_sidecar_does_not_stay_on_another_picture(photos, exiftool, tags):
    photos("a.jpg", "red")
    second_releases(exiftool, "a.jpg")
    rename("a.jpg", "b.jpg")
    photos("a.jpg", "green")
    write()
    assert [name for name in sidecars() if "Label" in tags(name, "Label")] == ["b.jpg.xmp"]


def texts():
    return {file.name: file.read_text().strip() for file in Path("photos").glob("*.txt")}


def write_texts(*names, **changes):
    write(*names, sidecars=Sidecars(txt=True), **changes)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_seen", [False, True], ids=["just corrected", "corrected a run ago"])
@pytest.mark.parametrize("suffixes", [[".jpg"], [".txt", ".jpg"]], ids=["photos", "pairs"])
@pytest.mark.parametrize("corrected", ["a", "b", "ab"])
def test_text_files_follow_their_pictures_through_renames(photos, order, is_seen, suffixes, corrected):
    photos("a.jpg", "red")
    photos("b.jpg", "green")
    write_texts()
    for stem in corrected:
        Path("photos", f"{stem}.txt").write_text(f"Mine, of {stem}")
    if is_seen:
        write_texts()
    before = texts()
    for suffix in suffixes:
        rename(*(stem + suffix for stem in "bcab"))
    write_texts(*["b.jpg", "c.jpg"][::order])
    assert texts() == {"b.txt": before["a.txt"], "c.txt": before["b.txt"]}


def test_a_corrected_text_waits_for_its_picture(photos):
    photos("a.jpg", "red")
    photos("b.jpg", "green")
    write_texts()
    rename("b.jpg", "c.jpg")
    write_texts()
    Path("photos/a.txt").write_text("Mine")
    rename("a.jpg", "../away.jpg", "c.jpg", "a.jpg")
    write_texts()
    assert texts()["a.txt"] == "A cat." and sorted(texts().values()) == ["A cat.", "Mine"]
    rename("../away.jpg", "z.jpg")
    write_texts()
    assert texts() == {"a.txt": "A cat.", "z.txt": "Mine"}


def test_a_text_that_the_second_release_listed_is_still_ours(photos):
    photos("a.jpg", "red")
    Path("photos/a.txt").write_text("Old.\n")
    Path("photos/.scenecaps-txt").write_text(hashlib.sha256(b"a.jpg\0Old.\n").hexdigest()[:20] + "\n")
    write(sidecars=following())
    assert texts() == {"a.txt": "A dog."}


def test_a_drawing_is_made_again_for_another_picture(photos):
    drawn = []
    for colour in ("red", "red", "green"):
        photos("a.jpg", colour)
        drawn.append(
            Sidecars(Path("drawings")).write(record_of("photos/a.jpg"), "photos/a.jpg", is_new=False)
        )
    assert drawn == [Path("drawings/a.graph.png"), None, Path("drawings/a.graph.png")]

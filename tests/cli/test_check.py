"""The `check` command, on a describer that believes everything but a dog."""

import json
from pathlib import Path

import pytest
from libraries import add_photos
from PIL import Image

from scenecaps import ScenecapsError, SceneGraph
from scenecaps.core.errors import ModelError
from scenecaps.formats.xmp.packet import ALT_TEXT, CAPTION, Packet
from scenecaps.library.checking import check_photos
from scenecaps.photos.pixels import open_photo
from scenecaps.pipeline import Describer

NO_DOG = 'the photo does not bear out "dog"'


@pytest.fixture(autouse=True)
def loads(run, monkeypatch):
    def check(_, photo, text):
        open_photo(photo, 32)
        if not 0 < len(text) < 100:
            raise ScenecapsError("the text is empty or too long")
        review = [NO_DOG] if "dog" in text else None
        return SceneGraph.from_record({"image": photo, "objects": [], "caption": text, "review": review})

    def load(model=None, **options):
        loads.append(options)
        return Describer.__new__(Describer)

    loads = []
    monkeypatch.setattr(Describer, "check", check, raising=False)
    monkeypatch.setattr("scenecaps.load", load)
    add_photos("a.jpg")
    return loads


def xmp(field, text):
    packet = Packet()
    packet[field] = [text]
    return bytes(packet)


def write(**files):
    for name, content in files.items():
        Path("photos", name.replace("_", ".")).write_bytes(content)


def test_one_photo_and_its_text(run, loads):
    good = run("check", "photos/a.jpg", "A cup.", "--narrator", "none", "--quality", "fast")
    assert (good.status, good.out, good.err) == (0, 'ok       photos/a.jpg\n         "A cup."\n', "")
    assert loads == [{"narrator": "none", "quality": "fast", "device": "auto"}]
    bad = run("check", "photos/a.jpg", "A dog\x1b[2J.")
    lines = [line.strip() for line in bad.out.splitlines()]
    assert (bad.status, lines) == (3, ["FLAGGED  photos/a.jpg", r'"A dog\x1b[2J."', NO_DOG])
    assert json.loads(run("check", "photos/a.jpg", "A dog.", "--json").out)["review"] == [NO_DOG]
    for text in ("", "long " * 5000):
        run("check", "photos/a.jpg", text).assert_refused("photos/a.jpg: the text is")
    assert run("check", "gone.jpg", "A cup.").err.count("gone.jpg") == 1


def test_a_folder_shows_what_is_flagged_and_goes_on_after_a_bad_file(run):
    add_photos(*(f"{name}.jpg" for name in "bcdefg"))
    write(
        a_txt=b"A cup.", b_txt="A dog.\r\n".encode("utf-16"), c_txt=b" \n", d_txt=b"caf\xe9", e_txt=b"a" * 200
    )
    write(f_jpg=b"no photo", f_txt=b"A cup.", g_xmp=b"<broken")
    result = run("check", "photos")
    assert [line.strip() for line in result.out.splitlines()] == [
        "no text  photos/c.jpg",
        "FLAGGED  photos/b.jpg",
        '"A dog." (photos/b.txt)',
        NO_DOG,
    ]
    *errors, summary = result.err.splitlines()
    assert [line.split(": ")[1] for line in errors] == [
        f"photos/{one}" for one in ("d.txt", "g.xmp", "e.txt", "f.jpg")
    ]
    assert (result.status, summary) == (1, "1 flagged, 1 ok, 1 without a text, 4 failed")
    result = run("check", "photos", "--json")
    records = {one["image"]["path"][7]: "error" in one for one in map(json.loads, result.out.splitlines())}
    assert records == {name: name in "defg" for name in "abdefg"} and "c.jpg: has no text" in result.err


def test_a_text_file_outranks_a_sidecar_and_that_the_photos_own_description():
    def found():
        (one,) = check_photos(Path("photos"))
        return one.graph and (one.graph.caption.text, one.text_file)

    for description, expected in (("OLYMPUS DIGITAL CAMERA", None), ("Inside.", ("Inside.", "photos/a.jpg"))):
        exif = Image.Exif()
        exif[0x010E] = description
        Image.new("RGB", (40, 40)).save("photos/a.jpg", exif=exif)
        write(a_xmp=bytes(Packet()))
        assert found() == expected
    for name, content in (
        ("xmp", xmp(ALT_TEXT, "Text.")),
        ("jpg.xmp", xmp(CAPTION, "Text.")),
        ("txt", b"Text.\n"),
    ):
        Path(f"photos/a.{name}").write_bytes(content)
        assert found() == ("Text.", f"photos/a.{name}")


def test_photos_without_a_text_are_no_error_and_load_no_model(run, loads):
    result = run("check", "photos/a.jpg")
    assert (result.status, result.out, loads) == (0, "no text  photos/a.jpg\n", [])
    Path("empty").mkdir()
    for name in ("empty", "gone.jpg"):
        run("check", name).assert_refused(name)


def test_a_second_name_is_not_taken_for_a_text(run):
    add_photos("b.jpg")
    write(a_txt=b"A dog.", b_txt=b"A cup.")
    for names in (["photos/a.jpg", "photos/b.jpg"], sorted(Path("photos").iterdir())):
        assert "1 flagged, 1 ok, 0 without a text, 0 failed" in run("check", *names).err
    assert '"A dog." (photos/a.txt)' in run("check", "photos/b.jpg", "photos/a.txt").out
    for wrong in (["photos", "A dog."], ["photos/a.jpg", "A", "dog."]):
        assert run("check", *wrong).status == 2


def test_a_model_that_cannot_load_ends_the_run(run, monkeypatch):
    def check(*_):
        raise ModelError("the weights are damaged")

    monkeypatch.setattr(Describer, "check", check)
    add_photos("b.jpg")
    write(a_txt=b"A cup.", b_txt=b"A cup.")
    run("check", "photos").assert_refused("weights")

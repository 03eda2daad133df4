"""A record stays with its photo's bytes."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest
from libraries import DESCRIBE, add_photos, dng, edit_record, paths_in, records_in
from PIL import Image

from scenecaps.library import planning


def albums():
    return {record["image"]["path"]: record.get("album") for record in records_in()}


def as_first_release(record):
    del record["image"]["digest"], record["image"]["stamp"], record["as_described"]


@pytest.fixture
def library(run, described):
    """Photos a and b, of which a's record is edited."""
    add_photos("a.jpg", "trip/b.jpg")
    run(*DESCRIBE)
    edit_record(0, lambda record: record.update(album="mine"))
    described.clear()


def test_a_photo_is_read_again_only_when_its_size_or_time_changes(run, library, described, monkeypatch):
    assert records_in()[0]["image"]["digest"] == hashlib.sha256(Path("photos/a.jpg").read_bytes()).hexdigest()
    hashed, digest_of = [], planning.file_digest
    monkeypatch.setattr(planning, "file_digest", lambda file: hashed.append(file) or digest_of(file))
    os.utime("photos/a.jpg", (0, 0))
    for _ in range(2):
        assert run(*DESCRIBE).err == "0 done, 2 skipped, 0 failed\n"
    assert (hashed, described) == (["photos/a.jpg"], [])


@pytest.mark.parametrize("is_old", [False, True])
def test_any_spelling_of_a_path_finds_its_record(run, library, described, monkeypatch, is_old):
    for number in range(2 * is_old):
        edit_record(number, as_first_release)
    Path("link").symlink_to("photos")
    here = Path.cwd()
    for folder, photos in ((".", here / "photos"), (".", "link"), ("photos", "."), ("/", here / "photos")):
        monkeypatch.chdir(here / folder)
        assert run("describe", photos, "--out", here / "out.jsonl").err.endswith("2 skipped, 0 failed\n")
    monkeypatch.chdir(here)
    assert (albums(), described) == ({"photos/a.jpg": "mine", "photos/trip/b.jpg": None}, [])


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ({"a.jpg": "trip/new.jpg"}, {"trip/new.jpg": "mine", "trip/b.jpg": None}),
        ({"trip": "2020"}, {"a.jpg": "mine", "2020/b.jpg": None}),
        ({"a.jpg": "x", "trip/b.jpg": "a.jpg", "x": "trip/b.jpg"}, {"trip/b.jpg": "mine", "a.jpg": None}),
        ({"a.jpg": "c.jpg", "trip/b.jpg": "a.jpg"}, {"c.jpg": "mine", "a.jpg": None}),
    ],
    ids=["moved", "folder", "swapped", "shifted"],
)
def test_a_moved_photo_keeps_its_record(run, library, described, moves, expected):
    for old, new in moves.items():
        Path("photos", old).rename(Path("photos", new))
    assert "had moved" in run(*DESCRIBE).err
    assert (albums(), len(records_in()), described) == (
        {f"photos/{name}": one for name, one in expected.items()},
        2,
        [],
    )


def test_a_photo_moved_over_another_leaves_one_record_at_that_path(run, library, described):
    Path("photos/a.jpg").replace("photos/trip/b.jpg")
    assert "missing" in run(*DESCRIBE).err and len(records_in()) == 2
    assert run("search", "out.jsonl", "cup").out.count("photo gone") == 1
    assert "0 done, 1 skipped" in run(*DESCRIBE, "--prune").err
    assert (albums(), len(records_in()), described) == ({"photos/trip/b.jpg": "mine"}, 1, [])


def test_a_record_without_a_digest_follows_its_photos_name(run, library, described):
    edit_record(0, as_first_release)
    Path("photos").rename("pictures")
    run("describe", "pictures", "--out", "out.jsonl")
    assert (albums(), described) == ({"pictures/a.jpg": "mine", "pictures/trip/b.jpg": None}, [])


def test_a_duplicate_costs_no_pass(run, library, described):
    add_photos("c.jpg")
    shutil.copy("photos/a.jpg", "photos/copy-of-a.jpg")
    shutil.copy("photos/c.jpg", "photos/d.jpg")
    assert "3 done, 2 skipped" in run(*DESCRIBE).err
    assert (described, albums()["photos/copy-of-a.jpg"], len(albums())) == (["photos/c.jpg"], "mine", 5)


def test_a_changed_photo_is_described_again_and_a_damaged_one_keeps_its_record(run, library, described):
    Image.open("photos/a.jpg").resize((300, 200)).save("photos/a.jpg")
    assert "1 done, 1 skipped" in run(*DESCRIBE).err
    assert (described, records_in()[0]["image"]["width"], records_in()[0]["album"]) == (
        ["photos/a.jpg"],
        300,
        "mine",
    )
    before = records_in()
    Path("photos/a.jpg").write_bytes(b"")
    run(*DESCRIBE).assert_refused("photos/a.jpg", "its old record is kept")
    assert records_in() == before


def test_a_missing_photo_is_reported_marked_and_pruned(run, library):
    Path("photos/a.jpg").unlink()
    result = run(*DESCRIBE)
    assert (result.status, "missing, whose records are kept: 1 (photos/a.jpg)" in result.err) == (0, True)
    assert ["photo gone" in line for line in run("search", "out.jsonl", "cup").out.splitlines()] == [
        True,
        False,
    ]
    assert run(*DESCRIBE, "--prune").status == 0
    assert paths_in() == ["photos/trip/b.jpg"]


def test_pruning_spares_a_disk_that_is_unplugged_until_it_is_named(run, library):
    add_photos("../disk/c.jpg")
    run("describe", Path("disk").absolute(), "--out", "out.jsonl")
    shutil.rmtree("disk")
    assert "missing" in run(*DESCRIBE, "--prune").err and len(paths_in()) == 3
    assert run("describe", "disk", "--out", "out.jsonl", "--prune").status == 0
    assert paths_in() == ["photos/a.jpg", "photos/trip/b.jpg"]


def test_a_raw_file_and_its_jpeg_are_one_photo(run, library, described):
    for name, colour in (("a.DNG", "red"), ("c.dng", "blue")):
        Path("photos", name).write_bytes(dng(Image.new("RGB", (600, 400), colour)))
    assert "raw files beside their JPEG (1)" in run(*DESCRIBE).err
    add_photos("c.jpg")
    Path("photos/a.jpg").unlink()
    run(*DESCRIBE)
    assert albums() == {"photos/a.DNG": "mine", "photos/trip/b.jpg": None, "photos/c.dng": None}


def test_the_other_lines_of_a_windows_file_stay_as_they_are(run, library):
    first, second = Path("out.jsonl").read_text().splitlines()
    Path("out.jsonl").write_bytes(start := f"\ufeff{first}  \r\n\r\n".encode())
    Path("out.jsonl").write_bytes(start + f"{second}\r\n".encode())
    Path("photos/trip").rename("photos/2020")
    add_photos("c.jpg")
    assert run(*DESCRIBE).status == 0
    text = Path("out.jsonl").read_bytes()
    assert text.startswith(start) and text.count(b"\n") == text.count(b"\r\n") == 4


def test_one_relative_path_given_in_two_folders_names_two_photos(run, described, monkeypatch):
    home = Path.cwd()
    for card, name in (("A", "a.jpg"), ("B", "b.jpg")):
        add_photos(name)
        Path(card).mkdir()
        Path("photos", name).rename(Path("photos", "1.jpg"))
        shutil.copy("photos/1.jpg", f"photos/only-{name}")
        Path("photos").rename(Path(card, "DCIM"))
        monkeypatch.chdir(card)
        assert run("describe", "DCIM", "--out", "../out.jsonl", "--prune").err.endswith(
            "2 done, 0 skipped, 0 failed\n"
        )
        monkeypatch.chdir(home)
    assert paths_in() == ["DCIM/1.jpg", "DCIM/only-a.jpg", "DCIM/1.jpg", "DCIM/only-b.jpg"]
    assert run("describe", "A", "B", "--out", "out.jsonl").err == "0 done, 4 skipped, 0 failed\n"
    assert "photo gone" not in run("search", "out.jsonl", "cup").out


def test_pruned_records_can_be_put_back(run, library):
    Path("photos").rename("unplugged")
    assert "out.jsonl.pruned" in run(*DESCRIBE, "--prune").err and not records_in()
    Path("unplugged").rename("photos")
    with Path("out.jsonl").open("a") as file:
        file.write(Path("out.jsonl.pruned").read_text())
    assert ("2 skipped" in run(*DESCRIBE).err, albums()["photos/a.jpg"]) == (True, "mine")

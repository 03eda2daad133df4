"""`describe` on a photo library: walking, resuming, bad photos, locks, CSV and drawings."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from libraries import DESCRIBE, add_photos, paths_in, records_in
from PIL import Image

import scenecaps
from scenecaps import SceneGraph
from scenecaps.example import EXAMPLE
from scenecaps.formats.common.writing import locked
from scenecaps.pipeline import Describer

IN_NEW_PROCESS = [sys.executable, "-m", "scenecaps", *DESCRIBE]


def test_a_folder_is_walked_in_order_without_hidden_files_drawings_or_repeats(run, described):
    add_photos(
        "b.jpg",
        "a.JPG",
        "sub/a.jpg",
        ".hidden.jpg",
        ".thumbs/a.jpg",
        "a.graph.png",
        "notes.txt",
        "b.MOV",
        "c.mp4",
        "d.pdf",
    )
    result = run("describe", "photos", "./photos/b.jpg", "--out", "out.jsonl")
    assert paths_in() == ["photos/a.JPG", "photos/b.jpg", "photos/sub/a.jpg"]
    assert (result.status, result.err) == (
        0,
        "Passed over: other files (1), videos (2)\n3 done, 0 skipped, 0 failed\n",
    )


@pytest.mark.parametrize("options", [(), ("--format", "csv")])
def test_a_file_cut_at_any_byte_is_carried_on_to_the_same_file(run, described, options):
    add_photos("=a.jpg", "b ü\n.jpg", os.fsdecode(b"c\xff.jpg"))
    assert run(*DESCRIBE, *options).status == 0
    assert len(described) == 3
    whole = Path("out.jsonl").read_bytes()
    line_ends = [place for place, byte in enumerate(whole) if byte == ord("\n")]
    for length in {*range(0, len(whole), 23), 1, 2, *line_ends, len(whole)}:
        Path("out.jsonl").write_bytes(whole[:length])
        described.clear()
        assert run(*DESCRIBE, *options).status == 0
        assert Path("out.jsonl").read_bytes() == whole
        assert len(described) <= sum(end >= length for end in line_ends)


def test_a_bad_photo_is_tried_again_and_keeps_one_record(run, described):
    add_photos("a.jpg", "c.jpg")
    Path("photos/b.jpg").touch()
    for counts in ("2 done, 0 skipped, 1 failed", "0 done, 2 skipped, 1 failed"):
        result = run(*DESCRIBE)
        result.assert_refused("photos/b.jpg")
        assert counts in result.err
        assert sorted(paths_in()) == ["photos/a.jpg", "photos/b.jpg", "photos/c.jpg"]
    run("describe", "photos/a.jpg", "--out", "out.jsonl").assert_refused("still holds", "photos/b.jpg")
    add_photos("b.jpg")
    assert run(*DESCRIBE).status == 0
    assert paths_in() == ["photos/a.jpg", "photos/c.jpg", "photos/b.jpg"]
    assert sorted(described) == sorted(paths_in())


def test_deleting_a_bad_photo_clears_its_error(run, described):
    add_photos("a.jpg")
    Path("photos/b.jpg").touch()
    run(*DESCRIBE)
    Path("photos/b.jpg").unlink()
    assert (run(*DESCRIBE).status, paths_in()) == (0, ["photos/a.jpg"])


@pytest.mark.parametrize("content", [b"mine", b"mine\n", b'{"objects": ["dog"]}\n', b'{"a": 1', b"\0\0\1"])
def test_a_file_that_is_not_its_own_is_left_alone(run, described, content):
    add_photos("a.jpg")
    Path("out.jsonl").write_bytes(content)
    run(*DESCRIBE).assert_refused("out.jsonl", "left alone")
    assert Path("out.jsonl").read_bytes() == content


def test_no_command_writes_a_file_that_another_is_writing(run, described):
    add_photos("a.jpg")
    run(*DESCRIBE)
    shutil.copy("out.jsonl", "copy.jsonl")
    add_photos("b.jpg")
    with locked(Path("out.jsonl")):
        for command in (
            DESCRIBE[:2],
            ("caption", "copy.jsonl"),
            ("relate", "copy.jsonl"),
            ("convert", "copy.jsonl"),
        ):
            run(*command, "--out", "./out.jsonl").assert_refused("out.jsonl", "another scenecaps command")
    assert paths_in() == ["photos/a.jpg"]


@pytest.mark.parametrize("command", [DESCRIBE[:2], ("convert", "typed.json")])
def test_the_writer_clears_what_killed_runs_left(run, described, command):
    add_photos("a.jpg")
    for name in ("typed.json", ".out.jsonl.partial", ".other.jsonl.partial"):
        Path(name).write_text('{"objects": ["dog"]}')
    assert run(*command, "--out", "out.jsonl").status == 0
    assert [file.name for file in Path().glob(".*") if file.suffix != ".sqlite"] == [".other.jsonl.partial"]


def test_an_edit_made_during_a_run_is_not_written_over(run, described, monkeypatch):
    add_photos("a.jpg")
    run(*DESCRIBE)
    add_photos("b.jpg")
    edited, see = Path("out.jsonl").read_text().replace("spoon", "fork"), Describer._described
    monkeypatch.setattr(
        Describer,
        "_described",
        lambda *given, **more: Path("out.jsonl").write_text(edited) and see(*given, **more),
    )
    run(*DESCRIBE).assert_refused("out.jsonl", "another program")
    assert Path("out.jsonl").read_text() == edited


def test_other_programs_folders_are_not_entered_or_written_in(run, described):
    foreign = ["My.photoslibrary", "Previews.lrdata", "@eaDir", "#recycle", "$RECYCLE.BIN"]
    add_photos("a.jpg", *(f"{folder}/deep/a.jpg" for folder in foreign))
    Path("photos/link").symlink_to("My.photoslibrary/deep")
    result = run(*DESCRIBE, "photos/@eaDir/deep/a.jpg", "--xmp", "--txt")
    assert paths_in() == ["photos/a.jpg", "photos/@eaDir/deep/a.jpg"]
    assert "folders of other programs (6)" in result.err
    assert [file.name for file in Path("photos/@eaDir/deep").iterdir()] == ["a.jpg"]
    run("describe", "photos/My.photoslibrary").assert_refused("My.photoslibrary", "another program")


def test_a_linked_folder_is_followed_once_and_folders_can_be_excluded(run, described):
    add_photos("z/a.jpg", "../outside/b.jpg", "Screen shots/c.jpg", "2020/tmp/d.jpg", "2021/e.jpg")
    for link, target in {"a": "z", "b": "../outside", "c": "../outside", "z/up": ".."}.items():
        Path("photos", link).symlink_to(target)
    result = run(*DESCRIBE, "--exclude", "Screen*", "--exclude", "2020/tmp/")
    assert paths_in() == ["photos/2021/e.jpg", "photos/z/a.jpg", "photos/b/b.jpg"]
    assert "excluded folders (2)" in result.err


TYPED = "10.15\u202fAM\u00a0\u0645\u06cc\u200c\u0631"


def test_csv_holds_text_as_typed_and_carries_on_the_first_releases_escapes(run, described):
    add_photos(f"{TYPED}.jpg")
    run("describe", "photos", "--out", "out.csv", "--format", "csv")
    (row,) = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert list(row) == ["path", "caption", "triplets", "model", "error", "keywords", "review"]
    assert Path(row["path"]).is_file() and row["keywords"] == "cup; spoon; dining table; kitchen"
    Path("out.csv").write_text(Path("out.csv").read_text().replace("\u202f", "\\u202f"))
    assert "0 done, 1 skipped" in run("describe", "photos", "--out", "out.csv", "--format", "csv").err


def test_the_run_and_the_search_from_python(run, described):
    add_photos("a.jpg", "skip/b.jpg", "c.mov")
    Path("photos/d.jpg").touch()
    summary = scenecaps.describe_library(Path("photos"), "out.jsonl", exclude="skip", txt=True)
    assert (summary.done, summary.failed, summary.passed_over) == (1, 1, {"excluded folders": 1, "videos": 1})
    assert summary.errors == ["photos/d.jpg: an empty file, not a photo"]
    assert Path("photos/a.txt").read_text() == records_in()[0]["caption"]["text"] + "\n"
    (hit,) = scenecaps.search("out.jsonl", "cup on a table")
    assert (hit.photo, hit.whole, hit.match) == (Path("photos/a.jpg"), True, "cup on dining table")


def test_photos_of_one_name_keep_their_own_drawings_from_run_to_run(run, described):
    add_photos("b/x.jpg")
    run(*DESCRIBE, "--draw", "drawings")
    first = Path("drawings/x.graph.png").read_bytes()
    Path("photos/a").mkdir()
    Image.new("RGB", (50, 50)).save("photos/a/x.jpg")
    for _ in range(2):
        run("describe", "photos", "--draw", "drawings")
    assert len(list(Path("drawings").iterdir())) == 2
    assert Path("drawings/x.graph.png").read_bytes() == first


@pytest.mark.models
def test_csv_cells_stay_text(run):
    edges = [{"subject": 0, "predicate": 'on, "top"', "object": 1}]
    Path("a.json").write_text(
        json.dumps({"image": "=1+1.jpg", "objects": ["@cat", "bed"], "relations": edges})
    )
    (row,) = csv.DictReader(run("caption", "a.json", "--format", "csv").out.splitlines())
    assert (row["path"], row["triplets"]) == ("'=1+1.jpg", '\'@cat on, "top" bed')


def test_a_real_run_survives_a_full_disk_ctrl_c_and_kill(run, describer):
    resource = pytest.importorskip("resource")
    add_photos(*(f"{number:02}.jpg" for number in range(14)))
    expected = describer.describe(EXAMPLE)
    room = len(expected.to_json()) * 2

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    def hear_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job inherits SIG_IGN

    full = subprocess.run(IN_NEW_PROCESS, capture_output=True, text=True, preexec_fn=fill_the_disk)
    assert (full.returncode, full.stderr.splitlines()[-1][:35]) == (1, "error: out.jsonl: cannot be written")
    for stop, lines in ((signal.SIGINT, 3), (signal.SIGKILL, 7)):
        with subprocess.Popen(
            IN_NEW_PROCESS, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
        ) as process:
            while Path("out.jsonl").read_text().count("\n") < lines and process.poll() is None:
                time.sleep(0.02)
            process.send_signal(stop)
            assert "Traceback" not in process.communicate()[1]
        assert process.returncode != 0
    assert run(*DESCRIBE).status == 0
    assert paths_in() == [f"photos/{number:02}.jpg" for number in range(14)]
    for line in Path("out.jsonl").read_text().splitlines():
        own = {"image": expected.image}
        assert SceneGraph.model_validate_json(line).model_copy(update=own).to_json() == expected.to_json()

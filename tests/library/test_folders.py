"""`describe` on a photo library: resuming, bad photos, CSV, sidecars and drawings."""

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
from PIL import Image

from scenecaps import SceneGraph
from scenecaps.example import EXAMPLE
from scenecaps.formats.common.files import locked
from scenecaps.formats.xmp import write_sidecar
from scenecaps.pipeline import Describer

DESCRIBE = ("describe", "photos", "--out", "out.jsonl")
IN_NEW_PROCESS = [sys.executable, "-m", "scenecaps", *DESCRIBE]


def add_photos(*names):
    for name in names:
        Path("photos", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(EXAMPLE, Path("photos", name))


def paths_in(file="out.jsonl"):
    return [json.loads(line)["image"]["path"] for line in Path(file).read_text().splitlines()]


@pytest.fixture
def described(run, monkeypatch, describer):
    """The paths that reach the models, which here see a cup in every readable photo."""
    paths = []

    def see_a_cup(self, sources, photos, choices):
        paths.extend(sources)
        record = {"model": self.fingerprint, "objects": ["cup"], "caption": "A cup."}
        return [SceneGraph.from_record(record | {"image": path}) for path in sources]

    monkeypatch.setattr(Describer, "_described", see_a_cup)
    monkeypatch.setattr(
        "scenecaps.load",
        lambda **options: describer if options["quality"] == "balanced" else Describer(**options),
    )
    return paths


def test_a_folder_is_walked_in_order_without_hidden_files_drawings_or_repeats(run, described):
    add_photos("b.jpg", "a.JPG", "sub/a.jpg", ".hidden.jpg", ".thumbs/a.jpg", "a.graph.png", "notes.txt")
    result = run("describe", "photos", "./photos/b.jpg", "--out", "out.jsonl")
    assert paths_in() == ["photos/a.JPG", "photos/b.jpg", "photos/sub/a.jpg"]
    assert (result.status, result.err) == (0, "3 done, 0 skipped, 0 failed\n")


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


def test_other_settings_and_a_second_run_are_refused(run, described):
    add_photos("a.jpg")
    run(*DESCRIBE)
    add_photos("b.jpg")
    run(*DESCRIBE, "--quality", "fast").assert_refused("out.jsonl", "another model")
    with locked(Path("out.jsonl")):
        run(*DESCRIBE).assert_refused("out.jsonl", "another scenecaps command")
        run("caption", "out.jsonl", "--out", "out.jsonl").assert_refused("another scenecaps command")
    assert paths_in() == ["photos/a.jpg"]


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


def test_csv_cells_stay_text(run):
    edges = [{"subject": 0, "predicate": 'on, "top"', "object": 1}]
    Path("a.json").write_text(
        json.dumps({"image": "=1+1.jpg", "objects": ["@cat", "bed"], "relations": edges})
    )
    (row,) = csv.DictReader(run("caption", "a.json", "--format", "csv").out.splitlines())
    assert (row["path"], row["triplets"]) == ("'=1+1.jpg", '\'@cat on, "top" bed')


def test_sidecars_touch_nothing_that_exists_and_catch_up_with_an_earlier_run(run, described):
    add_photos("a.jpg", "b.jpg", "c.jpg", "d.jpg", "d.png")
    run(*DESCRIBE)
    for name in ("b.xmp", "c.jpg.xmp"):
        Path("photos", name).write_text("mine")
    before = {file: file.read_bytes() for file in Path("photos").iterdir()}
    assert run(*DESCRIBE, "--xmp").status == 0
    after = {file: file.read_bytes() for file in Path("photos").iterdir()}
    assert before.items() <= after.items()
    assert sorted(file.name for file in after.keys() - before.keys()) == ["a.xmp", "d.jpg.xmp", "d.png.xmp"]


def test_exiftool_reads_a_sidecar(tmp_path, program):
    objects = [{"label": "café <b>&", "category": "cup"}]
    graph = SceneGraph.from_record({"objects": objects, "setting": ["night"], "caption": "A <cup> & {x}."})
    write_sidecar(graph, tmp_path / "a.jpg", shares_stem=False)
    command = [program("exiftool"), "-json", "-validate", "-Description", "-Subject", tmp_path / "a.xmp"]
    (tags,) = json.loads(subprocess.check_output(command))
    assert (tags["Validate"], tags["Description"]) == ("OK", "A <cup> & {x}.")
    assert tags["Subject"] == ["café <b>&", "cup", "night"]


def test_a_real_run_survives_a_full_disk_ctrl_c_and_kill(run, describer):
    resource = pytest.importorskip("resource")
    add_photos(*(f"{number:02}.jpg" for number in range(14)))
    expected = describer.describe(EXAMPLE)
    room = len(expected.to_json()) * 3 // 2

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
        assert SceneGraph.model_validate_json(line).model_copy(update={"image": expected.image}) == expected

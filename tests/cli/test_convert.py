import json
import subprocess
import sys
from pathlib import Path

import pytest
from format_samples import essence, random_graphs, save
from vg150_files import write_vg150

from scenecaps import read_records
from scenecaps.formats.records import write_records
from scenecaps.formats.registry import READERS, WRITERS


@pytest.fixture
def source(tmp_path):
    write_records(random_graphs(0), tmp_path / "in.jsonl")
    return tmp_path / "in.jsonl"


def test_a_data_set_passes_through_another_layout(run, tmp_path):
    write_vg150(tmp_path / "vg")
    result = run("convert", "vg", "--from", "VG-150", "--split", "test", "--out", "a.jsonl")
    assert (result.status, result.out, result.err) == (0, "", "Wrote 10 images to a.jsonl\n")
    result = run("convert", "a.jsonl", "--to", "SGG_Benchmark", "--out", "set/test")
    assert "warning: set/test/_annotations.coco.json: objects[].attributes left out: " in result.err
    assert (
        run("convert", "set", "--from", "sgg-benchmark", "--split", "test", "--out", "b.jsonl.gz").status == 0
    )
    assert list(map(essence, read_records("b.jsonl.gz"))) == list(map(essence, read_records("a.jsonl")))


def test_help_lists_the_formats(run):
    words = run("convert", "--help").out.split()
    assert {*READERS, *WRITERS} <= set(words)


def test_standard_output(run, source):
    result = run("convert", source, "--to", "Graphviz", "--out", "-")
    assert result.out.count("digraph scene {") == 20
    assert not Path("-").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--from", "yolo"], "records, vg150, visual-genome"),
        (["--to", "vg150"], "records, sgg-benchmark, sgbench, gqa, caption-results, csv, dot"),
        (["--split", "test"], "records has no splits"),
        (["--from", "psg", "--split", "dev"], "train, val, test, trainval"),
        (["--from", "gqa", "--split", "val"], "only in a folder"),
        (["--truth", "x.json"], "--truth does not go with --to records"),
        (["--photos", "."], "--photos does not go with --from records"),
    ],
)
def test_wrong_calls(run, source, options, words):
    result = run("convert", source, "--out", "out.json", *options)
    assert result.status == 2
    assert words in result.err


@pytest.mark.parametrize("format", WRITERS)
def test_only_an_earlier_export_is_overwritten(run, source, tmp_path, format):
    for _ in range(2):
        assert run("convert", source, "--to", format, "--out", "out.json").status == 0
    notes = save(tmp_path / "notes.json", {"my": "notes"})
    run("convert", source, "--to", format, "--out", notes).assert_refused(notes, "not overwritten")
    assert json.loads(notes.read_text()) == {"my": "notes"}
    run("convert", source, "--to", format, "--out", source).assert_refused("is an input")


def test_no_input_is_overwritten(run, source):
    run("convert", source, "--to", "sgg-benchmark", "--out", "train")
    run("convert", source, "--to", "sgbench", "--out", "truth.json")
    for arguments in (
        ["train", "--from", "sgg-benchmark", "--to", "sgg-benchmark", "--out", "train"],
        [source, "--to", "sgg-benchmark", "--vocabulary", "train", "--out", "train"],
        [source, "--to", "sgbench", "--truth", "truth.json", "--out", "truth.json"],
    ):
        run("convert", *arguments).assert_refused("is an input")


@pytest.mark.parametrize("format", WRITERS)
def test_a_bad_record_leaves_the_output_as_it_was(run, source, tmp_path, format):
    run("convert", source, "--to", format, "--out", "out.json")
    before = Path("out.json").read_bytes()
    source.write_text(source.read_text() + '{"objects": 3}\n')
    run("convert", source, "--to", format, "--out", "out.json").assert_refused(f"{source}, line 21")
    assert Path("out.json").read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.json"]


@pytest.mark.parametrize("format", READERS)
def test_a_wrong_source_gets_one_line(run, tmp_path, format):
    Path("empty").mkdir()
    for name in ("absent.json", "empty", save(tmp_path / "number.json", 3).name):
        run("convert", name, "--from", format, "--out", "out.jsonl").assert_refused()
    assert not Path("out.jsonl").exists()


def test_torch_is_not_imported(tmp_path):
    write_vg150(tmp_path)
    call = ["convert", tmp_path, "--from", "vg150", "--to", "sgbench", "--out", tmp_path / "out.json"]
    command = [sys.executable, "-X", "importtime", "-m", "scenecaps", *call]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "h5py" in imports
    assert "torch" not in imports

import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from scenecaps.example import EXAMPLE

DOG = '{"objects": [{"label": "dog"}, {"label": "frisbee"}]}\n'
ABSENT = '{"objects": ["dog"], "relations": [{"subject": 0, "predicate": "on", "object": 4}]}\n'


def in_new_process(*arguments, cwd=None, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | variables)


@pytest.fixture
def dead_hub():
    """The address of a local port that is ours and answers nobody."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.mark.models
def test_describe_goes_on_after_a_bad_photo_and_draws_the_rest(run, tmp_path):
    (tmp_path / "photos/more").mkdir(parents=True)
    shutil.copy(EXAMPLE, "photos/a.JPG")
    shutil.copy(EXAMPLE, "photos/more/a.jpg")
    Path("photos/bad.jpg").write_text("no photo")
    Path("photos/notes.txt").write_text("no photo")
    result = run("describe", "photos", "--json", "--draw", "drawings")
    result.assert_refused("photos/bad.jpg")
    good, bad, again = map(json.loads, result.out.splitlines())
    assert good["image"]["path"] == "photos/a.JPG"
    assert set(bad) == {"format", "image", "error"}
    assert good["caption"] == again["caption"]
    assert [Image.open(file).format for file in Path("drawings").iterdir()] == ["PNG", "PNG"]


def test_a_missing_photo(run):
    run("describe", "nowhere.jpg").assert_refused("nowhere.jpg", "no such file")


@pytest.mark.parametrize("arguments", [["describe"], ["relate", "x", "--all-predicates"], ["caption"]])
def test_a_wrong_call_exits_with_2(run, arguments):
    assert run(*arguments).status == 2


def test_caption_names_a_bad_record_and_does_the_rest(run):
    Path("graphs.jsonl").write_text(DOG + ABSENT + DOG)
    result = run("caption", "graphs.jsonl", "--json")
    result.assert_refused("graphs.jsonl, line 2", "object 4")
    assert ["dog" in json.loads(line)["caption"]["text"] for line in result.out.splitlines()] == [True, True]


@pytest.mark.parametrize("out", ["graphs.jsonl", "notes.txt"])
def test_out_loses_nothing(run, out):
    Path("graphs.jsonl").write_text(DOG + ABSENT)
    Path("notes.txt").write_text("mine")
    before = Path(out).read_text()
    assert run("caption", "graphs.jsonl", "--out", out).status == 1
    assert Path(out).read_text() == before


@pytest.mark.models
def test_relate_warns_of_an_unreadable_photo_and_goes_on(run):
    objects = [{"label": "cup", "box": [40, 20, 60, 50]}, {"label": "table", "box": [0, 40, 100, 100]}]
    record = {"image": {"path": "gone.jpg", "width": 100, "height": 100}, "objects": objects}
    Path("graph.json").write_text(json.dumps(record))
    result = run("relate", "graph.json")
    assert result.status == 0
    assert "warning: gone.jpg" in result.err
    assert "cup → on → table" in result.out


@pytest.mark.models
def test_a_label_cannot_steer_the_terminal(run):
    Path("graph.json").write_text(json.dumps({"objects": ["dog\x1b[2J"]}))
    result = run("caption", "graph.json")
    assert "dog\\x1b[2J" in result.out
    assert "\x1b" not in result.out + result.err


def test_help_needs_no_torch():
    result = in_new_process("-X", "importtime", "-m", "scenecaps", "--help")
    assert "describe" in result.stdout
    assert "torch" not in result.stderr
    assert "pydantic" not in result.stderr


def test_a_first_run_without_a_network_says_what_it_needs(tmp_path, dead_hub):
    variables = {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": dead_hub, "HF_HUB_OFFLINE": "0"}
    result = in_new_process("-m", "scenecaps", "describe", "--example", **variables)
    assert result.returncode == 1
    assert "167 MB" in result.stderr
    assert result.stderr.splitlines()[-1].startswith("error: cannot download facebook/detr-resnet-50")
    assert "Traceback" not in result.stderr


def test_the_wheel_runs_outside_the_checkout_offline_and_quietly(tmp_path, dead_hub, describer):
    caption = describer.describe(EXAMPLE).caption.text  # fills the cache too
    repository = Path(__file__).parents[2]
    assert (
        in_new_process("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=repository).returncode
        == 0
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    variables = {"PYTHONPATH": str(tmp_path / "site"), "HF_ENDPOINT": dead_hub}
    result = in_new_process("-m", "scenecaps", "describe", "--example", cwd=tmp_path, **variables)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(str(tmp_path / "site"))
    assert caption in result.stdout

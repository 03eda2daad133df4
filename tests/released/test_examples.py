"""The manual's examples run as they are written: today's, and those of the last release.

A page's blocks run in order, in a folder that has the files which they name. A command that needs the public
data, a cluster or an open port is only parsed; the tests of its package run it.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from contextlib import ExitStack, chdir
from pathlib import Path

import numpy as np
import pytest
from made_up_downloads import write_downloads
from vg150_files import write_vg150

import scenecaps

from .code_blocks import REPOSITORY, blocks_in, every_version
from .running import HERE, recipe_refusal, serving, succeed

SAMPLES = HERE / "e0ad189"
TOOLS = ("curl", "dot", "exiftool")
REUSED_NAMES = ("test.jsonl", "predicted.jsonl")  # one example reads such a file, and another makes a new one
ADDRESS = "http://127.0.0.1:8000"
# tests/training/test_recipes.py follows the guide to one's own data.
PAGES = {name: blocks for name, blocks in every_version().items() if not name.startswith("own-data ")}


def write_coco():
    """One photo, with its boxes, a caption and what its person does."""
    image = {"id": 7, "file_name": "COCO_val2014_000000000007.jpg", "width": 300, "height": 200}
    boxes = [
        {"id": number, "image_id": 7, "category_id": number, "bbox": [number, 10, 100, 150]}
        for number in (1, 47)
    ]
    classes = [{"id": 1, "name": "person"}, {"id": 47, "name": "cup"}]
    caption = {"id": 1, "image_id": 7, "caption": "A person holding a red cup."}
    action = {"action_name": "hold", "role_name": ["agent", "obj"], "label": [1], "role_object_id": [1, 47]}
    files = {
        "instances_val2014": {"images": [image], "annotations": boxes, "categories": classes},
        "captions_val2014": {"images": [image], "annotations": [caption]},
        "results": [caption],
        "test_annotations": [action | {"image_id": [7], "ann_id": [1]}],
    }
    for name, content in files.items():
        Path(f"{name}.json").write_text(json.dumps(content))
    Path("val2014").mkdir()
    shutil.copy("photo.jpg", f"val2014/{image['file_name']}")


@pytest.fixture(scope="module")
def named_files(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("examples")):
        for name in ("photo", "a", "b", "holiday/1", "photos/1", "home/Pictures/1"):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SAMPLES / "photos/label.jpg", f"{name}.jpg")
        Path("FOLDER").symlink_to("home/Pictures")
        succeed("describe", "holiday", "--out", "graphs.jsonl")
        shutil.copy(SAMPLES / "photos/caption.jpg", "holiday/2.jpg")
        shutil.copy("graphs.jsonl", "records.jsonl")
        shutil.copytree(SAMPLES / "data", ".", dirs_exist_ok=True)
        for name in ("train", "test"):
            Path(f"{name}.jsonl").write_text("".join(Path("things.jsonl").read_text().splitlines(True)[:2]))
        shutil.copytree(SAMPLES / "model", "my-model", ignore=shutil.ignore_patterns("captions.*"))
        write_vg150(folder / "vg150")
        succeed("convert", "vg150", "--from", "vg150", "--split", "test", "--out", "predicted.jsonl")
        write_coco()
        write_downloads(folder / "downloads")
        succeed("prepare", "--vrd", "downloads/vrd", "--out", "data")
        shutil.copytree("my-model", "vrd")
    return folder


def commands_in(code):
    for line in code.replace("\\\n", "").splitlines():
        yield from (part.strip() for part in re.sub(r"\s+# .*", "", line).split("&&"))


def assert_installable(command):
    """The folder has those extras, or else the changelog says what to do about it."""
    for folder, extras in re.findall(r' "?(\.[\w/]*)(?:\[(.*?)\])?', command):
        project = REPOSITORY / folder / "pyproject.toml"
        if project.exists():
            known = tomllib.loads(project.read_text())["project"]["optional-dependencies"]
            assert set(extras.split(",")) <= {"", *known}
        else:
            assert f"`{folder}`" in (REPOSITORY / "CHANGELOG.md").read_text(encoding="utf-8")


def run_in_shell(command, given=None):
    ended = subprocess.run(command, shell=True, input=given, text=True, capture_output=True)
    assert ended.returncode == 0, f"{command}: {ended.stderr}"


class Reader:
    """Types a page's examples, one after another."""

    def __init__(self, servers):
        self._servers, self._address = servers, None
        self._names = {"scenecaps": scenecaps}

    def follow(self, language, code):
        if language == "sh":
            for command in commands_in(code):
                self._type(command.replace("~/", "home/"))
        elif language == "python":
            if "from_supervision" in code:
                from supervision import Detections

                self._names["detections"] = Detections(
                    np.array([[0.0, 0, 9, 9]]), data={"class_name": ["cat"]}
                )
            exec(code, self._names)
        elif language == "json":
            scenecaps.SceneGraph.from_record({"objects": []} | json.loads(code))
        elif language == "toml":
            Path("recipe.toml").write_text(code)
            assert recipe_refusal("recipe.toml") is None

    def _type(self, command):
        first, _, piped = command.partition(" | ")
        words = shlex.split(first)
        if words[:2] == ["pip", "install"]:
            assert_installable(first)
        elif "scenecaps" in words:
            arguments = words[words.index("scenecaps") + 1 :]
            if arguments[0] in ("serve", "train", "prepare") or "--ray" in arguments:
                succeed(*arguments, "--help")  # an unknown option is refused before the help is shown
            else:
                for name in set(REUSED_NAMES) & set(re.findall(r"--out (\S+)", first)):
                    Path(name).unlink()
                printed = succeed(*arguments).out
                if piped:
                    run_in_shell(piped, printed)
        elif first.startswith("curl ") and ADDRESS in first:
            # As the page starts it, with no token.
            self._address = self._address or self._servers.enter_context(serving(token=None)).base_url
            command = command.replace(ADDRESS, str(self._address).rstrip("/"))
            run_in_shell(command.replace("curl", "curl --fail --noproxy '*'", 1))
        elif first.startswith("exiftool "):
            run_in_shell(command)


@pytest.fixture
def reader(named_files, tmp_path, monkeypatch, program):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path / "work", symlinks=True))
    # Without Java on the path, `evaluate captions` leaves out the two scores that take long to start.
    (tmp_path / "bin").mkdir()
    for tool in TOOLS:
        (tmp_path / "bin" / tool).symlink_to(program(tool))
    monkeypatch.setenv("PATH", os.fspath(tmp_path / "bin"))
    with ExitStack() as servers:
        yield Reader(servers)


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_run(page, reader):
    for language, code in PAGES[page]:
        reader.follow(language, code)


@pytest.mark.parametrize(
    "text",
    [
        "```sh\ncd . && scenecaps caption gone.jsonl  # a comment\n```",
        "Run this:\n\n    scenecaps serve \\\n      --gone\n",
        '```sh\npip install ".[serve,gone]"\n```',
        "```sh\npip install ./gone\n```",
        "```python\nscenecaps.gone()\n```",
        '```toml\npart = "gone"\n```',
    ],
)
def test_a_broken_example_is_found(reader, text):
    (block,) = blocks_in(text)
    with pytest.raises((AssertionError, AttributeError)):
        reader.follow(*block)

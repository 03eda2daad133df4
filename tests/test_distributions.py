"""scenecaps and scenecaps-slim are one package. `.ci/slim` runs the second where there is no PyTorch."""

import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from scenecaps.core import installed

REPOSITORY = Path(__file__).parents[1]
SLIM = REPOSITORY / "slim"


def built(project, target, out):
    command = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", out]
    ended = subprocess.run(command, cwd=project, text=True, capture_output=True, check=True)
    return Path(ended.stderr.splitlines()[-1])


def package_in(wheel):
    files = zipfile.ZipFile(wheel).infolist()
    return {one.filename: one.CRC for one in files if one.filename.startswith("scenecaps/")}


def test_the_slim_wheel_holds_the_same_files_also_by_way_of_its_source_archive(tmp_path):
    full = built(REPOSITORY, "wheel", tmp_path)
    shutil.unpack_archive(built(SLIM, "sdist", tmp_path), tmp_path / "unpacked")
    slim = built(next((tmp_path / "unpacked").iterdir()), "wheel", tmp_path)
    assert slim.name == full.name.replace("scenecaps", "scenecaps_slim")
    assert package_in(slim) == package_in(full)
    assert {"scenecaps/weights/captions.step.onnx", "scenecaps/web/static/index.html"} < set(package_in(slim))
    assert any(name.endswith("/LICENSE") for name in zipfile.ZipFile(slim).namelist())


def test_the_slim_one_asks_for_all_but_pytorch_and_what_needs_it():
    full, slim = (tomllib.loads((at / "pyproject.toml").read_text())["project"] for at in (REPOSITORY, SLIM))
    heavy = ("timm", "torch", "transformers")
    assert slim["dependencies"] == [one for one in full["dependencies"] if not one.startswith(heavy)]
    assert all(
        full["optional-dependencies"][name] == one for name, one in slim["optional-dependencies"].items()
    )
    assert (slim["scripts"], slim["requires-python"]) == (full["scripts"], full["requires-python"])


@pytest.mark.parametrize(
    ("absent", "command", "advice"),
    [
        ({"fastapi"}, "serve", 'pip install ".[serve]"'),
        ({"fastapi", "torch"}, "serve", 'pip install "./slim[serve]"'),
        ({"onnxscript"}, "train a.toml --data . --out b", 'run pip install ".[train]"'),
        ({"torch"}, "train a.toml --data . --out b", 'scenecaps-slim, and then pip install ".[train]"'),
    ],
)
def test_a_missing_package_gets_the_advice_for_its_distribution(run, monkeypatch, absent, command, advice):
    monkeypatch.setattr(installed, "find_spec", lambda name: name not in absent)
    run(*command.split()).assert_refused(advice)

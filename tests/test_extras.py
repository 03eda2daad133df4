"""A missing package is answered with the extra that brings it. `.ci/plain` runs with none of PyTorch."""

import re
import tomllib
from pathlib import Path

import pytest

from scenecaps.core import installed
from scenecaps.pretrained import devices

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def packages_of(extra):
    for requirement in PROJECT["optional-dependencies"][extra]:
        name, inner = re.match(r"([\w-]+)(?:\[(.*)\])?", requirement).groups()
        if name == "scenecaps":
            for other in inner.split(","):
                yield from packages_of(other)
        else:
            yield name


@pytest.mark.parametrize(
    ("absent", "command", "extra"),
    [
        ("fastapi", "serve", "serve"),
        ("ray", "describe --example --ray", "ray"),
        ("onnxscript", "train a.toml --data . --out b", "train"),
        ("torch", "train a.toml --data . --out b", "train"),
        ("torch", "describe --example --device cuda", "torch"),
        ("timm", "describe --example --device cuda", "torch"),
    ],
)
def test_the_advice_brings_what_is_missing(run, monkeypatch, absent, command, extra):
    monkeypatch.setattr(installed, "find_spec", lambda name: name != absent)
    run(*command.split()).assert_refused(f'pip install ".[{extra}]"')
    assert absent in packages_of(extra)


@pytest.mark.models
def test_with_only_a_part_of_the_torch_extra_the_default_device_is_the_cpu(monkeypatch):
    monkeypatch.setattr(installed, "find_spec", lambda name: name != "timm")
    monkeypatch.setattr(devices, "_may_have_gpu", lambda: True)
    monkeypatch.setattr("torch.accelerator.current_accelerator", lambda check_available: "cuda")
    assert devices.resolve_device("auto") == "cpu"

"""What each platform installs, and what happens where a package is left out."""

import io
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pillow_heif
import pytest
from packaging.requirements import Requirement
from PIL import Image

import scenecaps
from scenecaps.example import EXAMPLE
from scenecaps.photos import decoders, metadata
from scenecaps.photos.pixels import load_photo
from scenecaps.pretrained import text_reader
from scenecaps.pretrained.sessions import open_session

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
DARWIN = "Darwin Kernel Version {}: Mon Jul 29 21:14:30 PDT 2024; root:xnu"


@pytest.mark.parametrize(
    ("system", "machine", "version", "absent"),
    [
        ("linux", "x86_64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.0-1", set()),
        ("linux", "aarch64", "#1 SMP", set()),
        ("win32", "AMD64", "10.0.26100", set()),
        ("win32", "ARM64", "10.0.26100", {"opencv-python-headless", "pyexiv2", "rapidocr"}),
        ("darwin", "x86_64", DARWIN.format("22.6.0"), set()),
        ("darwin", "arm64", DARWIN.format("22.6.0"), {"pyexiv2"}),
        ("darwin", "arm64", DARWIN.format("23.6.0"), set()),
    ],
)
def test_only_what_has_no_wheel_is_left_out(system, machine, version, absent):
    platform = {"sys_platform": system, "platform_machine": machine, "platform_version": version}
    wanted = list(map(Requirement, PROJECT["dependencies"]))
    installed = {one.name for one in wanted if not one.marker or one.marker.evaluate(platform)}
    assert {one.name for one in wanted} - installed == absent


@pytest.mark.models
def test_without_the_text_reader_photos_are_described_with_one_warning(monkeypatch, caplog, describer):
    monkeypatch.setattr(text_reader, "find_spec", lambda name: None)
    graphs = list(scenecaps.load().describe_all([EXAMPLE, EXAMPLE]))
    assert all("cup" in graph.caption.text and graph.model != describer.fingerprint for graph in graphs)
    assert caplog.text.count("text in photos is not read") == 1


@pytest.fixture
def without_exiv2(monkeypatch, tmp_path):
    """Metadata is read in another process, which gets this one's path."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import sys\nsys.modules['pyexiv2'] = None")
    monkeypatch.syspath_prepend(tmp_path / "site")
    metadata._stop()
    yield
    metadata._stop()


@pytest.mark.models
def test_without_exiv2_a_library_is_made_and_no_sidecar_hides_a_photos_tags(run, without_exiv2):
    Path("a.jpg").write_bytes(EXAMPLE.read_bytes())
    result = run("describe", "a.jpg", "--out", "out.jsonl")
    assert result.status == 0 and result.err.count("pyexiv2, which is not installed") == 1
    run("describe", "a.jpg", "--out", "out.jsonl", "--xmp").assert_refused("pyexiv2, which is not installed")
    assert not list(Path().glob("*.xmp")) and "cup" in Path("out.jsonl").read_text()


def test_without_the_gpl_decoders_only_their_formats_are_refused(monkeypatch):
    heic, avif, picture = io.BytesIO(), io.BytesIO(), Image.new("RGB", (64, 48))
    pillow_heif.from_pillow(picture).save(heic)
    picture.save(avif, "AVIF")
    monkeypatch.setattr(decoders, "find_spec", lambda name: None)
    assert load_photo(avif.getvalue()).size == picture.size
    for content, package in ((heic.getvalue(), "pillow-heif"), (b"\xff\x0a", "pillow-jxl-plugin")):
        with pytest.raises(scenecaps.ScenecapsError, match=f"pip install {package}"):
            load_photo(content)


def test_a_runtime_that_takes_no_weights_from_memory_reads_them_from_their_file(monkeypatch, tmp_path):
    """As that of Intel Macs and macOS 13 does."""
    monkeypatch.delattr(
        "onnxruntime.SessionOptions.add_external_initializers_from_files_in_memory", raising=False
    )
    graph = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> sum (float[2] x) => (float[2] y) { y = Add(x, w) }'
    )
    graph.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([1, 2]), "w"))
    onnx.save(graph, file := tmp_path / "a.onnx", save_as_external_data=True, location="w", size_threshold=0)
    session = open_session(file, weights=("w", (tmp_path / "w").read_bytes()))
    assert session({"x": np.float32([10, 20])})[0].tolist() == [11, 22]
    with pytest.raises(scenecaps.ScenecapsError, match="has changed"):
        open_session(file, weights=("w", bytes(8)))

import json
import shutil

import pytest
from torch import nn

import scenecaps
from scenecaps import ScenecapsError, SceneGraph
from scenecaps.models import model_folder
from scenecaps.models.captions.captioner import Captioner


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(model_folder.SHIPPED, tmp_path / "model")


def edit_description(path, change):
    description = json.loads(path.read_text(encoding="utf-8"))
    change(description)
    path.write_text(json.dumps(description))


def flip_last_byte(path):
    data = path.read_bytes()
    path.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("relations.safetensors", lambda path: path.unlink()),
        ("captions.json", lambda path: path.unlink()),
        ("captions.safetensors", lambda path: path.write_bytes(path.read_bytes()[:100_000])),
        ("relations.json", lambda path: path.write_bytes(path.read_bytes()[:100])),
        ("relations.safetensors", flip_last_byte),
        ("captions.safetensors", lambda path: shutil.copy(path.with_stem("relations"), path)),
        (
            "relations.json",
            lambda path: edit_description(path, lambda d: d["settings"]["predicates"].reverse()),
        ),
        (
            "relations.json",
            lambda path: edit_description(path, lambda d: d.update(format="scenecaps-model/9")),
        ),
    ],
)
def test_a_missing_cut_or_mismatched_file_is_named(folder, name, damage):
    damage(folder / name)
    with pytest.raises(ScenecapsError, match=name):
        scenecaps.load(folder)


def test_weights_that_leave_a_layer_untrained_are_refused(folder):
    model_folder.save_part(folder, "captions", Captioner.load(None, "cpu").settings, nn.Linear(1, 1))
    with pytest.raises(ScenecapsError, match="do not fit"):
        scenecaps.load(folder)


def test_a_part_that_the_folder_lacks_comes_from_the_shipped_model(folder, describer):
    for file in folder.glob("captions.*"):
        file.unlink()
    graph = SceneGraph.from_record({"objects": ["dog"]})
    assert scenecaps.load(folder).caption(graph) == describer.caption(graph)


def test_an_empty_folder_is_no_model(tmp_path):
    with pytest.raises(ScenecapsError, match="not a model folder"):
        scenecaps.load(tmp_path)


def test_the_shipped_weights_stay_small():
    assert 1e6 < sum(file.stat().st_size for file in model_folder.SHIPPED.rglob("*")) < 40e6


def test_weights_past_half_precision_are_not_stored(tmp_path):
    network = nn.Linear(1, 1)
    network.weight.data.fill_(1e5)
    with pytest.raises(ScenecapsError, match="too large"):
        model_folder.save_part(tmp_path, "captions", model_folder.Settings(), network)
    assert not any(tmp_path.iterdir())

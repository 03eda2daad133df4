"""ONNX Runtime and PyTorch give the same from the same weights."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import scenecaps
from scenecaps import ScenecapsError, SceneGraph
from scenecaps.core import installed
from scenecaps.core.display import triplet_words
from scenecaps.example import EXAMPLE
from scenecaps.models import model_folder, runtimes
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.captions.network import Sg2Caps
from scenecaps.models.graph_models import GraphModels
from scenecaps.models.parser.parser import Parser
from scenecaps.training import export

TOYS = Path(__file__).parents[1] / "released/c411caa"
LABELS = ("person", "woman", "horse", "cup", "dining table", "harp", "dog")


def graph_of(count, boxes=True):
    rng = random.Random(count)
    corners = ([rng.uniform(0, 300), rng.uniform(0, 200)] for _ in range(count))
    objects = [
        {
            "label": LABELS[place % 7],
            "score": 0.9,
            "box": [x, y, x + rng.uniform(9, 300), y + 190] if boxes else None,
        }
        for place, (x, y) in enumerate(corners)
    ]
    return SceneGraph.from_record({"image": {"width": 600, "height": 400}, "objects": objects})


@pytest.fixture
def compared(monkeypatch):
    """Every call of a graph is made in PyTorch too, and must agree. This lists the graphs."""
    called, modules, call, load = set(), {}, runtimes.InOnnx.__call__, runtimes.InOnnx.__init__

    def loading(self, stored, files):
        load(self, stored, files)
        modules[self] = stored, runtimes.torch_module(stored, "cpu", export.USERS[stored.path.stem].MODULE)

    def calling(self, method, *arrays):
        stored, module = modules[self]
        outputs = call(self, method, *arrays)
        for ours, theirs in zip(outputs, runtimes.InTorch(module)(method, *arrays), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-4, rtol=1e-4, err_msg=method)
        called.add(f"{stored.path.stem}.{method}.onnx")
        return outputs

    monkeypatch.setattr(runtimes.InOnnx, "__init__", loading)
    monkeypatch.setattr(runtimes.InOnnx, "__call__", calling)
    return called


def exercise(folder):
    models, captioner, rng = (
        GraphModels.load(folder, "cpu"),
        Captioner.load(folder, "cpu"),
        np.random.default_rng(0),
    )
    sizes = {
        one.settings.network.visual_encoder: one.settings.visual_size
        for one in (models.relations, models.interactions, models.attributes)
    }

    def grid(name):
        return rng.normal(size=(14, 14, sizes[name])).astype(np.float32)

    graphs = [graph_of(count, boxes) for count in (0, 1, 2, 3, 50) for boxes in (True, False)]
    for batch in (*([graph.model_copy(deep=True)] for graph in graphs), graphs):
        models.add_predictions(batch, [grid if len(graph.objects) % 2 else None for graph in batch])
        assert all(caption.text for caption in captioner.captions(batch))
    for graph in graphs[2::2] * bool(models.relations.settings.classes):
        graph.objects[0].label = None
        models.relations.label_boxes(graph, grid(models.relations.settings.network.visual_encoder))


def exercise_parser(folder):
    stored = model_folder.read_part(folder, "parser", Parser.SETTINGS)
    parser = Parser(runtimes.load_network(stored, "cpu", ["tag"], Parser.MODULE))
    texts = ["Dogs", "A man riding a horse.", "a red cup on a table and " * 8 + "a spoon"]
    for batch in (*([text] for text in texts), texts):
        assert all(graph.objects for graph in parser.parse_all(batch))


def graphs_in(folder):
    return {file.name for file in folder.glob("*.onnx")}


def test_the_shipped_graphs_on_empty_small_and_large_scenes(compared):
    exercise(None)
    exercise_parser(model_folder.SHIPPED)
    assert compared == graphs_in(model_folder.SHIPPED)
    assert {name.split(".")[0] for name in compared} == set(export.USERS)


def test_every_part_is_exported_afresh_to_graphs_that_agree(tmp_path, export_part, compared):
    for part in export.USERS:
        for suffix in ("json", "safetensors"):
            shutil.copy(model_folder.SHIPPED / f"{part}.{suffix}", tmp_path)
        export_part(tmp_path, part)
    assert graphs_in(tmp_path) == graphs_in(model_folder.SHIPPED)
    exercise(tmp_path)
    exercise_parser(tmp_path)
    assert compared == graphs_in(tmp_path)


def test_training_exports_a_graph_that_agrees(run, export_part, compared, monkeypatch):
    monkeypatch.setattr(export, "export_part", export_part)
    result = run("train", TOYS / "recipes/tiny/relations.toml", "--data", TOYS / "data", "--out", "model")
    assert (result.status, "warning" in result.err) == (0, False)
    exercise(Path("model"))
    assert "relations.score.onnx" in compared and Path("model/relations.score.onnx").stat().st_size < 200_000


def test_the_papers_captioner_exports_graphs_that_agree(tmp_path, export_part, compared):
    settings = model_folder.read_part(TOYS / "model", "captions", Captioner.SETTINGS).settings
    settings = settings.model_copy(update={"visual_size": 5})
    model_folder.save_part(tmp_path, "captions", settings, Sg2Caps(settings))
    export_part(tmp_path, "captions")
    captioner, pair = Captioner.load(tmp_path, "cpu"), {"objects": ["gizmo", "widget"]}
    edge = {"subject": 0, "predicate": settings.predicates[0], "object": 1}
    graphs = [SceneGraph.from_record(one) for one in (pair, pair | {"relations": [edge]})]
    captioner.captions(graphs[:1])
    captioner.captions(graphs, [None, np.ones((2, 2, 5), np.float32)])
    assert compared == {"captions.encode.onnx", "captions.step.onnx"}


def test_a_graph_of_other_weights_is_not_used(tmp_path):
    folder = shutil.copytree(TOYS / "model", tmp_path / "model")
    for file in model_folder.SHIPPED.glob("*.onnx"):
        shutil.copy(file, folder)
    assert isinstance(GraphModels.load(folder, "cpu").relations.network, runtimes.InTorch)


def scored_parts(graph):
    tags = [tag for item in graph.objects for tag in item.attributes]
    named = [(part.label, part.score) for part in (*graph.objects, *tags, *graph.setting)]
    return named + [(edge.predicate, edge.score) for edge in graph.relations]


def test_the_whole_pipeline_in_pytorch_gives_the_same_record():
    ours, theirs = (
        scenecaps.load(device=device, quality="precise").describe(EXAMPLE) for device in ("cpu", "cpu:0")
    )
    assert (ours.caption.text, triplet_words(ours)) == (theirs.caption.text, triplet_words(theirs))
    # Records round a corner to 0.1 pixels and a score to 0.001, so the two may differ by one such step.
    for one, other in zip(ours.objects, theirs.objects, strict=True):
        assert one.box == pytest.approx(other.box, abs=0.1001)
    for one, other in zip(scored_parts(ours), scored_parts(theirs), strict=True):
        assert one == pytest.approx(other, abs=0.001001)


def test_no_command_imports_pytorch_on_a_cpu(tmp_path):
    commands = [
        ["describe", str(EXAMPLE), "--out", "a.jsonl", "--words", "words.txt", "--draw", "."],
        ["relate", "a.jsonl"],
        ["caption", "new.json"],
        ["search", "a.jsonl", "a hot drink"],
    ]
    program = f"""
import sys, scenecaps.web.api, scenecaps.web.library_routes, scenecaps.web.server
from scenecaps.cli.app import app
for command in {json.dumps(commands)}:
    app([*command, *["--device", "cpu"] * (command[0] != "search")], standalone_mode=False)
print({{"torch", "transformers"}} & sys.modules.keys())
"""
    (tmp_path / "words.txt").write_text("latte art")
    (tmp_path / "new.json").write_text('{"objects": ["zorble"]}')
    lines = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).splitlines()
    assert "A zorble." in lines and lines[-1] == "set()"


@pytest.mark.parametrize("options", [{"device": "cuda"}, {"model": TOYS / "model"}, {"detector": TOYS}])
def test_without_pytorch_a_feature_that_needs_it_names_what_to_install(monkeypatch, options):
    monkeypatch.setattr(installed, "find_spec", lambda name: None)
    with pytest.raises(ScenecapsError, match='needs the "torch" extra'):
        scenecaps.load(**options).warm_up()

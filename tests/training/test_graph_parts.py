"""The interaction model, the attribute classifier and the captioner's variants, on toy worlds."""

import json
import random
from pathlib import Path

import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from toy_world import CAPTIONS, COMMON, record

import scenecaps
from scenecaps import SceneGraph
from scenecaps.models.graph_models import GraphModels
from scenecaps.training.cache import with_predictions
from scenecaps.training.captions.self_critical import advantages

INTERACTIONS = f"""{COMMON}
part = "interactions"
network = {{entity_width = 16, head_width = 32}}
sampling = {{drop_boxes = 0}}
"""
WITH_PHOTOS = '{path = "graphs.jsonl", photos = "."}'
COLOURS = ("red", "blue")


def write(records):
    Path("graphs.jsonl").write_text("\n".join(map(json.dumps, records)))


def rider(rng, mounted, **fields):
    x, y = rng.uniform(0, 40), 10 if mounted else 60
    objects = [
        {"label": "person", "box": [x, y, x + 20, y + 35], **fields},
        {"label": "gizmo", "box": [x, 40, x + 40, 60]},
    ]
    return {"image": {"width": 100, "height": 100}, "objects": objects}


def test_interactions_learn_several_verbs_a_pair_and_nothing_from_unlabelled_people(train):
    """Most mounted people are unlabelled; as negatives they would keep every score under a half."""
    rng = random.Random(0)
    edges = [{"subject": 0, "predicate": verb, "object": 1} for verb in ("riding", "steering")]
    write(
        [rider(rng, True) | {"relations": edges} for _ in range(30)]
        + [rider(rng, True, unlabelled=["interactions"]) for _ in range(90)]
        + [rider(rng, False, attributes=[{"label": "kneeling", "role": "agent"}]) for _ in range(30)]
    )
    assert train(INTERACTIONS).status == 0
    describer = scenecaps.load("model")

    def actions(record):
        graph = describer.relate(SceneGraph.from_record(record))
        verbs = {edge.predicate for edge in graph.relations if edge.source == "interaction"}
        return verbs, [tag.label for tag in graph.objects[0].attributes]

    assert actions(rider(rng, True, label="child")) == ({"riding", "steering"}, [])
    assert actions(rider(rng, False)) == (set(), ["kneeling"])
    assert actions(rider(rng, True, score=0.49)) == (set(), [])
    unthresholded = describer.relate(SceneGraph.from_record(rider(rng, False)), all_interactions=True)
    assert sorted(edge.predicate for edge in unthresholded.relations) == ["riding", "steering"]


def pictured(colour, **fields):
    return {"image": f"{colour}.png", "objects": [{"label": "gizmo", "box": [8, 8, 56, 56], **fields}]}


@pytest.fixture
def coloured(train):
    """Two equal graphs, whose photos differ in colour."""
    for colour in COLOURS:
        Image.new("RGB", (64, 64), colour).save(f"{colour}.png")
    return [SceneGraph.from_record(pictured(colour)) for colour in COLOURS]


def test_attributes_are_learned_from_the_photo(train, coloured):
    write(pictured(colour, attributes=[colour]) for colour in COLOURS * 20)
    assert train(f'{COMMON}\npart = "attributes"'.replace('{path = "graphs.jsonl"}', WITH_PHOTOS)).status == 0
    describer = scenecaps.load("model")
    assert [describer.relate(graph).objects[0].attributes[0].label for graph in coloured] == list(COLOURS)
    coloured[0].objects[0].attributes = ["green"]
    assert [tag.label for tag in describer.relate(coloured[0]).objects[0].attributes] == ["green"]


def test_the_global_feature_tells_two_equal_graphs_apart(train, coloured):
    write(pictured(colour) | {"references": [f"A {colour} gizmo."]} for colour in COLOURS * 20)
    recipe = CAPTIONS.replace('{path = "graphs.jsonl"}', WITH_PHOTOS).replace(
        "dropout", "global_feature = true, dropout"
    )
    assert train(recipe).status == 0
    without_photo = SceneGraph.from_record({"objects": ["gizmo"]})
    red, blue, unknown = scenecaps.load("model").caption_all([*coloured, without_photo])
    assert (red.caption.text, blue.caption.text) == ("A red gizmo.", "A blue gizmo.")
    assert unknown.caption.text.endswith("gizmo.")


def test_advantages():
    rewards = torch.tensor([[1.0, 2, 6]])
    assert advantages(rewards, torch.tensor([2.0])).tolist() == [[-1, 0, 4]]
    assert advantages(rewards, None).tolist() == [[-3, -1.5, 4.5]]


@pytest.mark.parametrize("keys", ['baseline = "greedy"', 'baseline = "mean", temperature = 0.7'])
def test_cider_training_trades_the_likeliest_caption_for_the_best_scoring_one(train, keys):
    """Every image has "a plain thing", so it is the likeliest caption and is worth no CIDEr."""
    write(
        {"objects": [name], "references": ["A plain thing.", "A plain thing.", f"One shiny {name}."]}
        for name in ("gizmo", "widget") * 8
    )
    graph = SceneGraph.from_record({"objects": ["widget"]})
    assert train(CAPTIONS).status == 0
    assert scenecaps.load("model").caption(graph).caption.text == "A plain thing."
    before = load_file("model/checkpoints/captions.safetensors")
    cider = f"cider = {{epochs = 15, batch_size = 8, learning_rate = 0.003, {keys}}}"
    assert train(f"{CAPTIONS}\n{cider}").status == 0
    assert scenecaps.load("model").caption(graph).caption.text == "One shiny widget."
    after = load_file("model/checkpoints/captions.safetensors")
    assert all(after[name].equal(tensor) for name, tensor in before.items())

    assert train(f"{CAPTIONS}\n{cider[:-1]}, blend = 0.25}}").status == 0
    name, rewarded = "decoder.key.weight", load_file("model/checkpoints/captions-cider.safetensors")
    expected = 0.75 * before[f"network/{name}"] + 0.25 * rewarded[f"network/{name}"]
    assert load_file("model/captions.safetensors")[name].float().allclose(expected, atol=1e-3)


def test_a_captioner_is_fine_tuned_to_a_new_label_and_keeps_what_it_knew(train):
    assert train(CAPTIONS).status == 0
    write([{"objects": ["aardvark"], "references": ["An aardvark."]}] * 40)
    recipe = f'{COMMON}\npart = "captions"\nstart_from = "model"'
    assert train(recipe.replace("0.01", "1e-9"), out="same").status == 0
    assert train(recipe, out="tuned").status == 0
    rng = random.Random(1)
    graphs = [SceneGraph.from_record(record(rng)) for _ in range(6)]
    assert [graph.caption.text for graph in scenecaps.load("same").caption_all(graphs)] == [
        graph.references[0] for graph in graphs
    ]
    new = SceneGraph.from_record({"objects": ["aardvark"]})
    assert scenecaps.load("tuned").caption(new).caption.text == "An aardvark."


def test_names_and_the_setting_are_learned_from_the_photo_with_a_model_for_each_fold(train, coloured):
    names, places = {"red": "ruby", "blue": "sapphire"}, {"red": "sunset", "blue": "ocean"}
    write(
        pictured(colour, attributes=[colour], category="gizmo", label=names[colour])
        | {"image": {"id": number, "path": f"{colour}.png"}, "setting": [places[colour]]}
        for number, colour in enumerate(COLOURS * 20)
    )
    recipe = f'{COMMON}\npart = "attributes"\ndata.folds = true'
    assert train(recipe.replace('{path = "graphs.jsonl"}', WITH_PHOTOS)).status == 0
    for folder in ("model", "model/folds/0", "model/folds/1"):
        related = list(map(scenecaps.load(folder).relate, coloured))
        assert [[tag.label for tag in graph.setting] for graph in related] == [["sunset"], ["ocean"]]
        assert [graph.objects[0].label for graph in related] == ["gizmo", "gizmo"]  # `relate` keeps labels
    models = GraphModels.load(Path("model"), torch.device("cpu"), ["attributes"])
    photos, graphs = [Path(f"{colour}.png") for colour in COLOURS], [one.model_copy() for one in related]
    renamed = with_predictions(graphs, photos, models, torch.device("cpu"))
    assert [graph.objects[0].label for graph in renamed] == ["ruby", "sapphire"]

from pathlib import Path

import torch
from toy_world import COLOURS, COMMON, WITH_PHOTOS, pictured, write

import scenecaps
from scenecaps.models.graph_models import GraphModels
from scenecaps.training.cache import with_predictions


def test_attributes_are_learned_from_the_photo(train, coloured):
    write(pictured(colour, attributes=[colour]) for colour in COLOURS * 20)
    assert train(f'{COMMON}\npart = "attributes"'.replace('{path = "graphs.jsonl"}', WITH_PHOTOS)).status == 0
    describer = scenecaps.load("model")
    assert [describer.relate(graph).objects[0].attributes[0].label for graph in coloured] == list(COLOURS)
    coloured[0].objects[0].attributes = ["green"]
    assert [tag.label for tag in describer.relate(coloured[0]).objects[0].attributes] == ["green"]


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

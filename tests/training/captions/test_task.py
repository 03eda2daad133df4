import random

import pytest
import torch
from safetensors.torch import load_file
from toy_world import CAPTIONS, COLOURS, COMMON, WITH_PHOTOS, pictured, record, write

import scenecaps
from scenecaps import SceneGraph
from scenecaps.training.captions.self_critical import advantages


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

"""The three tasks, from training through `relate` to `evaluate`."""

import json
import random
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from safetensors.numpy import save_file
from toy_world import BRIEF, RELATIONS, record

from scenecaps import SceneGraph, SceneObject, read_records
from scenecaps.evaluation.metrics.triplets import triplet_types
from scenecaps.models.relations.predictor import RelationPredictor
from scenecaps.pretrained import hub
from scenecaps.pretrained.labels import LabelVectors
from scenecaps.training.checkpoints import with_stored_encoder
from scenecaps.training.data import Sample, read_data
from scenecaps.training.recipe import Data, RelationRecipe, Source
from scenecaps.training.relations.examples import make_example


def write(name, records):
    Path(name).write_text("\n".join(map(json.dumps, records)))


def named(count, seed):
    rng = random.Random(seed)
    records = [record(rng) for _ in range(count)]
    for number, one in enumerate(records):
        one["image"] |= {"id": f"{seed}-{number}", "path": f"{seed}-{number}.png"}
    return records


def paint(one):
    """A gizmo is red and a widget blue. The photo is twice the record's size."""
    photo = Image.new("RGB", (200, 200), "white")
    for item, colour in zip(one["objects"], ("red", "blue"), strict=True):
        ImageDraw.Draw(photo).rectangle([2 * value for value in item["box"]], colour)
    photo.save(one["image"]["path"])


def recall(run, *options):
    result = run("relate", "test.jsonl", "--model", "model", "--top", "50", "--out", "found.jsonl", *options)
    assert result.status == 0, result.err
    return json.loads(
        run("evaluate", "relations", "--truth", "test.jsonl", "--predicted", "found.jsonl", "--json").out
    )


def test_sgcls_learns_labels_from_the_photo(train, run):
    examples, unseen = named(16, 0), named(4, 1)
    for one in examples + unseen:
        paint(one)
    write("graphs.jsonl", examples)
    recipe = RELATIONS.replace('path = "', 'photos = ".", path = "').replace("epochs = 12", "epochs = 30")
    # At this learning rate, four narrow layers can collapse to one output.
    recipe = recipe.replace("entity_width = 16", "entity_width = 32, entity_layers = 1")
    assert train(f'task = "sgcls"\n{recipe}').status == 0
    write("test.jsonl", unseen)
    report = recall(run, "--task", "sgcls")
    assert (report["R@20"], report["protocol"]["task"]) == (100, "sgcls")

    # Wrong labels in the input change nothing, since SGCls does not read them.
    first = [graph.objects for graph in read_records("found.jsonl")]
    write(
        "test.jsonl",
        [one | {"objects": [item | {"label": "x"} for item in one["objects"]]} for one in unseen],
    )
    Path("found.jsonl").unlink()
    recall(run, "--task", "sgcls")
    assert [graph.objects for graph in read_records("found.jsonl")] == first


def detected(one):
    """Both objects, on a photo of half the size, after a false one."""
    objects = [item | {"box": [value / 2 for value in item["box"]], "score": 0.9} for item in one["objects"]]
    false = {"label": "doohickey", "box": [0, 0, 5, 5], "score": 0.4}
    return {"image": {"id": one["image"]["id"], "width": 50, "height": 50}, "objects": [false, *objects]}


def test_an_open_head_scores_a_phrase_that_it_never_saw(train, export_part):
    examples = named(40, 0)
    for number, one in enumerate(examples):
        edge = one["relations"][0]
        edge["predicate"] = {"tops": ("above", "on top of"), "props": ("below", "under")}[edge["predicate"]][
            number % 2
        ]
    write("graphs.jsonl", examples)
    recipe = RELATIONS.replace("network = {", 'network = {head = "open", entity_layers = 1, ')
    recipe += "data.predicates = {above = [], below = []}\ndata.other_predicates = 2\n"
    assert train(f"{recipe}sampling.drop_boxes = 0").status == 0
    in_torch = RelationPredictor.load(Path("model"), "cpu")
    export_part(Path("model"), "relations")
    model = RelationPredictor.load(Path("model"), "cpu")
    assert (model.settings.predicates, type(model.network).__name__) == (["above", "below"], "InOnnx")
    for one in named(6, 1):
        graph, asked = SceneGraph.from_record(one), ["resting on top of", "underneath"]
        pairs, scores = model.score(graph, None, asked)
        assert (scores[0, 2] > scores[0, 3]) == (graph.relations[0].predicate == "tops") and pairs[0, 0] == 0
        np.testing.assert_allclose(scores[:, :2], model.score(graph, None)[1], atol=1e-6)
        np.testing.assert_allclose(scores, in_torch.score(graph, None, asked)[1], atol=1e-4)


def test_a_blind_share_blends_in_the_scores_without_labels():
    model, graph = RelationPredictor.load(None, "cpu"), SceneGraph.from_record(named(1, 0)[0])

    def scores(share, graph):
        output = model.settings.output.model_copy(update={"blind_share": share, "scoring": "length"})
        return RelationPredictor(model.settings.model_copy(update={"output": output}), model.network).score(
            graph, None
        )[1]

    bare = graph.model_copy(
        update={"objects": [one.model_copy(update={"label": None}) for one in graph.objects]}
    )
    np.testing.assert_allclose(
        scores(0.25, graph), 0.75 * scores(0, graph) + 0.25 * scores(0, bare), atol=1e-6
    )


def test_a_new_run_takes_siglip_and_a_stored_one_keeps_its_encoder(tmp_path):
    recipe, file = RelationRecipe.model_validate(tomllib.loads(RELATIONS)), tmp_path / "checkpoint"
    assert with_stored_encoder(recipe, file).network.visual_encoder == hub.IMAGE_ENCODER
    for metadata, encoder in (({}, "facebook/dinov2-small"), ({"visual_encoder": "a/b"}, "a/b")):
        save_file({}, file, {"step": "1"} | metadata)
        resumed = with_stored_encoder(recipe, file)
        assert resumed.network.visual_encoder == encoder
        assert resumed.model_dump(exclude_unset=True) == recipe.model_dump(exclude_unset=True)


def test_missing_photos_give_one_warning(run):
    write("test.jsonl", named(5, 0))
    (warning,) = run("relate", "test.jsonl", "--top", "5", "--json").err.splitlines()
    assert "0-0.png" in warning and "4 more" in warning


def test_sgdet_trains_and_runs_on_a_file_of_detections(train, run):
    examples, unseen = named(40, 0), named(4, 1)
    write("graphs.jsonl", examples)
    write("test.jsonl", unseen)
    write("boxes.jsonl", map(detected, examples + unseen[:3]))
    recipe = RELATIONS.replace('path = "', 'detections = "boxes.jsonl", path = "')
    assert train(f'task = "sgdet"\n{recipe}').status == 0
    report = recall(run, "--task", "sgdet", "--detections", "boxes.jsonl")
    assert (report["R@20"], report["protocol"]["task"]) == (75, "sgdet")


def test_a_detection_stands_for_a_true_object_of_its_label_and_place():
    truth = SceneGraph.from_record(
        {
            "image": {"width": 100, "height": 100},
            "objects": [{"label": "cat", "box": [0, 0, 10, 10]}, {"label": "mat", "box": [0, 10, 40, 20]}],
            "relations": [{"subject": 0, "predicate": "on", "object": 1}],
        }
    )
    found = [("cat", (0, 0, 10, 6)), ("cat", (0, 0, 10, 4)), ("mat", (0, 0, 10, 10)), ("Cat", (1, 0, 10, 10))]
    detections = [SceneObject(id=n, label=label, box=box) for n, (label, box) in enumerate(found)]
    vectors = LabelVectors(None, ["cat", "mat"], np.eye(2, dtype=np.float32))
    example = make_example(Sample(truth, None, detections), vectors, {"on": 1}, {})
    assert example.related == {(0, 4): [1], (3, 4): [1]}  # the mat, which was missed, comes last


@pytest.mark.parametrize("head", ["softmax", "frequency"])
def test_the_baselines_train(train, run, head):
    assert train(RELATIONS.replace("entity_width", f'head = "{head}", entity_width')).status == 0
    records = [one | {"image": one["image"] | {"path": None}} for one in named(20, 1)]
    write("test.jsonl", records)
    tops = 5 * sum(one["relations"][0]["predicate"] == "tops" for one in records)
    # Without the boxes, the frequency baseline always gives the same predicate.
    assert recall(run)["R@20"] in ({100} if head == "softmax" else {tops, 100 - tops} - {100})


def test_the_protocol_goes_from_the_recipe_to_the_report(train, run):
    switches = "protocol = {overlap = true, frequency_bias = true, validation_set = false}"
    result = train(f"{switches}\ndata.validation_share = 0.5\n{BRIEF}")
    assert (result.status, "Validation" in result.err) == (0, False)
    touching, apart = named(2, 1)
    apart["objects"][0]["box"] = [0, 0, 5, 5]
    write("test.jsonl", [touching, apart])
    protocol = recall(run)["protocol"]
    assert [protocol[key] for key in ("overlap", "frequency_bias", "validation_set")] == [True, True, False]
    assert [len(graph.relations) for graph in read_records("found.jsonl")] == [2, 0]


def test_a_model_without_a_classifier_says_so(train, run):
    train(BRIEF)
    write("test.jsonl", [{"objects": [{"box": [0, 0, 5, 5]}]}])
    run("relate", "test.jsonl", "--model", "model").assert_refused("test.jsonl", "sgcls")


def test_held_out_triplet_types_leave_the_training_images_whole(data_folder):
    source = Source(format="vrd", path="vrd/annotations_train.json.gz")
    train, validation = read_data(Data(train=[source], held_out_triplets=0.02), data_folder)
    seen = {triplet for sample in train for triplet in triplet_types(sample.graph)}
    assert len(train) + len(validation) == 4000
    assert len(validation) > 100
    assert all(set(triplet_types(sample.graph)) - seen for sample in validation)

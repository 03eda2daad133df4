"""Floors under the shipped weights' accuracy on validation data. `pytest -rP` shows the figures."""

import json
import re
from pathlib import Path

import pytest
from validation_data import copy_coco, listed_ids, photo_of

from scenecaps import SceneGraph
from scenecaps.core.boxes import iou

PHOTOS, GRAPHS = 30, 200

# In percent, or times 100. The margins allow for retraining, and for other CPUs' 8-bit arithmetic.
MIN_DETECTION_PRECISION = 54
MIN_DETECTION_RECALL = 40
MIN_PHOTO_CIDER = 80
MIN_GRAPH_CIDER = 56  # low, since every object without a score must be named
MAX_GRAPH_CHAIR = 2
MIN_RELATED_GRAPHS = 48  # of those with several objects
# The references state few of the true relations, so these two are low for any model.
MIN_CONFIRMED_RELATIONS = 15
MIN_CONFIRMED_INTERACTIONS = 16


@pytest.fixture
def caption_scores(run):
    def score(truth, graphs):
        Path("truth.jsonl").write_text("\n".join(map(SceneGraph.to_json, truth)), encoding="utf-8")
        results = [
            {"image_id": true.image.id, "caption": graph.caption.text}
            for true, graph in zip(truth, graphs, strict=True)
        ]
        Path("results.json").write_text(json.dumps(results))
        files = ["--truth", "truth.jsonl", "--predicted", "results.json"]
        return json.loads(run("evaluate", "captions", *files, "--no-meteor", "--no-spice", "--json").out)

    return score


def found_objects(truth, graph):
    """How many true objects have a box of their own, of their class and with half their union."""
    missed = list(truth.objects)
    for item in graph.objects:
        rivals = [true for true in missed if true.label == item.category and iou(true.box, item.box) >= 0.5]
        if rivals:
            missed.remove(max(rivals, key=lambda true: iou(true.box, item.box)))
    return len(truth.objects) - len(missed)


def confirmed_share(truth, graphs, source):
    """Of the distinct triplets, those whose predicate a reference has shortly before their object."""
    outcomes = []
    for true, graph in zip(truth, graphs, strict=True):
        nouns = {item.id: item.label.split()[-1] for item in graph.objects}
        said = {(edge.predicate, nouns[edge.object]) for edge in graph.relations if edge.source == source}
        text = "\n".join(true.references).lower()
        outcomes += [bool(re.search(rf"\b{words} (\w+ ){{0,4}}{noun}", text)) for words, noun in said]
    return 100 * sum(outcomes) / max(len(outcomes), 1)


def test_from_photos(describer, data_folder, tmp_path, caption_scores):
    ids = listed_ids(data_folder, "photos/val.txt")[:PHOTOS]
    truth = copy_coco(data_folder, ids, tmp_path)
    graphs = list(describer.describe_all(photo_of(data_folder, image_id) for image_id in ids))
    found = sum(map(found_objects, truth, graphs))
    precision, recall = (100 * found / sum(len(one.objects) for one in part) for part in (graphs, truth))
    cider = caption_scores(truth, graphs)["CIDEr"]
    print(f"detection: precision {precision:.1f}, recall {recall:.1f}; CIDEr {cider:.1f}")
    assert precision >= MIN_DETECTION_PRECISION
    assert recall >= MIN_DETECTION_RECALL
    assert cider >= MIN_PHOTO_CIDER


def test_from_true_objects(describer, data_folder, tmp_path, caption_scores):
    truth = copy_coco(data_folder, listed_ids(data_folder, "coco/karpathy/val.txt")[:GRAPHS], tmp_path)
    graphs = [describer.relate(SceneGraph(image=true.image, objects=true.objects)) for true in truth]
    several = [graph for graph in graphs if len(graph.objects) > 1]
    related = 100 * sum(bool(graph.relations) for graph in several) / len(several)
    relations, interactions = (confirmed_share(truth, graphs, kind) for kind in ("relation", "interaction"))
    scores = caption_scores(truth, describer.caption_all(graphs))
    print(
        f"related graphs {related:.1f}; confirmed: relations {relations:.1f}, interactions {interactions:.1f}"
    )
    print(f"CIDEr {scores['CIDEr']:.1f}, CHAIRs {scores['CHAIRs']:.1f}")
    assert related >= MIN_RELATED_GRAPHS
    assert relations >= MIN_CONFIRMED_RELATIONS
    assert interactions >= MIN_CONFIRMED_INTERACTIONS
    assert scores["CIDEr"] >= MIN_GRAPH_CIDER
    assert scores["CHAIRs"] <= MAX_GRAPH_CHAIR

import json
from pathlib import Path

import pytest

from scenecaps import ScenecapsError, read_records
from scenecaps.formats import registry

INSTANCES = {
    "images": [{"id": 7, "file_name": "a.jpg", "width": 100, "height": 80}],
    "categories": [{"id": 1, "name": "person"}, {"id": 37, "name": "sports ball"}, {"id": 39, "name": "bat"}],
    "annotations": [
        {"id": 10 + number, "image_id": 7, "category_id": category, "bbox": [10 * number, 0, 8, 8]}
        for number, category in enumerate([1, 1, 1, 37, 39])
    ],
}


@pytest.fixture
def read(tmp_path):
    def read_content(content, name, **options):
        (tmp_path / "file.json").write_text(json.dumps(content))
        (tmp_path / "instances.json").write_text(json.dumps(INSTANCES))
        if options.get("instances"):
            options["instances"] = tmp_path / "instances.json"
        return list(registry.read(tmp_path / "file.json", name, **options))

    return read_content


def actions(graph):
    labels = {item.id: item.label for item in graph.objects}
    return {
        *((edge.subject, edge.predicate, edge.role, labels[edge.object]) for edge in graph.relations),
        *((item.id, tag.label, tag.role, None) for item in graph.objects for tag in item.attributes),
    }


def test_vcoco_as_published_is_role_major(read):
    people = {"image_id": [7, 7], "ann_id": [10, 11]}
    content = [
        people
        | {"action_name": "hit", "role_name": ["agent", "instr", "obj"], "label": [1, 0]}
        | {"role_object_id": [10, 11, 14, 0, 13, 0]},
        people
        | {
            "action_name": "sit",
            "role_name": ["agent", "instr"],
            "label": [0, 1],
            "role_object_id": [10, 11, 0, 0],
        },
        people
        | {"action_name": "stand", "role_name": ["agent"], "label": [1, 0], "role_object_id": [10, 11]},
    ]
    (graph,) = read(content, "v-coco", instances=True)
    assert actions(graph) == {
        (10, "hitting with", "instr", "bat"),
        (10, "hitting", "obj", "sports ball"),
        (10, "standing", "agent", None),
        (11, "sitting", "instr", None),
    }
    assert [item.id for item in graph.objects if item.unlabelled] == [12]
    with pytest.raises(ScenecapsError, match="--instances"):
        read(content, "vcoco")


def test_two_conversions_of_vcoco_give_the_same_edges(data_folder):
    vsgnet, zhang = (
        {
            (graph.image.id, edge.subject, edge.predicate, edge.object)
            for graph in registry.read(
                data_folder / name, "vcoco", instances=data_folder / "coco/boxes.jsonl.gz"
            )
            for edge in graph.relations
        }
        for name in ("vcoco/train_annotations.json.gz", "vcoco/instances_vcoco_train.json.gz")
    )
    assert len(zhang) == 6400
    assert len(zhang ^ vsgnet) <= 8  # Zhang's file has no "point"


def test_qpic_reads_minus_1_as_no_object(read, tmp_path):
    entry = {
        "file_name": "COCO_val2014_000000000007.jpg",
        "annotations": [{"bbox": [0, 0, 5, 5], "category_id": category} for category in (1, 1, 19)],
        "hoi_annotation": [
            {"subject_id": 0, "object_id": 2, "category_id": 3},
            {"subject_id": 0, "object_id": -1, "category_id": 23},
        ],
    }
    (graph,) = read([entry], "qpic")
    assert actions(graph) == {(0, "riding", "instr", "horse"), (0, "smiling", "agent", None)}
    assert (graph.image.id, graph.objects[1].unlabelled) == ("7", ["interactions"])
    entry["file_name"] = "HICO_train2015_00000001.jpg"
    with pytest.raises(ScenecapsError, match="--verbs"):
        read([entry], "qpic")
    (tmp_path / "verbs.txt").write_text("id verb\n-------\n003 sit_on\n023 no_interaction\n")
    assert actions(*read([entry], "qpic", verbs=tmp_path / "verbs.txt")) == {(0, "sit on", None, "horse")}


def test_karpathy_trains_on_restval_and_joins_on_the_coco_id(read):
    images = [
        {"filepath": "val2014", "filename": "a.jpg", "cocoid": 7, "imgid": 0, "split": "restval"}
        | {"sentences": [{"tokens": ["a", "dog"], "raw": "A dog. "}, {"tokens": ["a", "pup"]}]},
        {
            "filepath": "val2014",
            "filename": "b.jpg",
            "cocoid": 8,
            "imgid": 7,
            "split": "test",
            "sentences": [],
        },
    ]
    (graph,) = read({"images": images}, "karpathy", split="train", instances=True)
    assert (graph.image.path, graph.size, len(graph.objects)) == ("val2014/a.jpg", (100, 80), 5)
    assert graph.references == ["A dog.", "a pup"]


def test_caption_results_have_integer_ids_and_come_back(run):
    records = [
        {"image": {"id": "042"}, "objects": [], "caption": "Un café."},
        {"image": "val2017/000000000139.jpg", "objects": [], "caption": "A room."},
    ]
    Path("in.json").write_text(json.dumps(records))
    assert run("convert", "in.json", "--to", "caption-results", "--out", "results.json").status == 0
    assert json.loads(Path("results.json").read_text()) == [
        {"image_id": 42, "caption": "Un café."},
        {"image_id": 139, "caption": "A room."},
    ]
    run("convert", "results.json", "--from", "caption-results", "--out", "back.jsonl")
    assert [graph.caption.text for graph in read_records("back.jsonl")] == ["Un café.", "A room."]
    Path("in.json").write_text(json.dumps(records[0] | {"image": "holiday.jpg"}))
    run("convert", "in.json", "--to", "caption-results", "--out", "other.json").assert_refused("image.id")


def test_factual(data_folder):
    graphs = list(registry.read(data_folder / "factual/dev.csv.gz", "factual"))
    cat = next(graph for graph in graphs if graph.references == ["cat lying on a blue blanket"])
    assert len(graphs) == 1000
    assert {row[1:] for row in actions(cat)} == {("blue", None, None), ("lay on", None, "blanket")}


def test_factual_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "a.csv").write_text(
        'Region_ID, Caption, Scene_Graph\n7, red cat, "( cat , is , red )"\n,,\n \n'
    )
    (graph,) = registry.read(tmp_path / "a.csv", "factual")
    assert (graph.image.id, graph.references, actions(graph)) == ("7", ["red cat"], {(0, "red", None, None)})


def test_hico_det_joins_the_boxes_of_one_thing(tmp_path):
    (tmp_path / "hico_hoi_list.txt").write_text(
        "id object verb\n001 bed lie_on\n002 bed sit_on\n003 tv no_interaction"
    )
    pair = {"human_bbox": [1, 1, 50, 50], "object_bbox": [1, 40, 90, 70], "width": 99, "height": 80}
    pairs = [pair | {"hoi_id": 1}, pair | {"hoi_id": 2, "human_bbox": [2, 1, 52, 49]}, pair | {"hoi_id": 3}]
    (tmp_path / "a.json").write_text(json.dumps({"a.jpg": {"labels": pairs}}))
    (graph,) = registry.read(tmp_path / "a.json", "hico-det")
    assert ([item.label for item in graph.objects], graph.size) == (["person", "bed", "tv"], (99, 80))
    assert actions(graph) == {(0, "lying on", None, "bed"), (0, "sitting on", None, "bed")}

"""Files built to each layout, with values worked out on paper."""

import pytest
from format_samples import save, triplets
from PIL import ExifTags, Image, ImageOps

from scenecaps import ScenecapsError
from scenecaps.formats.common.photo_frames import read_frame
from scenecaps.formats.registry import read

BOX = {"x": 1, "y": 2, "w": 3, "h": 4}


def coco(**more):
    return {
        "images": [{"id": 5, "file_name": "a.jpg", "width": 64, "height": 48}, {"id": 6}],
        "categories": [{"id": 1, "name": "person"}, {"id": 19, "name": "horse"}],
        "annotations": [
            {"id": 70, "image_id": 5, "category_id": 1, "bbox": [0.1, 2, 0.2, 4], "segmentation": [[1]]},
            {"id": 71, "image_id": 5, "category_id": 19, "bbox": [5, 6, 7, 8], "iscrowd": 1},
        ],
    } | more


def psg(**more):
    image = {
        "width": 64,
        "height": 48,
        "annotations": [
            {"bbox": [1, 2, 3, 4], "bbox_mode": 0, "category_id": 0},
            {"bbox": [1, 2, 3, 4], "bbox_mode": 1, "category_id": 2},
        ],
        "segments_info": [{"iscrowd": 1}, {"iscrowd": 0}],
        "relations": [[0, 1, 0], [0, -1, 1]],
    } | more
    return {
        "thing_classes": ["person", "dog"],
        "stuff_classes": ["grass"],
        "predicate_classes": ["over", "on"],
        "test_image_ids": ["2"],
        "data": [
            image | {"image_id": n, "coco_image_id": f"9{n}", "file_name": f"val2017/{n}.jpg"} for n in "12"
        ],
    }


def photo(path, size, orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path.parent.mkdir(exist_ok=True)
    picture = Image.new("L", size)
    picture.paste(255, (1, 2, 4, 3))
    picture.save(path, exif=exif)
    return path


def test_coco_counts_crowds_and_masks(tmp_path, caplog):
    first, empty = read(save(tmp_path / "i.json", coco()), "coco")
    assert [(item.id, item.label, item.box) for item in first.objects] == [(70, "person", (0.1, 2, 0.3, 6))]
    assert (first.image.id, first.image.path, first.size, empty.objects) == ("5", "a.jpg", (64, 48), [])
    assert [record.getMessage().partition(": ")[2] for record in caplog.records] == [
        "masks left out: 1 (first at annotations[0])",
        "crowd boxes left out: 1 (first at annotations[1])",
    ]


def test_coco_results_with_and_without_instances(tmp_path):
    rows = [{"image_id": 5, "category_id": n, "bbox": ["10", "20", 3, 4], "score": 0.5} for n in (19, 13, 90)]
    (graph,) = read(save(tmp_path / "r.json", rows), "coco-results")
    assert [item.label for item in graph.objects] == ["horse", "stop sign", "toothbrush"]
    instances = save(tmp_path / "i.json", coco())
    graph, empty = read(save(tmp_path / "r.json", rows[:1]), "coco-results", instances=instances)
    assert (graph.size, graph.objects[0].box, graph.objects[0].score) == ((64, 48), (10, 20, 13, 24), 0.5)
    assert empty.objects == []


def test_psg(tmp_path, caplog):
    save(tmp_path / "psg.json", psg())
    (graph,) = read(tmp_path, "psg", split="test")
    assert (graph.image.id, graph.image.coco_id, graph.image.path) == ("2", "92", "val2017/2.jpg")
    assert [item.box for item in graph.objects] == [(1, 2, 3, 4), (1, 2, 4, 6)]
    assert triplets(graph) == [("person", "over", "grass")]
    assert graph.objects[0].crowd
    assert "not among the objects: 1 (first at data[1], relations[1])" in caplog.text
    assert [graph.image.id for graph in read(tmp_path, "psg", split="train")] == ["1"]


def test_a_psg_split_leaves_out_images_without_relations(tmp_path, caplog):
    save(tmp_path / "psg.json", psg(relations=[]))
    assert [len(list(read(tmp_path, "psg", split=split))) for split in ("train", "test", None)] == [0, 0, 2]
    assert "as in the standard split: 1" in caplog.text


def test_sgg_benchmark_numbers_bare_predicates_from_one(tmp_path):
    rows = [{"id": 0, "image_id": 5, "subject_id": 70, "object_id": 71, "predicate_id": 2}]
    save(
        tmp_path / "val" / "_annotations.coco.json",
        coco(rel_categories=["on", "riding"], rel_annotations=rows),
    )
    graph, _ = read(tmp_path, "sgg-benchmark", split="val")
    assert triplets(graph) == [("person", "riding", "horse")]


def test_gqa_with_relations_in_a_table(tmp_path, caplog):
    rows = {"0": {"name": "on", "object": "b"}, "1": {"name": "on", "object": "gone"}}
    objects = {"7": {"name": "cup", **BOX, "relations": rows}, "b": {"name": "desk", **BOX}}
    (graph,) = read(save(tmp_path / "g.json", {"1": {"objects": objects, "weather": "sunny"}}), "gqa")
    assert triplets(graph) == [("cup", "on", "desk")]
    assert [tag.label for tag in graph.setting] == ["sunny"]
    assert "not among the objects: 1" in caplog.text


def test_visual_genome_oddities(tmp_path, caplog):
    objects = [
        {"object_id": 1, "names": ["cup", "mug"], "attributes": ["", "red"], "merged_object_ids": [9], **BOX},
        {"object_id": 2, "name": "", **BOX},
    ]
    rows = [
        {"subject_id": n, "predicate": word, "object_id": 2} for n, word in ((9, "on"), (1, " "), (8, "on"))
    ]
    (graph,) = read(save(tmp_path / "s.json", [{"id": 3, "objects": objects, "relationships": rows}]), "vg")
    assert triplets(graph) == [("cup", "on", None)]
    assert graph.objects[0].synonyms == ["mug"]
    for loss in ("blank attributes left out", "predicate is blank", "not among the objects", "kept as boxes"):
        assert f"{loss}: 1" in caplog.text


def test_vrd_takes_sizes_from_photos(tmp_path, caplog):
    ends = {"subject": {"category": 0, "bbox": [2, 3, 1, 4]}, "object": {"category": 1, "bbox": [0, 5, 0, 9]}}
    rows = [{"predicate": 0, **ends}] * 2
    path = save(tmp_path / "annotations_test.json", {"a.jpg": rows, "b.jpg": [], "c.jpg": []})
    save(tmp_path / "objects.json", ["cup", "desk"])
    save(tmp_path / "predicates.json", ["on"])
    photo(tmp_path / "photos" / "a.jpg", (9, 5))
    photo(tmp_path / "photos" / "b.gif", (7, 6))
    graphs = list(read(path, "vrd", photos=tmp_path / "photos"))
    assert [(g.image.path, g.size) for g in graphs] == [("a.jpg", (9, 5)), ("b.gif", (7, 6)), ("c.jpg", None)]
    assert [item.box for item in graphs[0].objects] == [(1, 2, 4, 3), (0, 0, 9, 5)]
    assert triplets(graphs[0]) == [("cup", "on", "desk")] * 2
    assert "images without a size, which --photos or sizes.json would give: 1" in caplog.text


def test_coco_lines(tmp_path):
    (tmp_path / "classes.txt").write_text("person\ndog\n")
    boxes = save(tmp_path / "boxes.jsonl", {"id": 9, "size": [200, 100], "boxes": [[1, 0.5, 0.5, 0.5, 0.5]]})
    save(tmp_path / "captions.jsonl", {"id": 9, "captions": [" A dog. "]})
    (graph,) = read(tmp_path, "coco-lines")
    assert (graph.objects[0].label, graph.objects[0].box, graph.references) == (
        "dog",
        (50, 25, 150, 75),
        ["A dog."],
    )
    assert next(read(boxes, "coco-lines")).objects == graph.objects


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_turn_as_their_photo_does(tmp_path, orientation):
    path = photo(tmp_path / "a.png", (9, 5), orientation)
    with Image.open(path) as stored:
        upright = ImageOps.exif_transpose(stored)
    frame = read_frame(path)
    assert (frame.upright_size, frame.upright((1, 2, 4, 3))) == (upright.size, upright.getbbox())


@pytest.fixture
def predictions(tmp_path):
    info = {
        "idx_to_files": ["/elsewhere/a.jpg"],
        "ind_to_classes": ["__background__", "man", "horse"],
        "ind_to_predicates": ["__background__", "riding"],
    }
    save(tmp_path / "custom_data_info.json", info)
    entry = {
        "bbox": [[100, 50, 200, 250], [0, 0, 400, 200]],
        "bbox_labels": [2, 1],
        "bbox_scores": [0.9, 0.8],
        "rel_pairs": [[1, 0]],
        "rel_labels": [1],
        "rel_scores": [0.7],
        "rel_all_scores": [[0.3, 0.7]],
    }
    return save(tmp_path / "custom_prediction.json", {"0": entry})


@pytest.mark.parametrize(
    ("size", "options", "box"),
    [
        ((400, 300), {}, (50, 25, 100, 125)),  # seen at 800 x 600
        ((2000, 500), {}, (200, 100, 400, 500)),  # the long side's limit makes it 1000 x 250
        ((400, 300), {"resized_to": (300, 500)}, (100, 50, 200, 250)),
    ],
)
def test_custom_prediction_is_scaled_back(predictions, size, options, box):
    photos = photo(predictions.parent / "photos" / "a.jpg", size).parent
    (graph,) = read(predictions.parent, "custom-prediction", photos=photos, **options)
    assert (graph.image.path, graph.size, graph.objects[0].box) == ("a.jpg", size, box)
    assert (triplets(graph), graph.relations[0].score) == ([("man", "riding", "horse")], 0.7)


def test_custom_prediction_without_its_photo_gives_no_false_box(predictions, caplog):
    (graph,) = read(predictions, "custom-prediction")
    assert (graph.objects[0].box, graph.objects[0].resized_box) == (None, [100, 50, 200, 250])
    assert "(see --photos): 2" in caplog.text


@pytest.mark.parametrize(
    ("format", "content", "place", "cause"),
    [
        ("gqa", [], "", "should be a JSON object, not a list"),
        ("gqa", {"4": {"objects": {"7": BOX}}}, ", image 4, object 7", "'name' is missing"),
        ("gqa", {"4": {"objects": {"7": BOX | {"w": -1}}}}, ", image 4, object 7", "negative width"),
        (
            "vg",
            [{"id": 1, "objects": []}, {"id": 2, "objects": [BOX]}],
            ", record 2, objects[0]",
            "'object_id'",
        ),
        ("vg", [{"image_id": 1, "width": 5}], ", record 1", "no objects, attributes or relationships"),
        ("psg", psg(relations=[[0, 1, -1]]), ", data[0], relations[0]", "no predicate has the id -1"),
        ("psg", psg(width=0), ", data[0]", "width"),
        ("coco", coco(categories=[{"id": 1, "name": None}]), ", annotations[0]", "should be text, not null"),
        ("gqa", {"4": {"objects": {"7": BOX | {"x": None}}}}, ", image 4, object 7", "[null, 2, 3, 4]"),
        ("coco", coco(images=[]), ", annotations[0]", "no image has the id 5"),
        ("coco", coco(images=[{"id": 5}] * 2), ", images[1]", "two images have the id 5"),
        ("coco", {"images": [], "data": []}, "", "'annotations' is missing"),
        ("sgg-benchmark", coco(), "", "'rel_categories' is missing"),
        ("coco-results", [{"image_id": 1, "category_id": 0}], ", record 1", "no category has the id 0"),
        ("coco-results", [{"image_id": 1, "category_id": 1, "bbox": [1]}], ", record 1", "4 numbers, not 1"),
    ],
)
def test_a_bad_record_is_named_by_file_and_position(tmp_path, format, content, place, cause):
    path = save(tmp_path / "bad.json", content)
    with pytest.raises(ScenecapsError) as error:
        list(read(path, format))
    assert str(error.value).startswith(f"{path}{place}: ")
    assert cause in str(error.value)

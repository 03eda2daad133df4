import csv
import json
import random
import subprocess
from xml.etree import ElementTree

import pytest
from format_samples import essence, random_graphs

from scenecaps import ScenecapsError, SceneGraph
from scenecaps.core.graph import Caption
from scenecaps.formats.registry import WRITERS, read


def write(graphs, format, path, **options):
    WRITERS[format].write(graphs, path, **options)
    return path


def scene(*relations, labels=("man", "horse"), image="a.jpg"):
    objects = [
        {"id": 10 + n, "label": label, "box": [9 * n, 0, 9 * n + 8, 8]} for n, label in enumerate(labels)
    ]
    edges = [
        {"subject": 10 + subject, "predicate": predicate, "object": 10 + target, "score": score}
        for subject, predicate, target, score in relations
    ]
    return SceneGraph.from_record({"image": image, "objects": objects, "relations": edges})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("writer", "reader"), [("records",) * 2, ("gqa",) * 2, ("sgg-benchmark",) * 2, ("sgbench", "psg")]
)
def test_round_trip(tmp_path, caplog, writer, reader, seed):
    graphs = random_graphs(seed)
    path = write(graphs, writer, tmp_path / "out.json.gz")
    assert list(map(essence, read(path, reader))) == list(map(essence, graphs))
    assert not caplog.records


def test_real_gqa_comes_back_whole(tmp_path, data_folder, caplog):
    graphs = list(read(data_folder / "visual_genome" / "gqa_val_sceneGraphs_100.json.gz", "gqa"))
    assert list(read(write(graphs, "gqa", tmp_path / "out.json"), "gqa")) == graphs
    assert not caplog.records


def test_fields_that_only_scenecaps_uses_are_no_loss(tmp_path, caplog):
    dog = {"label": "dog", "box": [0, 0, 1, 1], "seen_by": ["detector"], "sketch": "a user's own field"}
    record = {"image": {"id": "1", "digest": "ab", "sketch": "cd"}, "objects": [dog], "image_vector": "ef"}
    write([SceneGraph.from_record(record)], "dot", tmp_path / "out.dot")
    assert [one.getMessage().split(": ")[1] for one in caplog.records] == ["objects[].sketch left out"]


@pytest.mark.parametrize("format", ["gqa", "sgg-benchmark", "sgbench"])
def test_each_loss_is_counted_once(tmp_path, caplog, format):
    record = {
        "objects": [{"label": "dog", "box": [0, 0, 1, 1], "score": 0.5, "depth": 3}, "ball"],
        "relations": [{"subject": 0, "predicate": "has", "object": 1}],
        "caption": "A dog.",
    }
    graphs = [SceneGraph.from_record(item) for item in (record, record, {"error": "damaged"})]
    write(graphs, format, tmp_path / "out.json")
    for loss in (
        "objects[].score left out: 2",
        "objects[].depth left out: 2",
        "caption left out: 2",
        "no box or no label: 2",
        "relations left out with those objects: 2",
        "failed photos left out: 1 (first at input record 3)",
    ):
        assert caplog.text.count(loss) == 1


def test_a_repeated_image_is_refused(tmp_path):
    with pytest.raises(ScenecapsError, match=r"input record 2: a second record of the image a\.jpg"):
        write([scene(), scene()], "gqa", tmp_path / "out.json")


def test_sgg_benchmark_splits_share_their_ids(tmp_path):
    train = write([scene((0, "riding", 1, None))], "sgg-benchmark", tmp_path / "train.json")
    graph = scene((0, "near", 1, None), labels=("Man", "dog"))
    content = json.loads(write([graph], "sgg-benchmark", tmp_path / "val.json", vocabulary=train).read_text())
    assert [(row["id"], row["name"]) for row in content["categories"]] == [
        (1, "horse"),
        (2, "man"),
        (3, "dog"),
    ]
    assert [(row["category_id"], row["bbox"]) for row in content["annotations"]] == [
        (2, [0, 0, 8, 8]),
        (3, [9, 0, 8, 8]),
    ]
    assert content["rel_annotations"] == [
        {"id": 1, "image_id": 1, "subject_id": 1, "object_id": 2, "predicate_id": 2}
    ]


@pytest.fixture
def sgbench_files(tmp_path):
    """Of three images, one is right, one has no object and one is absent."""
    true = [(0, "riding", 1, None), (1, "under", 0, None)]
    truth = write([scene(*true, image=name) for name in "abc"], "sgbench", tmp_path / "truth.json")
    guesses = [(0, "under", 1, 0.2), (1, "riding", 0, 0.6), (0, "feeds", 2, 0.9), (1, "under", 0, 0.1)]
    guessed = scene(*guesses, labels=("horse", "child", "kite"), image="a")
    guessed.objects[0].box, guessed.objects[1].box = guessed.objects[1].box, guessed.objects[0].box
    guessed.objects[1].category = "man"
    graphs = [guessed, scene(labels=(), image="b"), scene(image="other")]
    return truth, write(graphs, "sgbench", tmp_path / "predicted.json", truth=truth)


def test_sgbench_predictions_use_the_ids_of_the_truth(sgbench_files):
    images = json.loads(sgbench_files[1].read_text())["images"]
    assert [image["id"] for image in images] == ["a", "b", "c"]
    assert [item["category"] for item in images[0]["annotation"]] == [0, 1, 2]
    assert images[0]["triplets"] == [[0, 2, 2], [1, 0, 0], [0, 1, 1]]
    assert images[0]["ng_triplets"] == [*images[0]["triplets"], [1, 0, 1]]


def test_sgbench_itself_scores_the_files(sgbench_files, tmp_path):
    evaluate = pytest.importorskip("sgbench.file").evaluate
    # In image a, "under" is right for horse -> man, as is "riding" for man -> horse.
    scores = evaluate(*sgbench_files)
    assert (scores["R@20"], scores["mR@20"]) == pytest.approx((1 / 3, 1 / 3))
    truth = write(random_graphs(0), "sgbench", tmp_path / "random.json")
    scores = evaluate(truth, write(random_graphs(0), "sgbench", tmp_path / "same.json", truth=truth))
    assert (scores["R@100"], scores["mR@100"], scores["InstR"]) == (1, 1, 1)


AWKWARD = (
    'say "hi"',
    "back\\",
    "\\N \\G",
    "<b>bold</b>",
    "&lt; &",
    "two\nlines",
    "a -> b; }",
    "猫",
    "bell\a",
)


def test_dot_escapes_labels(tmp_path):
    graph = scene((0, 'a"\\\n&', 1, 0.5))
    text = write([graph], "dot", tmp_path / "out.dot").read_text()
    assert r'10 -> 11 [label="a\"\\\n&amp;", score="0.5"];' in text


def test_graphviz_draws_labels_as_text(tmp_path, program):
    graph = scene((0, "\\E", 1, None), labels=AWKWARD, image="C:\\new\\a.jpg")
    path = write([graph], "dot", tmp_path / "out.dot")
    svg = subprocess.run([program("dot"), "-Tsvg", path], capture_output=True, check=True).stdout
    drawn = {text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")}
    assert drawn == {*"\n".join(AWKWARD[:-1]).split("\n"), "bell\\x07", "\\E", "C:\\new\\a.jpg"}


@pytest.mark.parametrize("seed", range(3))
def test_captions_come_back_from_results_and_from_csv(tmp_path, seed):
    graphs, rng = random_graphs(seed), random.Random(seed)
    for number, graph in enumerate(graphs):
        graph.image.id = str(number)
        graph.caption = Caption(text="".join(rng.choices('ab ,;"\\é猫=', k=9)).join("A."))
    texts = [graph.caption.text for graph in graphs]
    results = read(write(graphs, "caption-results", tmp_path / "out.json"), "caption-results")
    assert [graph.caption.text for graph in results] == texts
    with write(graphs, "csv", tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["caption"] for row in csv.DictReader(file)] == texts

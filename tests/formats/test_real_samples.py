"""The counts are those that each data set's source gives."""

import shutil

import pytest
from format_samples import totals, triplets

from scenecaps.formats.registry import read


@pytest.fixture
def samples(data_folder):
    return data_folder / "visual_genome" / "samples"


def test_visual_genome_scene_graphs(samples, caplog):
    graphs = list(read(samples, "visual-genome"))
    assert totals(graphs) == (10, 376, 423)
    assert (graphs[0].image.path, graphs[0].size, graphs[9].size) == ("1.jpg", (800, 600), None)
    assert triplets(graphs[0])[0] == ("shade", "ON", "street")
    assert "images without a size, which image_data.json would give: 5 (first at record 6)" in caplog.text


def test_visual_genome_attributes(samples):
    graphs = list(read(samples / "attributes.json.gz", "visual-genome"))
    assert totals(graphs) == (5, 177, 0)
    clock = graphs[0].objects[0]
    assert (clock.id, clock.label, clock.box) == (1058498, "clock", (421, 91, 500, 430))
    assert [tag.label for tag in clock.attributes] == ["green", "tall"]


def test_visual_genome_relationships_in_both_layouts(samples, caplog):
    assert totals(list(read(samples / "relationships.json.gz", "visual-genome")))[::2] == (5, 158)
    later = list(read(samples / "relationships_v1_4.json.gz", "visual-genome"))
    assert totals(later)[::2] == (50, 1650)
    assert later[-1].image.id is None
    assert "images without an id, kept with no link to a photo: 1 (first at record 50)" in caplog.text
    assert "further boxes of one object left out" in caplog.text


def test_visual_genome_files_are_joined(samples, tmp_path):
    for name in ("attributes.json.gz", "relationships.json.gz"):
        shutil.copy(samples / name, tmp_path)
    assert totals(list(read(tmp_path, "visual-genome"))) == (5, 177, 158)


def test_gqa(data_folder, caplog):
    graphs = list(read(data_folder / "visual_genome" / "gqa_val_sceneGraphs_100.json.gz", "gqa"))
    assert totals(graphs) == (100, 1580, 4729)
    assert sum(len(item.attributes) for graph in graphs for item in graph.objects) == 901
    assert (graphs[0].objects[0].label, graphs[0].objects[0].box) == ("nose", (370, 54, 377, 63))
    assert not caplog.records


def test_vrd_keeps_its_repeats(data_folder):
    graphs = list(read(data_folder / "vrd", "vrd", split="test"))
    assert totals(graphs)[::2] == (1000, 7638)
    distinct = sum(len({(e.subject, e.predicate, e.object) for e in g.relations}) for g in graphs)
    assert 7638 - distinct == 160
    assert sum(not graph.relations for graph in graphs) == 45
    assert sum(hasattr(graph.image, "coco_id") for graph in graphs) == 21 + 316


def test_coco_captions(data_folder):
    graphs = list(read(data_folder / "coco" / "captions_val2017.json.gz", "coco"))
    assert (len(graphs), sum(len(graph.references) for graph in graphs)) == (5000, 25014)

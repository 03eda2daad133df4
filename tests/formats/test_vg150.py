import gzip
import json
import shutil
import sys

import h5py
import pytest
from format_samples import save, triplets
from vg150_files import write_vg150

from scenecaps import ScenecapsError
from scenecaps.formats.registry import read


def ids(folder, split):
    return [int(graph.image.id) for graph in read(folder, "vg150", split=split)]


def test_values_worked_out_on_paper_with_the_real_dictionaries(tmp_path, data_folder):
    shutil.copy(data_folder / "visual_genome" / "VG-SGG-dicts-with-attri.json", tmp_path)
    sizes = {"width": 512, "height": 256}
    save(tmp_path / "image_data.json", [{"image_id": n, "coco_id": 7, **sizes} for n in (1, 1592, 1593)])
    tables = {
        "split": [0, 2],
        "img_to_first_box": [0, 1],
        "img_to_last_box": [0, 2],
        "img_to_first_rel": [-1, 0],
        "img_to_last_rel": [-1, 0],
        "boxes_1024": [[5, 5, 2, 2], [100, 50, 41, 20], [1000, 500, 100, 100]],
        "labels": [[1], [78], [64]],
        "attributes": [[0, 0], [1, 0], [0, 0]],
        "relationships": [[1, 2]],
        "predicates": [[38]],
    }
    with h5py.File(tmp_path / "VG-SGG-with-attri.h5", "w") as file:
        file.update(tables)
    (graph,) = read(tmp_path, "vg150", split="test")
    assert (graph.image.id, graph.image.path, graph.image.coco_id) == ("1593", "1593.jpg", "7")
    # 100 - 20.5 is cut to 79; both axes are halved; the second box is clipped to the last pixel.
    assert [item.box for item in graph.objects] == [(39.5, 20, 60, 30), (475, 225, 511, 255)]
    assert triplets(graph) == [("man", "riding", "horse")]
    assert [[tag.label for tag in item.attributes] for item in graph.objects] == [["white"], []]
    assert (graph.relations[0].score, graph.relations[0].source) == (None, None)


def test_validation_is_the_first_5000_training_images_with_relations(tmp_path, caplog):
    write_vg150(tmp_path, train=5002, test=1)
    validation = ids(tmp_path, "val")
    assert (len(validation), validation[0], validation[-1]) == (5000, 1593, 6595)
    assert ids(tmp_path, "train") == [6596, 6597]
    assert "as in the standard split: 2" in caplog.text
    assert "not the standard" not in caplog.text


def test_a_small_file_holds_out_a_tenth_and_says_so(tmp_path, caplog):
    write_vg150(tmp_path, train=30, test=10, photos=True)
    train, val, test, trainval = (ids(tmp_path, split) for split in ("train", "val", "test", "trainval"))
    assert (len(train), len(val), len(test)) == (27, 3, 10)
    assert val + train == trainval
    assert "validation is the first 3" in caplog.text
    everything = list(read(tmp_path, "vg150"))
    assert len(everything) == 42
    assert all((tmp_path / "VG_100K" / graph.image.path).is_file() for graph in everything)


def test_gzipped_files_read_the_same(tmp_path):
    expected = list(read(write_vg150(tmp_path), "vg150", split="test"))
    for path in list(tmp_path.iterdir()):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert list(read(tmp_path, "vg150", split="test")) == expected


@pytest.mark.parametrize(
    ("table", "row", "value", "message"),
    [
        ("labels", 0, 99, r"attri.h5, row 1 \(image 1591\).*no label has the id 99"),
        ("img_to_last_box", 2, 10**6, r"row 2 \(image 1593\).*box rows"),
    ],
)
def test_a_bad_row_is_named(tmp_path, table, row, value, message):
    with h5py.File(write_vg150(tmp_path), "r+") as file:
        file[table][row] = value
    with pytest.raises(ScenecapsError, match=message):
        ids(tmp_path, None)


def test_image_data_of_another_length_is_refused(tmp_path):
    write_vg150(tmp_path)
    save(tmp_path / "image_data.json", [{"image_id": 1, "width": 5, "height": 5}])
    with pytest.raises(ScenecapsError, match=r"image_data.json: lists 1 images, but .* has 42"):
        ids(tmp_path, "test")


def test_a_damaged_file_and_a_missing_extra_are_named(tmp_path, monkeypatch):
    path = write_vg150(tmp_path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ScenecapsError, match="not an HDF5 file"):
        ids(path, "test")
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ScenecapsError, match='the "vg150" extra'):
        ids(path, "test")


def test_a_wrong_size_is_reported_and_corrected_from_the_photo(tmp_path, caplog):
    right = list(read(write_vg150(tmp_path / "vg", photos=True), "vg150"))
    (tmp_path / "vg/VG_100K").rename(tmp_path / "photos")
    entries = json.loads((tmp_path / "vg/image_data.json").read_text())
    save(tmp_path / "vg/image_data.json", [entry | {"width": 64, "height": 5} for entry in entries])
    assert list(read(tmp_path / "vg", "vg150")) != right and "--photos would correct" in caplog.text
    assert list(read(tmp_path / "vg", "vg150", photos=tmp_path / "photos")) == right
    assert "taken from the photos: 42" in caplog.text
    objects = save(tmp_path / "vg/objects.json", [{"image_id": 1591, "objects": []}])
    assert next(read(objects, "visual-genome", photos=tmp_path / "photos")).size == right[1].size


def test_boxes_at_another_scale(tmp_path):
    expected = list(read(path := write_vg150(tmp_path), "vg150"))
    with h5py.File(path, "a") as file:
        file["boxes_2048"] = file.pop("boxes_1024")[:] * 2
    for graph, other in zip(read(path, "vg150"), expected, strict=True):
        for item, same in zip(graph.objects, other.objects, strict=True):
            assert item.box == pytest.approx(same.box, abs=0.1)

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_up_downloads import SHIPPED, TEST, TRAIN2014, VAL2014, VALIDATION, write_downloads
from PIL import ExifTags, Image

from scenecaps.formats import registry
from scenecaps.formats.common.files import read_json
from scenecaps.formats.vcoco import in_vsgnet_layout
from scenecaps.training.datasets.id_lists import id_lists

RECIPES = Path(__file__).parents[2] / "recipes"
PERSON, THING = (20, 10, 70, 70), (40, 40, 140, 90)
PHOTO = Path(f"data/photos/coco/{SHIPPED:012}.jpg")


@pytest.fixture
def downloads(run):
    return write_downloads(".")


@pytest.fixture
def prepare(run, downloads):
    return lambda *options: run("prepare", *(options or downloads), "--out", "data")


def read(path, format, **options):
    graphs = registry.read(Path("data", path), format, **options)
    return {graph.image.id or graph.image.path: graph for graph in graphs}


def edges(graph):
    boxes = {item.id: item.box and tuple(map(round, item.box)) for item in graph.objects}
    return {(boxes[edge.subject], edge.predicate, boxes[edge.object]) for edge in graph.relations}


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files}


def test_every_download_reads_back_with_its_boxes(prepare):
    assert prepare().status == 0
    coco = read("coco/captions_train2014.jsonl.gz", "coco-lines")
    assert list(coco) == list(map(str, TRAIN2014))
    assert len(read("coco/captions.jsonl.gz", "coco-lines")) == len(VAL2014)
    assert list(read("coco/captions_karpathy_val.jsonl.gz", "coco-lines")) == [str(VALIDATION)]
    assert list(read("coco/captions_karpathy_test.jsonl.gz", "coco-lines")) == [str(TEST)]
    rider = coco[str(SHIPPED)]
    assert [item.label for item in rider.objects] == ["person", "horse"]
    assert rider.objects[1].box == pytest.approx(THING)
    assert rider.references[4] == "A woman riding a brown horse on a beach."
    assert PHOTO.is_symlink()
    assert PHOTO.samefile(f"coco/train2014/COCO_train2014_{SHIPPED:012}.jpg")

    vcoco = read("vcoco/train_annotations.json.gz", "vcoco", instances=Path("data/coco/boxes.jsonl.gz"))
    assert edges(vcoco[str(SHIPPED)]) == {(PERSON, "riding", THING), (PERSON, "cutting", THING)}
    assert [tag.label for tag in vcoco[str(SHIPPED)].objects[0].attributes] == ["smiling"]

    vrd = read("vrd", "vrd", split="test")
    assert edges(vrd["7_b.jpg"]) == {(PERSON, "hold", THING)}
    assert vrd["7_b.jpg"].size == (200, 100)
    assert PHOTO.with_name("7_b.jpg").samefile("vrd/sg_dataset/sg_test_images/7_b.gif")

    two, _, one, *_ = read("hico_det/hico-det-training-set-instance-level.json.gz", "hico-det").values()
    assert edges(two) == {(PERSON, "riding", THING), ((100, 10, 150, 70), "riding", THING)}
    assert edges(one) == {(PERSON, "sitting on", THING)}
    assert one.size == (200, 100)

    assert read("factual/dev.csv.gz", "factual")["1024"].references == ["man riding a brown horse"]


def test_it_says_which_recipes_can_run_and_a_later_run_adds_to_the_folder(prepare):
    def verdicts(*options):
        lines = prepare(*options, "--recipes", RECIPES).out.splitlines()[1:]
        return dict(line.split(maxsplit=1) for line in lines)

    first = verdicts("--vrd", "vrd")
    assert first["vrd.toml"] == "can run"
    assert first["interactions.toml"] == "needs --vcoco, --coco"
    assert "glove/glove.6B.200d.txt" in first["vg150-predcls.toml"]
    second = verdicts("--coco", "coco", "--vcoco", "vcoco/data")
    assert second["vrd.toml"] == second["interactions.toml"] == "can run"
    assert second["relations.toml"] == "needs --hico-det, --factual"


def test_a_second_run_changes_nothing_and_follows_a_moved_download(prepare):
    prepare()
    before = contents("data")
    assert prepare().status == 0
    Path("coco").rename("moved")
    assert prepare("--coco", "moved").status == 0
    assert contents("data") == before


def test_like_shipped_narrows_an_earlier_run(prepare):
    prepare("--coco", "coco")
    assert prepare("--coco", "coco", "--like-shipped").status == 0
    assert {int(path.stem) for path in PHOTO.parent.iterdir()} == {SHIPPED, VALIDATION}
    (graph,) = read("coco/captions_train2014.jsonl.gz", "coco-lines").values()
    assert len(graph.references) == 1
    assert len(read("coco/captions.jsonl.gz", "coco-lines")[str(TEST)].references) == 5


def test_a_persons_files_stay(prepare):
    PHOTO.parent.mkdir(parents=True)
    PHOTO.write_text("mine")
    assert prepare("--coco", "coco").status == 0
    assert PHOTO.read_text() == "mine"
    Path("data/never_train.txt").write_text("7\n")
    before = contents("data")
    prepare().assert_refused("never_train.txt", "something else")
    assert contents("data") == before


def test_the_downloads_may_lie_in_the_data_folder(run, downloads):
    for path in Path("vrd/json_dataset").iterdir():
        path.rename(Path("vrd", path.name))
    before = contents(".")
    for _ in range(2):
        assert run("prepare", *downloads, "--out", ".").status == 0
    assert before.items() <= contents(".").items()


def test_photos_are_copied_where_links_are_not_allowed(prepare, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert prepare("--coco", "coco").status == 0
    assert Image.open(PHOTO).size == (200, 100)


def test_vrd_keeps_out_what_would_misplace_its_boxes(prepare):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (200, 100)).save("vrd/sg_dataset/sg_train_images/0_b.jpg", exif=exif)
    Path("vrd/sg_dataset/sg_train_images/1_b.jpg").unlink()
    result = prepare("--vrd", "vrd")
    assert "EXIF" in result.err and "no size: 1" in result.err
    graphs = read("vrd", "vrd", split="train")
    assert graphs["0_b.jpg"].size == (200, 100)
    assert not PHOTO.with_name("0_b.jpg").exists()
    assert "1_b.jpg" not in graphs


def test_vrd_without_photos_needs_their_sizes(prepare):
    shutil.rmtree("vrd/sg_dataset")
    prepare("--vrd", "vrd").assert_refused("sg_train_images", "train_image_metadata.json")
    for split in ("train", "test"):
        names = read_json(Path(f"vrd/json_dataset/annotations_{split}.json"))
        sizes = {name.replace("7_b.jpg", "7_b.gif"): {"height": 100, "width": 200} for name in names}
        Path(f"vrd/json_dataset/{split}_image_metadata.json").write_text(json.dumps(sizes))
    assert prepare("--vrd", "vrd").status == 0
    assert read("vrd", "vrd", split="test")["7_b.jpg"].size == (200, 100)


@pytest.mark.parametrize("damage", ["missing", "empty", "cut off", "a web page", "[]", "{}"])
@pytest.mark.parametrize(
    "name",
    [
        "instances_val2014.json",
        "captions_train2014.json",
        "annotations_test.json",
        "vcoco_val.json",
        "anno_bbox.mat",
        "dev.csv",
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(prepare, name, damage):
    (path,) = Path().rglob(name)
    content = {"empty": b"", "cut off": path.read_bytes()[: 40 if name == "dev.csv" else -40]}
    content["a web page"] = b"<html>\n<body>Not found</body>\n</html>\n" * 9
    path.unlink() if damage == "missing" else path.write_bytes(content.get(damage, damage.encode()))
    prepare().assert_refused(name)
    assert not Path("data").exists()


def test_files_that_do_not_belong_together_are_named(prepare):
    assert prepare("--vcoco", "vcoco").status == 2
    shutil.copy("coco/annotations/instances_val2014.json", "coco/annotations/instances_train2014.json")
    prepare().assert_refused("vcoco_train.json", f"no annotation with the id {SHIPPED}0")
    shutil.copy("coco/annotations/captions_val2014.json", "coco/annotations/instances_val2014.json")
    prepare().assert_refused("instances_val2014.json", "no box")


def test_it_needs_no_torch(downloads):
    command = [sys.executable, "-X", "importtime", "-m", "scenecaps", "prepare", *downloads]
    ended = subprocess.run([*command, "--recipes", RECIPES, "--out", "data"], capture_output=True, text=True)
    assert ended.returncode == 0
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"torch", "accelerate", "h5py"}


def test_never_train_holds_every_validation_and_test_photo():
    lists = id_lists()
    never, shipped = set(lists.pop("never_train.txt")), lists.pop("photos/shipped_photos.txt")
    vrd = {row[2] for row in map(str.split, lists.pop("vrd/coco_ids.tsv")) if row[1] == "test"}
    assert never == vrd.union(*lists.values())
    assert never.isdisjoint(shipped)


def test_the_real_vcoco_gives_the_actions_of_vsgnets_conversion(data_folder):
    path = data_folder / "vcoco/vcoco_train.json.gz"
    if not path.exists():
        pytest.skip("needs V-COCO as published")

    def actions(images):
        rows = ((key, row) for key, rows in images.items() for row in rows)
        return sorted((key, row["Verbs"], bool(row["object"]["obj_bbx"])) for key, row in rows)

    boxes = {key: PERSON for action in read_json(path) for key in action["role_object_id"]}
    converted = read_json(path.with_name("train_annotations.json.gz"))
    assert actions(in_vsgnet_layout(path, boxes)) == actions(converted)

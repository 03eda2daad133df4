"""Every benchmark, and every script in recipes/, at a tiny size."""

import json
import re
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest
import torch
from PIL import Image, ImageDraw
from small_data import RECIPE, write_small_data

from benchmarks.everyday import names_in
from benchmarks.mixed import listed_pictures, print_verdicts, unjudged
from benchmarks.sg2caps import plateau
from benchmarks.verbs import aucs
from scenecaps import SceneGraph
from scenecaps.example import EXAMPLE
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.writing import write_json
from scenecaps.pretrained.graphs.detr import RANGES
from scenecaps.pretrained.narration import Sentence
from scenecaps.training.recipe import Schedule

REPOSITORY = Path(__file__).parents[1]
ABOVE_0 = r" *[1-9]\d*\.\d+"
SLOW = {f"benchmarks.{name}" for name in ("capsgg", "search", "server", "speed")}


class Run(NamedTuple):
    """A command after `python -m`. DATA is the small data folder, OUT an empty one, and EXAMPLE the photo."""

    command: str
    prints: list[str]  # patterns
    writes: tuple[str, ...] = ()  # files in OUT
    needs: tuple[str, ...] = ()  # fixtures

    @property
    def module(self):
        return self.command.split()[0]


RUNS = [
    Run(
        "benchmarks.speed --data DATA --limit 1 --rows peer,narrator,fast --library 1 --graphs 20 --runs 1",
        [
            *(
                rf"\| {row} \| [\d.]+ \| [\d.]+ \| [\d.]* \|{ABOVE_0} \|"
                for row in ("stock pipeline", "fast")
            ),  # box AP
            "folder, 1 photos",
            "two such commands at once",
            "graphs a second",
        ],
    ),
    Run(
        "benchmarks.attributes --data DATA --limit 3",
        ["3 photos", "All objects, 6:", r"always 'white': 100\.0 %"],
    ),
    Run(
        "benchmarks.capsgg --data DATA --out OUT --jobs 1 --seeds 1 --epochs 1",
        ["vrd/capsgg, seed 0", "vcoco/subset-detected, seed 0"],
        writes=("tables.md", "scores.png", "equivariance.png"),
    ),
    Run(
        "benchmarks.sg2caps --data OUT --out OUT/runs --seeds 1 --epochs 1",
        [rf"\| with boxes \| 2 \|{ABOVE_0} \|", r"\| after the second stage \| 1 \|.* [+-]\d+\.\d \["],
        writes=("runs/cider-0.json",),
        needs=("trainable",),
    ),
    Run(
        "benchmarks.caption_parts DATA/records.jsonl --data DATA --peer tests/released/c411caa/model",
        [
            *(rf"{row}: 1 images.*\n.*\n *ROUGE-L{ABOVE_0}" for row in ("rules", "no relations", "model")),
            # Without its one relation the caption differs, and without attributes that it lacks it does not.
            r"(?s)\Athe captioner:[^R]*(ROUGE-L +\S+).*no relations:[^R]*(?!\1)ROUGE.*no attributes:[^R]*\1",
            r"first row: \+0\.0",
            "graphs a second",
        ],
    ),
    Run("benchmarks.detector_noise --data DATA --limit 1", [r"found = \[.*1\.0", "false_share = "]),
    Run(
        "benchmarks.faithfulness DATA/records.jsonl --data DATA --graphs 5 --out OUT/typed.jsonl",
        [r"faithful \(5\) *100\.0", r"relation deleted \(1\) *100\.0"],
        writes=("typed.jsonl",),
    ),
    Run(
        "benchmarks.round_trip --data DATA --sentences OUT/sentences.txt --out OUT/back.tsv",
        [r"by rules: 2 images.*\n *ROUGE-L *100\.0", "left out: 0.0 %"],
        writes=("back.tsv",),
        needs=("sentences",),
    ),
    Run("benchmarks.narrator_sentences EXAMPLE", ["A cup on a table"], needs=("narrator",)),
    Run(
        "benchmarks.check --data DATA --limit 3",
        [r"swapped ones flagged \([1-3]\) +(100|66|50)", "true ones flagged"],
    ),
    Run(
        "benchmarks.flickr --data OUT --skip 0",
        [f"(?s)narrator alone: 1 images.*BLEU-4{ABOVE_0}"],
        needs=("narrator", "flickr"),
    ),
    Run("benchmarks.objects_to_caption --data DATA --limit 3", ["val.txt: 3 images", f"BLEU-1{ABOVE_0}"]),
    Run("benchmarks.everyday IMAGENET WORDNET --systems scenecaps", [r"named in the graph \(1\) *100\.0"]),
    Run(
        "benchmarks.mixed PICTURES --limit 1 --out OUT/records.jsonl --to-judge OUT/open.jsonl",
        [r"all with a review \(1\)", "1 of 1 captions have no verdict"],
        writes=("records.jsonl", "open.jsonl"),
        needs=("narrator",),
    ),
    Run(
        "benchmarks.turned fit --data DATA --held-out= --limit 2 --out OUT/turns",
        ["Fitted on 2"],
        writes=("turns",),
    ),
    Run(
        "benchmarks.turned report PICTURES --limit 1",
        [r"upright, flagged \(1\) +0.0", r"down, flagged \(1\) +100"],
    ),
    Run("recipes.lexicon WORDNET --out OUT/lexicon.tsv", [r"^Wrote 4,\d+ words"], writes=("lexicon.tsv",)),
    Run(
        "recipes.scorer OUT --data DATA --out OUT/scorer.safetensors",
        [r"Narrator default, [1-9]\d* claims of 4 photos", r"from 0.9: [1-9]\d* claims, mean \S+ true 1.00"],
        writes=("scorer.safetensors",),
        needs=("judged_pictures", "narrator"),
    ),
    Run(
        "recipes.word_vectors --limit 2 --out OUT/words.safetensors",
        ["of 2 words"],
        writes=("words.safetensors", "traits.safetensors"),
    ),
    Run(
        "benchmarks.evaluate_speed --images 20",
        [rf"scenecaps .*( R@50{ABOVE_0} ).*\nsgbench .*\1"],
        needs=("sgbench",),
    ),
    Run(
        "benchmarks.interactions --data DATA --limit 4",
        ["All scored actions: 4 images", f"role-AP-1{ABOVE_0}", f"edge-F1{ABOVE_0}"],
    ),
    Run(
        "benchmarks.photo_to_caption --data DATA --systems scenecaps --limit 2 --out OUT/records.jsonl",
        ["val.txt, scenecaps: 2 images", f"BLEU-1{ABOVE_0}"],
        writes=("records.jsonl",),
    ),
    Run(
        "benchmarks.part_sheets DATA/records.jsonl --count 1 --out OUT",
        [r"0\t\d+\tperson holding tennis racket\t"],
        writes=("000.png",),
    ),
    Run(
        "benchmarks.reliability --data DATA --model OUT/model --limit 4 --min-in-a-bin 1 --out OUT/plot.png",
        [rf"(?m)^{kind} \d\.\d\d: \d\.\d\d of \d" for kind in ("relations", "interactions", "setting")],
        writes=("plot.png",),
        needs=("small_model",),
    ),
    Run(
        "benchmarks.search --data DATA --limit 4 --large 50",
        [
            "1 queries on 4 photos",
            r"search: mAP 100\.0",
            "by its cosine: mAP",
            "50 records",
            r"each new: \d+ ms",
        ],
    ),
    Run(
        "benchmarks.server --data DATA --seconds 1 --clients 2 --warm-up 1",
        [r"statuses: \{200: \d+\}", r"\n[1-9]\d* captions after an edit"],
    ),
    Run(
        "benchmarks.text_graphs DATA/factual/dev.csv.gz --limit 20",
        ["20 captions", f"F1 of objects:{ABOVE_0}", f"F1 of relations:{ABOVE_0}"],
    ),
    Run(
        "benchmarks.writing --icdar OUT --sroie OUT --photos OUT --sheets OUT --limit 1",
        [
            r"(?s)Street scenes.*words found \(2\) *50\.0.*Receipts.*words found \(2\) *50\.0",
            "Textures: 0 of 1",
        ],
        writes=("000.png",),
        needs=("written_pictures",),
    ),
    Run(
        "benchmarks.zero_shot --data DATA --recipe DATA/relations.toml --model OUT/model --limit 4",
        ["2 unseen triplet types; 2 predicates", "PredCls: 4 images", r" R@50 +100\.0", r"zR@50 +100\.0"],
        needs=("small_model",),
    ),
    Run(
        "recipes.cider_frequencies DATA --limit 50 --out OUT/frequencies.json.gz",
        [r"Wrote [1-9][\d,]+ n-grams of 50 images"],
        writes=("frequencies.json.gz",),
    ),
    Run(
        "recipes.box_axes --data DATA --exclude= --out OUT/axes.safetensors",
        [r"Wrote [1-9]\d* axes"],
        writes=("axes.safetensors",),
    ),
    Run(
        "recipes.teaching_bank --data DATA --exclude= --out OUT/bank.safetensors",
        ["Wrote 4 photos"],
        writes=("bank.safetensors",),
    ),
    Run(
        "benchmarks.teaching --data DATA --exclude= --word waving:tennis_racket:tennis --examples 2 --new 1 "
        "--draws 1 --limit 1 --out OUT",
        ["Draw 0: 'waving' on 0 of 1", r"left alone *100\.0 %", r"get a new predicate *0\.0 %"],
        writes=("draw-0/described.jsonl",),
    ),
    Run(
        "benchmarks.look_alikes OUT",
        [r"DreamBooth: 2 photos of 1 kinds\n  1 examples: P@10 10\.0, whole photo 10\.0"],
        needs=("pets",),
    ),
    Run(
        "benchmarks.open_predicates --data DATA --out OUT --seeds 1 --epochs 1 --limit 20",
        # With one new predicate and two pairs an image, any scores find it.
        ["Seed 0 holds out holding\n", r"its own capsule 100\.0; the nearest known 100\.0; chance 100\.0"],
        writes=("seed-0/relations.json",),
    ),
    Run(
        "benchmarks.verbs --data OUT",
        [
            rf"{part}, {view}: AUC \d+\.\d over [12] verbs"
            for part in ("interactions", "relations")
            for view in ("with the photo", "from boxes alone")
        ],
        needs=("onlookers",),
    ),
    Run(
        "recipes.export OUT", ["has 2 graphs"], writes=("attributes.of_objects.onnx",), needs=("old_folder",)
    ),
    Run(
        "recipes.detector_ranges EXAMPLE --out OUT/ranges.json",
        [f"Wrote {len(json.loads(RANGES.read_text()))} ranges"],
        writes=("ranges.json",),
    ),
]


@pytest.fixture(scope="session")
def small_data(data_folder, tmp_path_factory):
    return write_small_data(data_folder, tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def mixed_pictures(tmp_path_factory):
    """The example photo stands in for every listed picture."""
    folder = tmp_path_factory.mktemp("pictures")
    stand_in = shutil.copy(EXAMPLE, folder)
    for picture in (*listed_pictures("tune"), *listed_pictures("report")):
        (folder / picture).parent.mkdir(parents=True, exist_ok=True)
        (folder / picture).hardlink_to(stand_in)
    return folder


@pytest.fixture
def judged_pictures(tmp_path, monkeypatch):
    shutil.copy(EXAMPLE, tmp_path / "a.jpg")
    rows = [
        "folder\tpath\ttrue\tfalse",
        *["pictures\ta.jpg\tcup; spoon; table; cup | on | table\tgiraffe"] * 4,
    ]
    (tmp_path / "verdicts.tsv").write_text("\n".join(rows))
    monkeypatch.setattr("recipes.scorer.lessons.VERDICTS", tmp_path / "verdicts.tsv")


@pytest.fixture
def narrator(monkeypatch):
    sentences = [Sentence("A cup on a table."), Sentence("A cup next to a giraffe.")]
    narration = SimpleNamespace(sentences=lambda: sentences, agreement=lambda questions: None)
    monkeypatch.setenv("SCENECAPS_NARRATOR", "scripted")
    monkeypatch.setattr(
        "scenecaps.perception.networks.load_narrator",
        lambda *_: SimpleNamespace(look=lambda photo: narration),
    )


@pytest.fixture
def old_folder(tmp_path, export_part, monkeypatch):
    monkeypatch.setattr("scenecaps.training.export.export_part", export_part)
    for suffix in ("json", "safetensors"):
        shutil.copy(REPOSITORY / f"src/scenecaps/weights/attributes.{suffix}", tmp_path)


@pytest.fixture
def small_model(small_data, run):
    """It learns the small data's rule: a person holds the thing, and the thing is next to the person."""
    Path("recipe.toml").write_text(RECIPE.replace("epochs = 1", "epochs = 15"))
    assert run("train", "recipe.toml", "--data", small_data, "--out", "model").status == 0


@pytest.fixture
def onlookers(small_data, tmp_path):
    """A speck of a person looks at each thing, so the three rackets have pairs with each verb and without."""
    shutil.copytree(small_data, tmp_path, dirs_exist_ok=True)
    images = read_json(file := tmp_path / "vcoco/test_annotations.json.gz")
    for rows in images.values():
        rows.append(rows[0] | {"person_bbx": [0, 0, 4, 9], "Verbs": "look"})
    write_json(images, file)


@pytest.fixture
def trainable(small_data, tmp_path, monkeypatch):
    monkeypatch.setattr("scenecaps.models.captions.vocabulary.closing_words", lambda _, words: words[-1:])
    shutil.copytree(small_data, tmp_path, dirs_exist_ok=True)
    (tmp_path / "never_train.txt").write_text("0\n")


@pytest.fixture
def pets(tmp_path):
    for name in ("GroceryStoreDataset/dataset", "dreambooth/dataset/cup"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "GroceryStoreDataset/dataset/test.txt").touch()
    for name in "ab":
        shutil.copy(EXAMPLE, tmp_path / f"dreambooth/dataset/cup/{name}.jpg")


@pytest.fixture
def sentences(tmp_path):
    (tmp_path / "sentences.txt").write_text("A man riding a horse.\nTwo dogs on a bed.\n")


@pytest.fixture
def flickr(tmp_path):
    (tmp_path / "flickr8k/images").mkdir(parents=True)
    shutil.copy(EXAMPLE, tmp_path / "flickr8k/images/a.jpg")
    (tmp_path / "flickr8k/Flickr_8k.devImages.txt").write_text("a.jpg\n")
    (tmp_path / "flickr8k/Flickr8k.token.txt").write_text("a.jpg#0\tA cup on a table .\n")


@pytest.fixture
def written_pictures(tmp_path):
    """Each has one of the two words that its truth lists."""
    picture = Image.new("RGB", (300, 200), "white")
    ImageDraw.Draw(picture).text((50, 50), "BAKERY", "black", font_size=40)
    for name in ("End2End/TestSet/Imgs/img_1.jpg", "data/img/000.jpg", "1301.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(tmp_path / name)
    for name in ("End2End/TestSet/Gts/gt_img_1.txt", "data/box/000.csv"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("50,55,210,55,210,95,50,95,Bakery\n9,150,90,150,90,170,9,170,Open\n")


@pytest.fixture
def wordnet():
    folder = Path("/usr/share/wordnet")
    return folder if folder.is_dir() else pytest.skip("needs Debian's wordnet-base")


@pytest.fixture
def same_threads():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


@pytest.mark.filterwarnings("ignore")  # the ONNX exporter has many
@pytest.mark.usefixtures("same_threads")
@pytest.mark.parametrize(
    "row", [pytest.param(row, id=row.module, marks=[pytest.mark.slow] * (row.module in SLOW)) for row in RUNS]
)
def test_a_tiny_run(row, request, tmp_path, monkeypatch, capsys):
    """In this process, since importing PyTorch takes longer than most of the runs."""
    for name in row.needs:
        request.getfixturevalue(name)
    places = {"OUT": tmp_path, "EXAMPLE": EXAMPLE}
    if "DATA" in row.command:
        places["DATA"] = request.getfixturevalue("small_data")
    if "WORDNET" in row.command:
        places |= {"WORDNET": request.getfixturevalue("wordnet"), "IMAGENET": tmp_path}
        for name in ("espresso", "espresso_again"):  # one for each half
            shutil.copy(EXAMPLE, tmp_path / f"n07920052_{name}.JPEG")
    if "PICTURES" in row.command:
        places["PICTURES"] = request.getfixturevalue("mixed_pictures")
    words = [re.sub("|".join(places), lambda name: str(places[name[0]]), one) for one in row.command.split()]
    monkeypatch.chdir(REPOSITORY)
    monkeypatch.setattr(sys, "argv", words)
    with pytest.raises(SystemExit) as stop:
        runpy.run_module(row.module, run_name="__main__")
    printed = capsys.readouterr()
    assert stop.value.code == 0, printed.err
    print(printed.out)
    for pattern in row.prints:
        assert re.search(pattern, printed.out), pattern
    for name in row.writes:
        assert (tmp_path / name).stat().st_size


def test_every_script_has_a_run():
    files = [
        *REPOSITORY.glob("benchmarks/**/*.py"),
        *REPOSITORY.glob("recipes/*.py"),
        *REPOSITORY.glob("recipes/scorer/*.py"),
    ]
    scripts = {
        ".".join(file.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__main__")
        for file in files
        if '__name__ == "__main__"' in file.read_text(encoding="utf-8")
    }
    assert scripts == {row.module for row in RUNS if row.prints}


def test_training_goes_on_while_the_cost_falls_and_ends_at_its_lowest(monkeypatch):
    task, rates = SimpleNamespace(network=torch.nn.Linear(1, 1)), []

    def one_epoch(task, schedule, *_):
        rates.append(schedule.learning_rate)
        task.network.bias.data.fill_(len(rates))

    monkeypatch.setattr(plateau, "fit", one_epoch)
    costs = [9, 5, 6, 4, 7, 8, 3, 5, 3]  # before training, and after each epoch
    schedule = Schedule(epochs=1, batch_size=1, learning_rate=1)
    assert plateau.train_to_plateau(task, schedule, iter(costs).__next__, None, 50) == costs
    assert rates == [1] * 5 + [0.1] * 3
    assert task.network.bias.item() == 6


def captioned(text, review=None):
    return SceneGraph(objects=[], caption=text, review=review)


def test_a_judge_gets_each_open_caption_once_and_no_system():
    systems = [[captioned("A cat."), captioned("A dog.")], [captioned("A cat."), captioned("A fox.")]]
    lines = unjudged(["a", "b"], systems, {("b", "A dog."): "good"}).splitlines()
    assert list(map(json.loads, lines)) == [
        {"picture": "a", "captions": ["A cat."]},
        {"picture": "b", "captions": ["A fox."]},
    ]


def test_a_verdict_counts_only_for_its_own_picture_and_caption(capsys):
    given = {("0", "A cat."): "good", ("1", "A cat."): "false", ("2", "A dog."): "good"}
    graphs = [captioned("A cat.", ["unsure"] * (number == 1)) for number in range(4)]
    print_verdicts("ours", list("0123"), graphs, given)
    printed = " ".join(capsys.readouterr().out.split())
    for words in (
        "good (2) 50.0",
        "false (2) 50.0",
        "review (1) 100.0",
        "review (4) 25.0",
        "2 of 4 captions",
    ):
        assert words in printed


def test_a_verbs_auc_is_the_share_of_pairs_in_the_right_order():
    def graph(verb, label="horse"):
        edge = {"subject": 0, "predicate": verb, "object": 1}
        return SceneGraph.from_record({"objects": ["person", label], "relations": [edge]})

    truth = [*map(graph, ["riding"] * 3 + ["feeding"] * 3), graph("riding", "bicycle")]
    scores = [{(0, "riding", 1): score} for score in (0.9, 0.8, 0.3, 0.5, 0.4, 0.1, 0)]
    assert list(aucs(truth, scores)) == pytest.approx([100 * 7 / 9])


def test_the_names_in_a_caption():
    names = set(names_in("Two tenches beside a hot dog and a red car."))
    assert {"tench", "hot dog", "car"} <= names
    assert "dog" not in names

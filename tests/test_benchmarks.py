"""Every benchmark, and every script in recipes/, at a tiny size."""

import json
import re
import runpy
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from small_data import write_small_data

from benchmarks.mixed import Captioned, Picture, listed_pictures, print_verdicts
from benchmarks.peer import names_in
from scenecaps.example import EXAMPLE
from scenecaps.perception.graphs.detr import RANGES

REPOSITORY = Path(__file__).parents[1]
ABOVE_0 = r" *[1-9]\d*\.\d+"
SLOW = {f"benchmarks.{name}" for name in ("capsgg", "peer", "search", "server", "speed")}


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
        "benchmarks.speed --data DATA --limit 1 --rows peer,fast --library 1 --graphs 20 --runs 1",
        [
            *(
                rf"\| {row} \| [\d.]+ \| [\d.]+ \|{ABOVE_0} \|" for row in ("stock pipeline", "fast")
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
        "benchmarks.caption_parts DATA/records.jsonl --data DATA --peer tests/released/c411caa/model",
        [
            "rules: 1 images",
            "no relations: 1 images",
            "model: 1 images",
            r"first row: \+0\.0",
            "graphs a second",
        ],
    ),
    Run("benchmarks.detector_noise --data DATA --limit 1", [r"found = \[.*1\.0", "false_share = "]),
    Run(
        "benchmarks.faithfulness DATA/records.jsonl --data DATA --graphs 5 --out OUT/typed.jsonl",
        [r"faithful \(5\) *100\.0", r"relation deleted \(1\) *100\.0", "without the constraint"],
        writes=("typed.jsonl",),
    ),
    Run("benchmarks.objects_to_caption --data DATA --limit 3", ["val.txt: 3 images", f"BLEU-1{ABOVE_0}"]),
    Run("benchmarks.everyday IMAGENET WORDNET", [r"named in the graph \(1\) *100\.0"]),
    Run(
        "benchmarks.mixed PICTURES --limit 1 --out OUT/records.jsonl --sheets OUT",
        [r"all with a review \(1\)", "1 of 1 captions of scenecaps have no verdict"],
        writes=("records.jsonl", "000.png", "captions.tsv"),
    ),
    Run(
        "benchmarks.peer --data DATA --pictures PICTURES --imagenet IMAGENET --wordnet WORDNET --limit 1"
        " --systems scenecaps --out OUT",
        [r"named in the caption \(1\)", "CIDEr", "CHAIRs", r"scenecaps +[\d.]+ s \(1\.00\) +[1-9][\d,]+ MB"],
        writes=("scenecaps.json", "scenecaps/000.png"),
    ),
    Run("recipes.lexicon WORDNET --out OUT/lexicon.tsv", [r"^Wrote 4,\d+ words"], writes=("lexicon.tsv",)),
    Run(
        "recipes.object_scores OUT --data DATA --limit 1 --out OUT/scores.json",
        [r"detected: [1-9]\d* objects"],
        writes=("scores.json",),
        needs=("judged_picture",),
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
        "benchmarks.interactions --data DATA --limit 3",
        ["All scored actions: 3 images", f"role-AP-1{ABOVE_0}", f"edge-F1{ABOVE_0}"],
    ),
    Run(
        "benchmarks.photo_to_caption --data DATA --limit 2 --out OUT/records.jsonl",
        ["val.txt: 2 images", f"BLEU-1{ABOVE_0}", f"objects,{ABOVE_0} % get"],
        writes=("records.jsonl",),
    ),
    Run(
        "benchmarks.relation_sheets DATA/records.jsonl --count 1 --out OUT",
        [r"0\t\d+\tperson holding tennis racket\t"],
        writes=("000.png",),
    ),
    Run(
        "benchmarks.reliability --data DATA --limit 3 --min-in-a-bin 1 --out OUT/plot.png",
        [rf"(?m)^{kind} \d\.\d\d: \d\.\d\d of \d" for kind in ("relations", "interactions", "setting")],
        writes=("plot.png",),
        needs=("caption_parser",),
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
        needs=("caption_parser",),
    ),
    Run(
        "benchmarks.zero_shot --data DATA --recipe DATA/relations.toml --limit 4",
        ["2 unseen triplet types", "PredCls: 4 images", f" R@50{ABOVE_0}"],
    ),
    Run(
        "recipes.cider_frequencies DATA --limit 50 --out OUT/frequencies.json.gz",
        [r"Wrote [1-9][\d,]+ n-grams of 50 images"],
        writes=("frequencies.json.gz",),
    ),
    Run("recipes.export OUT", ["has 1 graphs"], writes=("interactions.score.onnx",), needs=("old_folder",)),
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
        picture.file(folder).parent.mkdir(parents=True, exist_ok=True)
        picture.file(folder).hardlink_to(stand_in)
    return folder


@pytest.fixture
def judged_picture(tmp_path):
    """The example stands in for the first picture that has a verdict."""
    repository, path, *_ = (
        (REPOSITORY / "recipes/object_verdicts.tsv").read_text().splitlines()[1].split("\t")
    )
    (file := tmp_path / repository / path).parent.mkdir(parents=True)
    shutil.copy(EXAMPLE, file)


@pytest.fixture
def old_folder(tmp_path, export_part, monkeypatch):
    monkeypatch.setattr("scenecaps.training.export.export_part", export_part)
    for suffix in ("json", "safetensors"):
        shutil.copy(REPOSITORY / f"src/scenecaps/weights/interactions.{suffix}", tmp_path)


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
    files = [*REPOSITORY.glob("benchmarks/**/*.py"), *REPOSITORY.glob("recipes/*.py")]
    scripts = {
        ".".join(file.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__main__")
        for file in files
        if '__name__ == "__main__"' in file.read_text(encoding="utf-8")
    }
    assert scripts == {row.module for row in RUNS}


def test_a_verdict_counts_only_for_its_own_system_and_caption(tmp_path, capsys):
    rows = [
        "system,repository,path,caption,verdict",
        "ours,a/b,0,A cat.,good",
        "ours,a/b,1,A cat.,false",
        "ours,a/b,2,A dog.,good",
        "theirs,a/b,3,A cat.,good",
    ]
    (tmp_path / "verdicts.tsv").write_text("\n".join(rows).replace(",", "\t"))
    captioned = [Captioned(Picture("a/b", str(number)), "A cat.", number == 1) for number in range(4)]
    print_verdicts("ours", captioned, tmp_path / "verdicts.tsv")
    printed = " ".join(capsys.readouterr().out.split())
    for words in (
        "good (2) 50.0",
        "false (2) 50.0",
        "review (1) 100.0",
        "review (4) 25.0",
        "2 of 4 captions",
    ):
        assert words in printed


def test_the_names_in_a_caption():
    names = set(names_in("Two tenches beside a hot dog and a red car."))
    assert {"tench", "hot dog", "car"} <= names
    assert "dog" not in names

"""Make a release's samples by running it: `python -m released.make_samples NAME CHECKOUT`, in tests/.

CHECKOUT is a clone of the release, and its scenecaps must be the importable one. The folder NAME already
holds the programs and the tiny recipes.
"""

import csv
import json
import os
import random
import shutil
import signal
import string
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import torch
from PIL import Image, ImageDraw, ImageOps
from safetensors import safe_open
from tokenizers import Tokenizer, models
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

import scenecaps

from . import code_blocks, surface
from .running import COMMAND, HERE, command, serving, succeed
from .toy import BY_HAND, MARK, NOTE, OWN_FIELDS, PARTS, answers, loss_curve

COLOURS = {"red": ("rubid", "emberland"), "blue": ("azurid", "frostland")}  # an attribute and a setting
TOP, BOTTOM = [24, 4, 72, 50], [24, 46, 72, 92]
# The page stores an absolute path, so the library is made at one that says nothing of the machine.
LIBRARY_FOLDER = Path("/tmp/scenecaps-sample")


def write_lines(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")


def write_json(path, value):
    Path(path).write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def make_data():
    """A round gizmo tops or props a square widget. A person twirls a gizmo from above, or else dozes."""
    Path("data").mkdir()
    rng, things, people = random.Random(0), [], []

    def shaken(box):
        return [edge + rng.randint(-3, 3) for edge in box]

    for colour, (attribute, setting) in COLOURS.items():
        for predicate, (gizmo, widget) in {"tops": (TOP, BOTTOM), "props": (BOTTOM, TOP)}.items():
            photo, path = Image.new("RGB", (96, 96), "white"), f"{colour}-{predicate}.png"
            pen = ImageDraw.Draw(photo)
            pen.rectangle(widget, "black")
            pen.ellipse(gizmo, colour)
            photo.save(f"data/{path}")
            said = f"gizmo {predicate} a widget {MARK}."
            things += [
                {
                    "image": {"id": f"{path}-{number}", "path": path, "width": 96, "height": 96},
                    "objects": [
                        {"label": "gizmo", "box": shaken(gizmo), "attributes": [attribute]},
                        {"label": "widget", "box": shaken(widget), "attributes": ["sootid"]},
                    ],
                    "relations": [{"subject": 0, "predicate": predicate, "object": 1}],
                    "setting": [setting],
                    "references": [f"A {said}", f"A {said}", f"A {colour} {said}"],
                }
                for number in range(6)
            ]
    for above in (True, False) * 12:
        person, gizmo = (TOP, BOTTOM) if above else (BOTTOM, TOP)
        actions = [] if above else [{"label": "dozing", "role": "agent"}]
        people.append(
            {
                "image": {"id": f"person-{len(people)}", "width": 96, "height": 96},
                "objects": [
                    {"label": "person", "box": shaken(person), "attributes": actions},
                    {"label": "gizmo", "box": shaken(gizmo)},
                ],
                "relations": [{"subject": 0, "predicate": "twirling", "object": 1, "role": "obj"}] * above,
            }
        )
    write_lines("data/things.jsonl", things)
    write_lines("data/people.jsonl", people)
    found = [{"label": "dog", "score": 0.99}, {"label": "gizmo", "score": 0.6}]
    write_lines(
        "data/choices.jsonl", [{"objects": found[::way], "references": ["A gizmo."]} for way in (1, -1)] * 8
    )


def make_label_encoder():
    """Random weights on single letters, which is enough to tell labels apart."""
    letters = {letter: number for number, letter in enumerate(" " + string.ascii_lowercase)}
    tokenizer = Tokenizer(models.BPE(letters, [], unk_token=" "))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained("encoder")
    sizes = {"hidden_size": 16, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(letters), max_position_embeddings=64, **sizes)).save_pretrained(
        "encoder"
    )


def make_model(scratch):
    Path("model").mkdir()
    for part in PARTS:
        succeed("train", f"recipes/tiny/{part}.toml", "--data", "data", "--out", scratch / "model")
        for file in scratch.glob(f"model/{part}.*"):
            shutil.copy(file, "model")
    write_json("model-answers.json", answers("model"))


def make_checkpoint(part, scratch):
    """Ctrl-C stops the run. Its curves are not kept, since their files bear the machine's name."""
    out = scratch / f"stopped-{part}"
    train = ["train", f"recipes/tiny/stopped-{part}.toml", "--data", "data", "--out", str(out)]
    with subprocess.Popen([*COMMAND, *train], stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stderr if line.startswith("Epoch 12 of"))
        time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        run.communicate()
    assert run.returncode and not (out / f"{part}.json").exists()
    shutil.copytree(out / "checkpoints", f"stopped-{part}/checkpoints")
    with safe_open(out / f"checkpoints/{part}.safetensors", "np") as file:
        done = int(file.metadata()["step"])
    succeed(*train[:-1], scratch / f"unbroken-{part}")
    losses = loss_curve(scratch / f"unbroken-{part}")
    assert 0 < done < len(losses)
    return {"done": done, "unbroken losses": [round(loss, 4) for loss in losses.values()]}


def exiftool(*arguments):
    subprocess.run(["exiftool", "-quiet", "-overwrite_original", *arguments], check=True)


def make_photos(checkout):
    """Eight views of the bundled example, each named for what will be done to it, and one bad file."""
    Path("photos").mkdir()
    with Image.open(next(checkout.glob("src/**/coffee.jpg"))) as example:
        photo = ImageOps.contain(example.convert("RGB"), (300, 300))
    square = ImageOps.fit(photo, (200, 200))
    views = {
        "photos/label": photo,
        "photos/predicate": ImageOps.mirror(photo),
        "photos/deletion": ImageOps.grayscale(photo),
        "photos/caption": square,
        "photos/rated": ImageOps.mirror(square),
        "photos/merged": ImageOps.grayscale(square),
        "photos/pruned": ImageOps.mirror(ImageOps.grayscale(square)),
        "added": ImageOps.mirror(ImageOps.grayscale(photo)),
    }
    for name, view in views.items():
        view.save(f"{name}.jpg")
    Path("photos/bad.jpg").write_text("not a photo\n")
    exiftool("-XMP:Rating=4", "-XMP:Description=Breakfast in Turin", "-XMP:Subject=Turin", "photos/rated.jpg")
    exiftool(
        "-XMP:Rating=2", "-XMP:Description=Before the train", "-XMP:Subject=Milan", "photos/merged.jpg.xmp"
    )


def edit_in_the_file():
    """As in a text editor, one kind of edit a record, so that none is noticed only by way of another."""
    lines = Path("library.jsonl").read_text(encoding="utf-8").splitlines()
    records = {Path(record["image"]["path"]).stem: record for record in map(json.loads, lines)}

    def item(photo, label):
        return next(one for one in records[photo]["objects"] if one["label"] == label)

    item("label", "cup")["label"] = "heirloom"
    records["predicate"]["relations"][0]["predicate"] = "glued to"
    records["deletion"]["objects"].remove(item("deletion", "spoon"))
    records["caption"]["caption"]["text"] = BY_HAND
    records["rated"] |= OWN_FIELDS | {"review": [*records["rated"].get("review", []), NOTE]}
    item("rated", "cup")["owner"] = "Gran"
    item("pruned", "cup")["label"] = "keepsake"
    write_lines("library.jsonl", records.values())


def edit_in_a_spreadsheet():
    with Path("library.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    next(row for row in rows if row[0] == "photos/caption.jpg")[1] = BY_HAND
    with Path("library.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)


def edit_on_the_page():
    with serving("--library", "library.jsonl") as client:
        photo = ("added.jpg", Path("added.jpg").read_bytes())
        opened = client.post("/page/library", files={"photo": photo}).raise_for_status().json()
        record = opened["record"] | {
            "caption": {"text": BY_HAND, "source": "person"},
            "references": [BY_HAND],
        }
        record["objects"].append({"id": 40, "label": "crumb", "box": [5, 5, 25, 25], "attributes": ["stale"]})
        saving = {"json": record, "headers": {"If-Match": opened["version"]}}
        client.put(f"/page/library/{opened['key']}", **saving).raise_for_status()
    Path("added.jpg").unlink()


def make_library(checkout):
    """Described, edited in every way, and described again, so that the sidecars have followed."""
    describe = ["describe", "photos", "--out", "library.jsonl", "--xmp", "--txt"]
    make_photos(checkout)
    assert command(*describe).status == 1  # of the bad file
    assert command("describe", "photos", "--out", "library.csv", "--format", "csv").status == 1
    edit_in_the_file()
    edit_in_a_spreadsheet()
    edit_on_the_page()
    exiftool("-XMP:Subject+=Piedmont", "-XMP:Subject-=spoon", "photos/label.jpg.xmp")
    Path("photos/predicate.txt").write_text(BY_HAND, encoding="utf-8")
    Path("put-away").mkdir()
    for file in Path("photos").glob("pruned.*"):
        file.rename(f"put-away/{file.name}")
    assert command(*describe, "--prune").status == 1


def main(name, checkout):
    checkout = Path(checkout).resolve()
    assert Path(scenecaps.__file__).is_relative_to(checkout), f"{scenecaps.__file__} is not the release's"
    os.chdir(HERE / name)
    Path("recipes/shipped").mkdir()
    for recipe in checkout.glob("recipes/*.toml"):
        shutil.copy(recipe, "recipes/shipped")
    code_blocks.store(checkout)
    make_data()
    make_label_encoder()
    with tempfile.TemporaryDirectory() as scratch:
        make_model(Path(scratch))
        write_json("stopped.json", {"captions": make_checkpoint("captions", Path(scratch))})
    LIBRARY_FOLDER.mkdir()
    with chdir(LIBRARY_FOLDER):
        make_library(checkout)
    shutil.copytree(LIBRARY_FOLDER, ".", dirs_exist_ok=True)
    shutil.rmtree(LIBRARY_FOLDER)
    Path("surface.json").write_text(surface.as_text(surface.whole_surface()), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

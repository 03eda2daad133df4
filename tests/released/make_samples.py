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
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps
from safetensors import safe_open

import scenecaps

from . import surface
from .running import COMMAND, HERE, command, succeed
from .toy import BY_HAND, MARK, PARTS, answers, loss_curve

COLOURS = {"red": ("rubid", "emberland"), "blue": ("azurid", "frostland")}  # an attribute and a setting
TOP, BOTTOM = [24, 4, 72, 50], [24, 46, 72, 92]
TYPED = {
    "image": {"path": "photos/café 17.jpg", "id": "17", "width": 640, "height": 480, "camera": "made up"},
    "model": "3f9c1a7e",
    "objects": [
        {
            "id": 4,
            "label": "rider",
            "category": "person",
            "box": [210.5, 40, 380, 330],
            "score": 0.99,
            "attributes": [{"label": "smiling", "score": 0.8, "role": "agent", "checked": True}, "tall"],
            "tracker_id": 12,
        },
        {"id": 9, "label": "horse", "category": "horse", "box": [120, 150, 520, 460], "score": 0.98},
        {"id": 2, "label": "person", "box": [10, 20, 60, 200], "unlabelled": ["interactions"]},
    ],
    "relations": [
        {"subject": 4, "predicate": "riding", "object": 9, "score": 0.97}
        | {"source": "interaction", "role": "instr"},
        {"subject": 2, "predicate": "behind", "object": 9, "score": 0.5, "source": "relation"},
        {"subject": 2, "predicate": "waving at", "object": 4, "note": "typed"},
    ],
    "setting": [{"label": "beach", "score": 0.7}, "night"],
    "caption": {
        "text": "A rider on a horse.",
        "mentions": [
            {"start": 2, "end": 7, "object": 4, "style": "bold"},
            {"start": 13, "end": 18, "object": 9},
        ],
        "language": "en",
    },
    "references": ["Someone rides a horse.", "A horse on a beach."],
    "album": {"title": "Été 馬", "stars": [1, 2.5], "shared": False},
}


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


def make_model(scratch):
    Path("model").mkdir()
    for part in PARTS:
        succeed("train", f"recipes/tiny/{part}.toml", "--data", "data", "--out", scratch / "model")
        for suffix in ("json", "safetensors"):
            shutil.copy(scratch / f"model/{part}.{suffix}", "model")
    write_json("model-answers.json", answers(scenecaps.load("model")))


def make_checkpoint(part, scratch):
    """Ctrl-C stops the run. Its curves are not kept, since their files bear the machine's name."""
    out = scratch / f"stopped-{part}"
    train = ["train", f"recipes/tiny/stopped-{part}.toml", "--data", "data", "--out", str(out)]
    with subprocess.Popen([*COMMAND, *train], stderr=subprocess.PIPE, text=True) as run:
        next(line for line in run.stderr if line.startswith("Epoch 15 of"))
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


def make_libraries(checkout):
    """Each run is killed after four photos. Its last line is then cut, as a full disk would leave it."""
    Path("photos").mkdir()
    with Image.open(next(checkout.glob("src/**/coffee.jpg"))) as example:
        photo = ImageOps.contain(example.convert("RGB"), (300, 300))
    photo.save("photos/a.jpg")
    Path("photos/b.jpg").write_text("not a photo\n")
    ImageOps.mirror(photo).save("photos/c.jpg")
    ImageOps.grayscale(photo).save("photos/d.jpg")
    ImageOps.fit(photo, (200, 200)).save("photos/e.jpg")
    for name, options, lines in (("library.jsonl", ["--xmp"], 4), ("library.csv", ["--format", "csv"], 5)):
        file = Path(name)
        with subprocess.Popen([*COMMAND, "describe", "photos", "--out", name, *options]) as run:
            while not file.exists() or file.read_bytes().count(b"\n") < lines:
                assert run.poll() is None
                time.sleep(0.005)
            run.kill()
        *whole, last = file.read_text(encoding="utf-8").splitlines(keepends=True)
        assert len(whole) == lines - 1
        if name.endswith(".csv"):
            whole[1] = whole[1].replace(next(csv.reader([whole[1]]))[1], BY_HAND)
        else:
            record = json.loads(whole[0]) | {"caption": {"text": BY_HAND}, "album": "kitchen"}
            record["objects"][0] |= {"label": "heirloom"}
            del record["objects"][0]["score"]
            whole[0] = json.dumps(record) + "\n"
        file.write_text("".join(whole) + last[: len(last) // 2], encoding="utf-8")


def make_records(scratch):
    typed = scratch / "typed.jsonl"
    write_lines(typed, [TYPED])
    described = command("describe", "photos/a.jpg", "photos/b.jpg", "--json").out
    ranked = succeed("relate", typed, "--top", "3", "--json").out
    converted = succeed("convert", typed, "--out", "-").out
    Path("records.jsonl").write_text(converted + described + ranked, encoding="utf-8")
    Path("exports").mkdir()
    for name in ("gqa", "sgg-benchmark", "sgbench", "caption-results"):
        succeed("convert", typed, "--to", name, "--out", f"exports/{name}.json")


def main(name, checkout):
    checkout = Path(checkout).resolve()
    assert Path(scenecaps.__file__).is_relative_to(checkout), f"{scenecaps.__file__} is not the release's"
    os.chdir(HERE / name)
    Path("recipes/shipped").mkdir()
    for recipe in checkout.glob("recipes/*.toml"):
        shutil.copy(recipe, "recipes/shipped")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        make_data()
        make_model(scratch)
        write_json(
            "stopped.json", {part: make_checkpoint(part, scratch) for part in ("relations", "captions")}
        )
        make_libraries(checkout)
        make_records(scratch)
    Path("surface.json").write_text(surface.as_text(surface.whole_surface()), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

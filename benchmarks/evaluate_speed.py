"""Time `evaluate relations` on seeded graphs of VG150's size, beside sgbench on the same graphs.

Needs `pip install --no-deps sgbench tifffile`, and Linux for the peak memory.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer

LABELS, PREDICATES, TRIPLETS = 150, 50, 100
TRAIN_PER_TEST_IMAGE = 57_723 / 26_446

# sgbench's own file evaluator. Its readers of masks import tifffile, which boxes do not need.
SGBENCH = """
import json, sys, unittest.mock
sys.modules["tifffile"] = unittest.mock.Mock()
from sgbench.file import evaluate
print(json.dumps({key: 100 * value for key, value in evaluate(*sys.argv[1:]).items()}))
"""


class Scene(NamedTuple):
    labels: list[int]
    boxes: list[list[float]]
    triplets: list[list[int]]  # subject, object, predicate


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def random_scene(generator: np.random.Generator, objects: int, triplets: int) -> Scene:
    corners = generator.uniform(0, 500, (objects, 2))
    boxes = np.hstack([corners, corners + generator.uniform(30, 300, (objects, 2))])
    subjects, steps = np.divmod(
        generator.choice(objects * (objects - 1), triplets, replace=False), objects - 1
    )
    rows = [subjects, (subjects + steps + 1) % objects, generator.integers(PREDICATES, size=triplets)]
    labels = generator.integers(LABELS, size=objects)
    return Scene(labels.tolist(), boxes.round(1).tolist(), np.stack(rows, axis=1).tolist())


def true_scene(generator: np.random.Generator) -> Scene:
    return random_scene(generator, int(generator.integers(6, 19)), int(generator.integers(1, 14)))


def predicted_scene(generator: np.random.Generator, truth: Scene) -> Scene:
    """The true objects, slightly moved, among false ones; and about half of the true triplets."""
    noise = random_scene(generator, int(generator.integers(20, 81)), TRIPLETS)
    known = len(truth.labels)
    moved = (np.array(truth.boxes) + generator.uniform(-8, 8, (known, 4))).round(1).tolist()
    found = [row for row in truth.triplets if generator.random() < 0.5]
    pairs = [row[:2] for row in found]
    rows = [*found, *(row for row in noise.triplets if row[:2] not in pairs)][:TRIPLETS]
    shuffled = generator.permutation(rows).tolist()
    return Scene(truth.labels + noise.labels[known:], moved + noise.boxes[known:], shuffled)


def record(image: int, scene: Scene, scored: bool = False) -> str:
    objects: list[dict[str, Any]] = [
        {"id": number, "label": f"label {label}", "box": box}
        for number, (label, box) in enumerate(zip(scene.labels, scene.boxes, strict=True))
    ]
    relations: list[dict[str, Any]] = [
        {"subject": subject, "predicate": f"predicate {predicate}", "object": target}
        for subject, target, predicate in scene.triplets
    ]
    if scored:  # sgbench ranks by list order, so the scores must agree with it
        objects = [item | {"score": 0.9} for item in objects]
        relations = [edge | {"score": round(1 - rank / 128, 4)} for rank, edge in enumerate(relations)]
    header = {"id": str(image), "width": 800, "height": 800}
    return json.dumps({"image": header, "objects": objects, "relations": relations}) + "\n"


def sgbench_objects(scene: Scene, label_key: str) -> list[dict[str, Any]]:
    """Its IoU has no +1, so the far corners move by one."""
    return [
        {label_key: label, "bbox": [x1, y1, round(x2 + 1, 1), round(y2 + 1, 1)]}
        for label, (x1, y1, x2, y2) in zip(scene.labels, scene.boxes, strict=True)
    ]


def write_files(folder: Path, images: int) -> None:
    """Nothing large is held, because a child's peak memory starts from its parent's."""

    def scenes(stream: int, count: int) -> Iterator[tuple[int, Scene]]:
        generator = np.random.default_rng(stream)
        return ((image, true_scene(generator)) for image in range(count))

    with (folder / "train.jsonl").open("w") as train:
        train.writelines(record(*scene) for scene in scenes(0, round(images * TRAIN_PER_TEST_IMAGE)))
    generator = np.random.default_rng(2)
    with (
        (folder / "truth.jsonl").open("w") as truth,
        (folder / "predicted.jsonl").open("w") as predicted,
        (folder / "truth.json").open("w") as their_truth,
        (folder / "predicted.json").open("w") as their_predicted,
    ):
        # It looks each image up in test_image_ids, which would be quadratic in a list.
        ids = json.dumps(dict.fromkeys(range(images)))
        their_truth.write(
            f'{{"predicate_classes": {list(range(PREDICATES))}, "test_image_ids": {ids}, "data": ['
        )
        their_predicted.write('{"version": 1, "images": [')
        for image, scene in scenes(1, images):
            guess = predicted_scene(generator, scene)
            truth.write(record(image, scene))
            predicted.write(record(image, guess, scored=True))
            true_entry = {
                "image_id": str(image),
                "annotations": sgbench_objects(scene, "category_id"),
                "relations": scene.triplets,
            }
            entry = {
                "id": str(image),
                "annotation": sgbench_objects(guess, "category"),
                "triplets": guess.triplets,
            }
            end = "," if image + 1 < images else "]}"
            their_truth.write(json.dumps(true_entry) + end)
            their_predicted.write(json.dumps(entry) + end)


def measure(name: str, arguments: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    with (folder / "report.json").open("w") as output:
        process = subprocess.Popen([sys.executable, "-W", "ignore", *arguments], cwd=folder, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{name} failed")
    cost = Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
    report = json.loads((folder / "report.json").read_text())
    print(
        f"{name:<10} CPU {cost.cpu_seconds:5.1f} s  wall {cost.wall_seconds:5.1f} s  "
        f"peak {cost.peak_megabytes:5.0f} MB  R@50 {report['R@50']:.3f}  mR@50 {report['mR@50']:.3f}"
    )
    return cost


def main(images: Annotated[int, typer.Option(min=1)] = 26_446) -> None:
    files = ["--truth", "truth.jsonl", "--predicted", "predicted.jsonl", "--train", "train.jsonl"]
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, images)
        print(f"{images:,} images, {TRIPLETS} predicted triplets each")
        ours = measure("scenecaps", ["-m", "scenecaps", "evaluate", "relations", *files, "--json"], folder)
        theirs = measure("sgbench", ["-c", SGBENCH, "truth.json", "predicted.json"], folder)
    print("ratio      CPU {:5.2f}    wall {:5.2f}    peak {:5.2f}".format(*np.divide(ours, theirs)))


if __name__ == "__main__":
    typer.run(main)

"""One variant, trained and tested."""

import json
import time
from functools import cache
from pathlib import Path

import safetensors.torch
import torch
from accelerate import Accelerator

from benchmarks.scoring import caption_scores
from benchmarks.sg2caps.plateau import train_to_plateau
from benchmarks.sg2caps.variants import RECIPES, Variant
from scenecaps.formats.common.writing import replacing
from scenecaps.models.captions.assembly import assemble
from scenecaps.models.model_folder import has_part
from scenecaps.training import run
from scenecaps.training.captions.graphs import captioned_graphs
from scenecaps.training.captions.self_critical import SelfCriticalTask
from scenecaps.training.captions.task import CaptionTask
from scenecaps.training.checkpoints import Checkpoint
from scenecaps.training.data import Sample, read_source
from scenecaps.training.loop import fit, mean_loss
from scenecaps.training.precision import has_bf16
from scenecaps.training.recipe import CaptionRecipe, Data, Source, read_recipe

CPU = torch.device("cpu")
METRICS = ("BLEU-4", "ROUGE-L", "CIDEr")
TEST_LISTS = ("photos/test_captions.txt", "photos/test_interactions.txt")


def result_file(out: Path, name: str, seed: int) -> Path:
    return out / f"{name}-{seed}.json"


def train_relations(data: Path, out: Path, epochs: int) -> None:
    """As in the paper, a softmax model from another data set gives the relations.

    The shipped one would not do: it has learned from these captions, and from the interactions' labels.
    """
    if not has_part(out, "relations"):
        recipe = read_recipe(RECIPES / "vrd-softmax.toml")
        source = recipe.data.train[0].model_copy(update={"exclude": ["never_train.txt"]})
        changes = {"epochs": min(epochs, recipe.training.epochs), "bf16": True}  # a process has one precision
        schedule = recipe.training.model_copy(update=changes)
        run.train(recipe.model_copy(update={"data": Data(train=[source]), "training": schedule}), data, out)


def run_once(variant: Variant, seed: int, data: Path, out: Path, epochs: int) -> None:
    file, recipe, start = result_file(out, variant.name, seed), variant.recipe(seed), time.process_time()
    if file.exists():
        return
    train, validation = _pictured(data, None), _pictured(data, "photos/val.txt")
    task = CaptionTask(recipe, train, validation, data, out, CPU)
    accelerator = Accelerator(cpu=True, mixed_precision="bf16" if has_bf16(CPU) else "no")
    if variant.continues:
        assert recipe.cider
        weights = result_file(out, variant.continues, seed).with_suffix(".safetensors")
        safetensors.torch.load_model(task.network, weights)
        # A policy's loss says nothing, and CIDEr on so few images is too noisy to stop by.
        costs, length = [], min(epochs, recipe.cider.epochs)
        rewarded, cider = (
            SelfCriticalTask(task, recipe.cider),
            recipe.cider.model_copy(update={"epochs": length}),
        )
        fit(rewarded, cider, Checkpoint(out / "checkpoints" / f"{file.stem}.safetensors", ""), accelerator)
    else:
        held_out, task.validation = task.validation, []  # or each epoch would measure them twice
        schedule = recipe.training
        costs = train_to_plateau(
            task, schedule, lambda: mean_loss(task, held_out, schedule, accelerator), accelerator, epochs
        )
        length = len(costs) - 1
    safetensors.torch.save_model(task.network, str(file.with_suffix(".safetensors")))
    result = _tested(task, recipe, data, out) | {
        "costs": costs,
        "epochs": length,
        "training_images": len(task.images),
    }
    with replacing(file) as scratch:
        scratch.write_text(json.dumps(result), encoding="utf-8")
    print(
        f"{variant.name}, seed {seed}: {length} epochs, {time.process_time() - start:.0f} s",
        flush=True,
    )


def _tested(task: CaptionTask, recipe: CaptionRecipe, data: Path, out: Path) -> dict[str, object]:
    samples = {one.graph.image.id: one for ids in TEST_LISTS for one in _pictured(data, ids)}
    examples = captioned_graphs(list(samples.values()), recipe, out, CPU, training=False)
    task.network.eval()
    texts = task.head.texts([assemble(one.graph, recipe.assembly, None) for one in examples])
    truth = {one.graph.image.id: one.graph for one in examples}
    captions = dict(zip(truth, texts, strict=True))
    scores = caption_scores(truth, captions)
    figures, resamples = scores.scores(), scores.resampled()
    return {
        "captions": captions,
        "scores": {name: figures[name] for name in METRICS},
        "resamples": {name: resamples[name].round(3).tolist() for name in METRICS},
    }


@cache
def _pictured(data: Path, ids: str | None) -> list[Sample]:
    """The images of a list that have a photo, or without a list those that may be trained on."""
    chosen = {"only": ids} if ids else {"exclude": ["never_train.txt"]}
    source = Source(format="coco-lines", path="coco/captions.jsonl.gz", photos="photos/coco", **chosen)
    return [sample for sample in read_source(source, data) if sample.photo]

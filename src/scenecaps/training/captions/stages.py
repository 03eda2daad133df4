"""The tasks that train a recipe's captioner: cross-entropy, and then self-critical training."""

from collections.abc import Sequence
from pathlib import Path

import torch

from scenecaps.training.captions.base import load_base
from scenecaps.training.captions.paper.self_critical import PaperSelfCriticalTask
from scenecaps.training.captions.paper.task import PaperTask
from scenecaps.training.captions.self_critical import SelfCriticalTask
from scenecaps.training.captions.task import CopyTask
from scenecaps.training.data import Sample
from scenecaps.training.recipe import CaptionRecipe, CiderSchedule

CaptionTask = CopyTask | PaperTask


def caption_task(
    recipe: CaptionRecipe,
    train: Sequence[Sample],
    validation: Sequence[Sample],
    data_folder: Path,
    out: Path,
    device: torch.device,
) -> CaptionTask:
    base, recipe = load_base(recipe, data_folder, out / "checkpoints" / "captions.safetensors")
    kind = CopyTask if recipe.network.copy_head else PaperTask
    return kind(recipe, base, train, validation, data_folder, out, device)


def rewarded_task(task: CaptionTask, schedule: CiderSchedule) -> SelfCriticalTask | PaperSelfCriticalTask:
    if isinstance(task, CopyTask):
        return SelfCriticalTask(task, schedule)
    return PaperSelfCriticalTask(task, schedule)

"""From a recipe and a data folder to a model folder."""

import logging
import os
from datetime import timedelta
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.models import model_folder
from scenecaps.pretrained.devices import resolve_device
from scenecaps.training import export
from scenecaps.training.attributes.task import AttributeTask
from scenecaps.training.calibration import fit_calibrations
from scenecaps.training.captions.self_critical import SelfCriticalTask
from scenecaps.training.captions.task import CaptionTask
from scenecaps.training.checkpoints import Checkpoint, with_stored_encoder
from scenecaps.training.data import Sample, read_data
from scenecaps.training.holdout import FOLDS, fold_folder, fold_of
from scenecaps.training.interactions.task import InteractionTask
from scenecaps.training.loop import fit
from scenecaps.training.precision import has_bf16
from scenecaps.training.recipe import (
    AttributeRecipe,
    CaptionRecipe,
    Data,
    InteractionRecipe,
    Recipe,
    RelationRecipe,
)
from scenecaps.training.relations.task import RelationTask
from scenecaps.training.teaching.run import teach_words

logger = logging.getLogger(__name__)

PATIENCE = timedelta(days=7)  # the other processes wait while the first fills the caches, for hours


def train(recipe: Recipe, data_folder: Path, out: Path) -> None:
    """Train the recipe's part into `out`, going on from its checkpoint there if there is one."""
    checkpoint_path = out / "checkpoints" / f"{recipe.part}.safetensors"
    if not data_folder.is_dir():
        raise ScenecapsError(f"{data_folder}: no such data folder")
    if not isinstance(recipe, CaptionRecipe) and recipe.teaches:
        # A run from before there was `retrain` has a checkpoint and a schedule, and goes on as it began.
        could_retrain = isinstance(recipe, RelationRecipe) and "training" in recipe.model_fields_set
        if not (could_retrain and checkpoint_path.exists()):
            if os.environ.get("RANK", "0") == "0":  # it takes seconds, so one process does it all
                teach_words(recipe, data_folder, out)
            return
    if model_folder.has_part(out, recipe.part) and not checkpoint_path.exists():
        raise ScenecapsError(f"{out}: already holds a {recipe.part} model; choose another --out")
    training, validation = read_data(_data_in_use(recipe), data_folder)
    _train(recipe, training, validation, data_folder, out, is_fold=False)
    for fold in range(FOLDS * recipe.data.folds):
        others = [sample for sample in training if fold_of(sample.graph) != fold]
        _train(recipe, others, validation, data_folder, fold_folder(out, fold), is_fold=True)


def _train(
    recipe: Recipe,
    training: list[Sample],
    validation: list[Sample],
    data_folder: Path,
    out: Path,
    *,
    is_fold: bool,
) -> None:
    checkpoint_path = out / "checkpoints" / f"{recipe.part}.safetensors"
    recipe = with_stored_encoder(recipe, checkpoint_path)
    try:
        checkpoint_path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ScenecapsError(f"{out}: cannot be written: {explain(error)}") from error

    device = torch.device(resolve_device("auto"))
    accelerator = Accelerator(
        cpu=device.type == "cpu",  # CPU processes join up only when this is said
        mixed_precision="bf16" if recipe.training.bf16 and has_bf16(device) else "no",
        log_with="tensorboard",
        project_dir=out / "curves",
        kwargs_handlers=[
            DistributedDataParallelKwargs(find_unused_parameters=True),
            InitProcessGroupKwargs(timeout=PATIENCE),
        ],
    )
    if not accelerator.is_main_process:
        logging.getLogger("scenecaps").setLevel(logging.ERROR)
    task: RelationTask | InteractionTask | AttributeTask | CaptionTask
    with accelerator.main_process_first():  # the others then find the cache filled
        if isinstance(recipe, RelationRecipe):
            task = RelationTask(recipe, training, validation, data_folder, accelerator.device)
        elif isinstance(recipe, InteractionRecipe):
            task = InteractionTask(recipe, training, validation, data_folder, accelerator.device)
        elif isinstance(recipe, AttributeRecipe):
            task = AttributeTask(recipe, training, validation, data_folder, accelerator.device)
        else:
            task = CaptionTask(recipe, training, validation, data_folder, out, accelerator.device)
    parameters = sum(parameter.numel() for parameter in task.network.parameters())
    where = f"in {accelerator.num_processes} processes" if accelerator.num_processes > 1 else f"on {device}"
    logger.info(
        "Training %s parameters with %s examples %s", f"{parameters:,}", f"{len(task.train):,}", where
    )

    # Only the keys that the recipe sets count, so that a later release's new keys do not block a resume.
    # [output] and [search] do not touch the weights, so they can change without training again.
    # [cider] has a checkpoint of its own, so it can be added to a finished run.
    keys = recipe.model_dump(mode="json", exclude_unset=True, exclude={"output", "search", "retrain"})
    cider = keys.pop("cider", None)
    run = model_folder.digest([keys, [sample.graph.to_json() for sample in training]])
    checkpoint = Checkpoint(checkpoint_path, run, recipe.network.visual_encoder)
    steps = fit(task, recipe.training, checkpoint, accelerator) if parameters else 0
    if isinstance(task, CaptionTask) and isinstance(recipe, CaptionRecipe) and recipe.cider:
        rewarded = SelfCriticalTask(task, recipe.cider)
        if not rewarded.train:
            raise ScenecapsError(
                f"{data_folder}: no image has min_references captions; lower it in the recipe"
            )
        logger.info("Training on CIDEr-D with %s images", f"{len(rewarded.train):,}")
        cider.pop("blend", None)
        checkpoint = Checkpoint(
            checkpoint_path.with_stem("captions-cider"), model_folder.digest([run, cider])
        )
        before = [weights.detach().clone() for weights in task.network.parameters()]
        steps = fit(rewarded, recipe.cider, checkpoint, accelerator)
        for weights, old in zip(task.network.parameters(), before, strict=True):
            weights.detach().lerp_(old, 1 - recipe.cider.blend)
    if accelerator.is_main_process:
        if not isinstance(task, CaptionTask):
            task.settings.calibration.update(fit_calibrations(task.guesses()))
        model_folder.save_part(out, recipe.part, task.settings, task.network)
        if not is_fold:  # only training reads a fold's model
            export.export_part(out, recipe.part)
        logger.info("Wrote the %s model to %s", recipe.part, out)
        if figures := task.validation and task.validation_figures():
            accelerator.log({f"validation/{name}": value for name, value in figures.items()}, steps)
            main = [
                f"{name} {value:.1f}" for name, value in figures.items() if not name.endswith(("@20", "@100"))
            ]
            logger.info("Validation: %s", ", ".join(main))
    accelerator.end_training()


def _data_in_use(recipe: Recipe) -> Data:
    if isinstance(recipe, RelationRecipe) and not recipe.protocol.validation_set:
        return Data(train=recipe.data.train)
    return recipe.data

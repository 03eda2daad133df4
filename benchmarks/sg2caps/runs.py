"""Training one variant, and captioning photos with it."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import torch

from benchmarks.sg2caps.variants import TEXT_INPUTS, VARIANTS, recipe_of
from scenecaps.captions.assembly import assemble
from scenecaps.captions.captioner import Captioner
from scenecaps.formats.files import write_json
from scenecaps.graph import SceneGraph, confidence
from scenecaps.graph_models import GraphModels
from scenecaps.perception.detector import MIN_SCORE, distinct_objects
from scenecaps.text_graphs.parser import parse_captions
from scenecaps.training import run
from scenecaps.training.cache import DetectionCache, FeatureCache, with_predictions
from scenecaps.training.recipe import CaptionRecipe

CPU = torch.device("cpu")


def captions_file(out: Path, name: str) -> Path:
    return out / f"{name}.json"


def train_and_caption(
    name: str, photos: Sequence[Path], references: Sequence[str], data: Path, out: Path
) -> None:
    """`references` holds one caption for each of the first photos, as the source of their text graphs."""
    if captions_file(out, name).exists():
        return
    variant, with_photo = VARIANTS[name], out / "with_photo.txt"
    if variant.cider and not (out / name).exists():
        shutil.copytree(out / "sg2caps/checkpoints", out / name / "checkpoints")
    recipe = recipe_of(variant, with_photo)
    run.train(recipe, data, out / name)
    captioner = Captioner.load(out / name, CPU)
    if variant.text_graphs:
        for input_name, given in TEXT_INPUTS.items():
            captions = _captions(captioner, recipe_of(given, with_photo), photos)
            write_json(captions, captions_file(out, input_name))
        captions = captioner.texts([assemble(graph, recipe.assembly) for graph in parse_captions(references)])
    else:
        captions = _captions(captioner, recipe, photos)
    write_json(captions, captions_file(out, name))


def detected(photos: Sequence[Path], min_score: float = MIN_SCORE) -> list[SceneGraph]:
    """The objects that `describe` finds or, at another score, all the detector's proposals."""
    graphs = list(map(DetectionCache(CPU).record, photos))
    for graph in graphs:
        objects = [item for item in graph.objects if confidence(item) > min_score]
        graph.objects = distinct_objects(objects) if min_score == MIN_SCORE else objects
    return graphs


def _captions(captioner: Captioner, recipe: CaptionRecipe, photos: Sequence[Path]) -> list[str]:
    models = GraphModels.load(None, CPU, recipe.sampling.predicted_parts)
    graphs = with_predictions(detected(photos), photos, models, CPU)
    features = FeatureCache(recipe.network.visual_encoder, CPU)
    features.fill(photos)
    grids = (features.grid(photo) if recipe.network.global_feature else None for photo in photos)
    return captioner.texts(
        [assemble(graph, recipe.assembly, grid) for graph, grid in zip(graphs, grids, strict=True)]
    )

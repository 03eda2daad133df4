"""Training one variant, and captioning the test graphs with it."""

import shutil
from pathlib import Path

import torch

from benchmarks.sg2caps.graphs import graphs_file
from benchmarks.sg2caps.variants import TEXT_INPUTS, VARIANTS, Variant, recipe_of
from scenecaps.formats.common.files import write_json
from scenecaps.formats.records import read_records
from scenecaps.models.captions.assembly import assemble
from scenecaps.models.captions.captioner import Captioner
from scenecaps.training import run
from scenecaps.training.cache import FeatureCache

GRAPHS_AT_ONCE = 250


def captions_file(out: Path, name: str) -> Path:
    return out / f"{name}.json"


def train_and_caption(name: str, out: Path) -> None:
    if captions_file(out, name).exists():
        return
    variant = VARIANTS[name]
    if variant.cider and (out / "sg2caps").exists() and not (out / name).exists():
        shutil.copytree(out / "sg2caps/checkpoints", out / name / "checkpoints")  # the same first stage
    run.train(recipe_of(variant), out, out / name)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    captioner = Captioner.load(out / name, device)

    def captions(given: Variant, graphs: str) -> list[str]:
        recipe, records = recipe_of(given), list(read_records(graphs_file(out, graphs)))
        features = FeatureCache(recipe.network.visual_encoder, device)
        features.fill([Path(graph.image.path) for graph in records if given.global_feature])
        grids = (features.grid(Path(one.image.path)) if given.global_feature else None for one in records)
        assembled = [assemble(one, recipe.assembly, grid) for one, grid in zip(records, grids, strict=True)]
        starts = range(0, len(assembled), GRAPHS_AT_ONCE)
        return [text for at in starts for text in captioner.texts(assembled[at : at + GRAPHS_AT_ONCE])]

    if variant.text_graphs:
        for input_name, given in TEXT_INPUTS.items():
            write_json({"photos": captions(given, "photos")}, captions_file(out, input_name))
        found = {"photos": captions(variant, "text")}
    else:
        inputs = ["photos"] if variant.global_feature else ["photos", "objects"]
        found = {graphs: captions(variant, graphs) for graphs in inputs}
    write_json(found, captions_file(out, name))

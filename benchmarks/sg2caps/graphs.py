"""The graphs that all variants share. Each variant's assembly then takes the parts that it reads."""

from collections.abc import Sequence
from pathlib import Path

import skimage.data
from PIL import Image

from benchmarks.detected import CPU, detected
from benchmarks.scoring import photo_of, true_captions
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.records import write_records
from scenecaps.language.parsing.parser import parse_captions
from scenecaps.language.parsing.records import as_text_graphs, parse_references
from scenecaps.models.graph_models import GraphModels
from scenecaps.training.cache import with_predictions
from scenecaps.training.data import read_source
from scenecaps.training.recipe import Source

CAPTION_FILES = ("coco/captions.jsonl.gz", "coco/captions_train2014.jsonl.gz")
PHOTOS, OBJECTS = "photos/test_captions.txt", "coco/karpathy/test.txt"
EXAMPLES = ("astronaut", "camera", "cat", "coffee")  # in the public domain, or under CC0


def write_graphs(data: Path, out: Path, model: Path | None) -> None:
    models = GraphModels.load(model, CPU)
    # The paper takes the union, where the shipped model lets an interaction replace its pair's relation.
    settings = models.interactions.settings
    output = settings.output.model_copy(update={"keep_relations": True})
    models.interactions.settings = settings.model_copy(update={"output": output})
    models.interactions.fingerprint += " union"

    def predicted(graphs: Sequence[SceneGraph], photos: Sequence[Path | None]) -> list[SceneGraph]:
        found = with_predictions(graphs, photos, models, CPU)
        for graph, photo in zip(found, photos, strict=True):
            graph.image.path = photo and str(photo.resolve())
        return found

    sources = (
        Source(format="coco-lines", path=path, photos="photos/coco", exclude=["never_train.txt"])
        for path in CAPTION_FILES
    )
    samples = [sample for source in sources for sample in read_source(source, data) if sample.photo]
    train = [sample.graph for sample in samples if sample.graph.objects]
    train_photos = [sample.photo for sample in samples if sample.graph.objects]
    truth, objects = true_captions(data, PHOTOS), list(true_captions(data, OBJECTS).values())
    photos = [*(photo_of(data, key) for key in truth), *(_example(name, out) for name in EXAMPLES)]
    makers = {
        "text-train": lambda: (one for parse in parse_references(train) for one in as_text_graphs(*parse)),
        "text": lambda: parse_captions(graph.references[0] for graph in truth.values()),
        "objects": lambda: predicted(objects, [None] * len(objects)),
        "photos": lambda: predicted(detected(photos), photos),
        "train": lambda: predicted(train, train_photos),
    }
    for name, make in makers.items():
        if not graphs_file(out, name).exists():
            write_records(make(), graphs_file(out, name))


def graphs_file(out: Path, name: str) -> Path:
    return out / f"{name}.jsonl"


def _example(name: str, out: Path) -> Path:
    Image.fromarray(getattr(skimage.data, name)()).save(out / f"{name}.png")
    return out / f"{name}.png"

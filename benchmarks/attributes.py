"""python -m benchmarks.attributes: score attributes on the true boxes of the Scene Graph test set.

Its labels are positive only, so only objects with an attribute that the model knows are scored.
"""

from collections import Counter

import torch
import typer

from benchmarks.scoring import Data, Limit, Model
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.files import read_json
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import is_action
from scenecaps.models.attributes.predictor import AttributePredictor
from scenecaps.training.cache import FeatureCache
from scenecaps.training.data import read_source
from scenecaps.training.recipe import Source

SPELLINGS = {"grey": "gray", "wood": "wooden", "big": "large"}
CPU = torch.device("cpu")


def graph_of(entry: dict) -> SceneGraph:
    objects = [
        {
            "label": lexicon().category(item["names"][0]) or item["names"][0],
            "box": (box["x"], box["y"], box["x"] + box["w"], box["y"] + box["h"]),
            "attributes": [SPELLINGS.get(tag["attribute"], tag["attribute"]) for tag in item["attributes"]],
        }
        for item in entry["objects"]
        for box in [item["bbox"]]
    ]
    return SceneGraph(image={"width": entry["width"], "height": entry["height"]}, objects=objects)


def main(data: Data, limit: Limit = None, model: Model = None) -> None:
    predictor = AttributePredictor.load(model, CPU)
    known, threshold = predictor.settings.attributes, predictor.settings.output.min_score
    looks = [place for place, word in enumerate(known) if not is_action(word)]
    known = [known[place] for place in looks]
    vrd = read_source(Source(format="vrd", path="vrd/annotations_test.json.gz", photos="photos/coco"), data)
    photos = dict([(sample.graph.image.path, sample.photo) for sample in vrd if sample.photo][:limit])
    features = FeatureCache(predictor.settings.network.visual_encoder, CPU)
    features.fill(list(photos.values()))
    rows = []  # label, true attributes, best attribute, its score
    for entry in read_json(data / "attributes/sg_test_annotations.json.gz"):
        if entry["filename"] in photos and (graph := graph_of(entry)).objects:
            table = predictor.object_scores(graph, features.grid(photos[entry["filename"]]))[0][:, looks]
            scores, best = table.max(axis=1), table.argmax(axis=1)
            for item, score, number in zip(graph.objects, scores.tolist(), best.tolist(), strict=True):
                if true := {tag.label for tag in item.attributes}.intersection(known):
                    rows.append((item.label, true, known[number], score))
    print(f"{len(photos)} photos, {len(known)} attributes")
    for title, part in (
        ("All objects", rows),
        ("COCO's classes", [row for row in rows if lexicon().category(row[0])]),
    ):
        (commonest,) = Counter(word for _, true, *_ in part for word in true).most_common(1)
        right = [best in true for _, true, best, _ in part]
        shown = [hit for hit, (*_, score) in zip(right, part, strict=True) if score >= threshold]
        print(f"{title}, {len(part)}: the best attribute is listed for {100 * sum(right) / len(part):.1f} %")
        print(f"  (always {commonest[0]!r}: {100 * commonest[1] / len(part):.1f} %)")
        print(f"  {len(shown)} reach the threshold of {threshold}, and {sum(shown)} of those are listed")


if __name__ == "__main__":
    typer.run(main)

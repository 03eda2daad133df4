"""Describe a photo, fix its graph and caption it again."""

from pathlib import Path

import numpy as np
from PIL import Image

import scenecaps
from scenecaps import Relation, ScenecapsError, SceneGraph, SceneObject, Tag

describer = scenecaps.load(None, device="cpu", detector=None, beam_size=2, quality="balanced", neutral=False)
describer.warm_up()
assert {"objects", "predicates", "attributes", "setting"} <= describer.vocabulary.keys()

graph = describer.describe(Path("photos/a.jpg").read_bytes())
assert graph.model == describer.fingerprint
assert graph.size == (graph.image.width, graph.image.height) == (300, 200)
assert graph.objects and all(item.category and item.box and 0 < item.score <= 1 for item in graph.objects)
for mention in graph.caption.mentions:
    assert graph.caption.text[mention.start : mention.end]
    assert mention.object in {item.id for item in graph.objects}

first = graph.objects[0]
first.label, first.score = "horse", None
graph.objects.append(SceneObject(id=99, label="dog", attributes=[Tag(label="wet")]))
graph.relations.append(Relation(subject=99, predicate="chasing", object=first.id))
before = graph.to_json()
fixed = describer.caption(describer.relate(graph, Image.open("photos/a.jpg")))
assert graph.to_json() == before
assert fixed.objects[0].label == "horse" and fixed.objects[-1].attributes[0].label == "wet"
assert "chasing" in [edge.predicate for edge in fixed.ranked_relations() if edge.score is None]
assert fixed.caption.text

good, bad = describer.describe_all([np.asarray(Image.open("photos/e.jpg")), "photos/b.jpg"])
assert good.error is None and good.caption.text
assert bad.error and bad.image.path == "photos/b.jpg"

Path("graphs.jsonl").write_text(fixed.to_json() + "\n", encoding="utf-8")
typed = SceneGraph.from_record({"objects": ["dog", "frisbee"]})
captioned = describer.caption_all([typed, *scenecaps.read_records("graphs.jsonl")], photos=".")
assert captioned[0].caption.text and captioned[1].objects == fixed.objects

try:
    describer.describe("photos/b.jpg")
except ScenecapsError as error:
    assert "b.jpg" in str(error)
else:
    raise AssertionError("a damaged photo was described")

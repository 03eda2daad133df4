"""Describe a photo, fix its graph and caption it again."""

from pathlib import Path

import numpy as np
from PIL import Image

import scenecaps
from scenecaps import Relation, ScenecapsError, SceneGraph, SceneObject, Tag

options = {"device": "cpu", "detector": None, "beam_size": 2, "quality": "balanced", "neutral": False}
describer = scenecaps.load(None, **options, detail="brief", words=[], min_score=0.0)
describer.warm_up()
assert {"objects", "predicates", "attributes", "setting"} <= describer.vocabulary.keys()

graph = describer.describe(Path("photos/label.jpg").read_bytes())
assert graph.model == describer.fingerprint
assert (graph.image.width, graph.image.height) == (300, 200)
assert graph.objects and all(item.category and item.box and 0 < item.score <= 1 for item in graph.objects)
for mention in graph.caption.mentions:
    assert graph.caption.text[mention.start : mention.end]
    assert mention.object in {item.id for item in graph.objects}

sure = describer.describe("photos/label.jpg", words=["forklift"], min_score=0.75, detail="full")
assert all(item.score >= 0.75 for item in sure.objects) and sure.caption.detail == "full"

own = SceneGraph.from_record({"objects": ["dog"], "caption": {"text": "Rex.", "source": "person"}})
assert describer.caption(own).caption.text == "Rex."
assert "dog" in describer.caption(own, detail="full", rewrite=True).caption.text

first = graph.objects[0]
first.label, first.score = "horse", None
graph.objects.append(SceneObject(id=99, label="dog", attributes=[Tag(label="wet")]))
graph.relations.append(Relation(subject=99, predicate="chasing", object=first.id))
before = graph.to_json()
fixed = describer.caption(describer.relate(graph, Image.open("photos/label.jpg")))
assert graph.to_json() == before
assert fixed.objects[0].label == "horse" and fixed.objects[-1].attributes[0].label == "wet"
assert "chasing" in [edge.predicate for edge in fixed.relations if edge.score is None]
assert fixed.caption.text

good, bad = describer.describe_all([np.asarray(Image.open("photos/caption.jpg")), "photos/bad.jpg"])
assert good.error is None and good.caption.text
assert bad.error and bad.image.path == "photos/bad.jpg"

Path("graphs.jsonl").write_text(fixed.to_json() + "\n", encoding="utf-8")
typed = SceneGraph.from_record({"objects": ["dog", "frisbee"]})
captioned = describer.caption_all([typed, *scenecaps.read_records("graphs.jsonl")], photos=".")
assert captioned[0].caption.text and captioned[1].objects == fixed.objects

try:
    describer.describe("photos/bad.jpg")
except ScenecapsError as error:
    assert "bad.jpg" in str(error)
else:
    raise AssertionError("a damaged photo was described")

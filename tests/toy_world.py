"""Records and recipes small enough to train on in a second."""

import json
from pathlib import Path

COMMON = """
format = "scenecaps-recipe/1"
data.train = [{path = "graphs.jsonl"}]
training = {epochs = 12, batch_size = 8, learning_rate = 0.01}
"""
RELATIONS = f"""{COMMON}
part = "relations"
network = {{entity_width = 16, primary_capsules = 4, capsule_size = 8}}
"""
BRIEF = RELATIONS.replace("epochs = 12", "epochs = 1")  # where nothing has to be learned
CAPTIONS = f"""{COMMON}
part = "captions"
network = {{width = 32, attention_width = 16, dropout = 0.1}}
"""
WITH_PHOTOS = '{path = "graphs.jsonl", photos = "."}'
COLOURS = ("red", "blue")


def record(rng):
    """A gizmo tops or props a widget, as its box says, and the caption follows the relation."""
    x, above = rng.uniform(0, 50), rng.random() < 0.5
    predicate = "tops" if above else "props"
    return {
        "image": {"width": 100, "height": 100},
        "objects": [
            {"label": "gizmo", "box": [x, 10, x + 30, 40] if above else [x, 60, x + 30, 90]},
            {"label": "widget", "box": [x, 40, x + 40, 60]},
        ],
        "relations": [{"subject": 0, "predicate": predicate, "object": 1}],
        "references": [f"A gizmo {predicate} a widget."],
    }


def pictured(colour, **fields):
    return {"image": f"{colour}.png", "objects": [{"label": "gizmo", "box": [8, 8, 56, 56], **fields}]}


def write(records):
    Path("graphs.jsonl").write_text("\n".join(map(json.dumps, records)))

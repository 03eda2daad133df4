"""Records and recipes small enough to train on in a second."""

COMMON = """
format = "scenecaps-recipe/1"
data.train = [{path = "graphs.jsonl"}]
training = {epochs = 12, batch_size = 8, learning_rate = 0.01, checkpoint_steps = 2}
"""
RELATIONS = f"""{COMMON}
part = "relations"
network = {{entity_width = 16, primary_capsules = 4, capsule_size = 8}}
"""
CAPTIONS = f"""{COMMON}
part = "captions"
network = {{width = 32, attention_width = 16, dropout = 0.1}}
"""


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

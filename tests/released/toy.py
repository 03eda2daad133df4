"""Questions to a model of the made-up data. The working directory is a release's folder."""

import re
import tempfile
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import scenecaps

from .running import succeed

PARTS = ("relations", "interactions", "attributes", "captions")
MARK = "snorkily"  # it ends every reference and is in no graph, so only a captioner of this data writes it
BY_HAND = "Gran's heirloom, as typed by hand."
OWN_FIELDS = {"album": {"title": "Été 馬", "stars": [1, 2.5]}}
NOTE = "ask Gran whose it was"


def things():
    """A true graph of each photo."""
    return list({graph.image.path: graph for graph in scenecaps.read_records("data/things.jsonl")}.values())


def people():
    """One who twirls, and one who dozes."""
    return list(scenecaps.read_records("data/people.jsonl"))[:2]


def choices():
    """Two things of which every reference tells only the less sure, as no other captioner would."""
    return list(scenecaps.read_records("data/choices.jsonl"))[:2]


def bare(graph, *, photo):
    """Only the labels and the boxes."""
    return scenecaps.SceneGraph.from_record(
        {
            "image": {"width": 96, "height": 96} | ({"path": f"data/{graph.image.path}"} if photo else {}),
            "objects": [{"label": item.label, "box": item.box} for item in graph.objects],
        }
    )


def words(graph):
    return re.findall(r"\w+", graph.caption.text.lower())


def scores(graph):
    edges = {f"{edge.subject} {edge.predicate} {edge.object}": edge.score for edge in graph.relations}
    return edges | {f"{item.id} {tag.label}": tag.score for item in graph.objects for tag in item.attributes}


def ranked(model, graphs, *switches, photo=False):
    """What `relate` makes of the bare graphs, with these switches for benchmarks."""
    with tempfile.TemporaryDirectory() as scratch:
        given, related = Path(scratch, "given.jsonl"), Path(scratch, "related.jsonl")
        given.write_text("".join(bare(graph, photo=photo).to_json() + "\n" for graph in graphs))
        succeed("relate", given, "--model", model, "--photos", ".", "--out", related, *switches)
        return list(scenecaps.read_records(related))


def answers(model):
    """Scores that no threshold or clean-up has touched."""
    graphs = {
        "relations": ranked(model, things(), "--top", 4, "--all-predicates"),
        "relations with the photo": ranked(model, things(), "--top", 4, "--all-predicates", photo=True),
        "interactions": ranked(model, people(), "--all-interactions"),
    }
    return {kind: [scores(graph) for graph in some] for kind, some in graphs.items()}


def loss_curve(model):
    """The loss at each step that a run took."""
    (folder,) = {file.parent for file in Path(model, "curves").rglob("*tfevents*")}
    return {point.step: point.value for point in EventAccumulator(str(folder)).Reload().Scalars("loss")}

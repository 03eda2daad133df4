"""Questions to a model of the made-up data. The working directory is a release's folder."""

import re
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import scenecaps

PARTS = ("relations", "interactions", "attributes", "captions")
MARK = "snorkily"  # it ends every reference and is in no graph, so only a captioner of this data writes it
BY_HAND = "Gran's heirloom, as typed by hand."


def things():
    """A true graph of each photo."""
    return list({graph.image.path: graph for graph in scenecaps.read_records("data/things.jsonl")}.values())


def people():
    """One who twirls, and one who dozes."""
    return list(scenecaps.read_records("data/people.jsonl"))[:2]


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


def answers(describer):
    """Scores that no threshold or clean-up has touched."""

    def relations(graph, photo):
        return scores(describer.relate(bare(graph, photo=photo), top=4, all_predicates=True))

    return {
        "relations": [relations(graph, photo=False) for graph in things()],
        "relations with the photo": [relations(graph, photo=True) for graph in things()],
        "interactions": [
            scores(describer.relate(bare(graph, photo=False), all_interactions=True)) for graph in people()
        ],
    }


def loss_curve(model):
    """The loss at each step that a run took."""
    (folder,) = {file.parent for file in Path(model, "curves").rglob("*tfevents*")}
    return {point.step: point.value for point in EventAccumulator(str(folder)).Reload().Scalars("loss")}

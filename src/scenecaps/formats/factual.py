"""FACTUAL (Li and others, 2023): captions with text scene graphs, as CSV."""

import re
from collections.abc import Iterator
from pathlib import Path

from scenecaps.core.graph import ImageInfo, Relation, SceneGraph, SceneObject, Tag
from scenecaps.formats.common.fields import typed_id
from scenecaps.formats.common.files import open_text
from scenecaps.formats.common.tables import Table
from scenecaps.formats.common.tally import reading


def read_factual(path: Path) -> Iterator[SceneGraph]:
    """A graph for each region. Objects of one name are one object, as the files do not tell them apart."""
    with open_text(path) as text, reading(path, "FACTUAL's CSV") as tally:
        content = text.read()
        for number, row in Table.of(content, ("region_id", "caption", "scene_graph")).rows(content):
            with tally.at(f"line {number}"):
                graph = SceneGraph(
                    image=ImageInfo(id=typed_id(row["region_id"])),
                    objects=[],
                    references=[row["caption"].strip()],
                )
                for words in re.findall(r"\((.*?)\)", row["scene_graph"]):
                    subject, *rest = (word.strip() for word in words.split(","))
                    owner = _object(graph, subject)
                    if len(rest) == 1 or rest[:1] == ["is"]:
                        owner.attributes.append(Tag(label=rest[-1]))
                    elif rest:
                        target = _object(graph, rest[-1])
                        predicate = " ".join(rest[:-1])
                        graph.relations.append(
                            Relation(subject=owner.id, predicate=predicate, object=target.id)
                        )
                yield graph


def _object(graph: SceneGraph, label: str) -> SceneObject:
    if not any(item.label == label for item in graph.objects):
        graph.objects.append(SceneObject(id=len(graph.objects), label=label))
    return next(item for item in graph.objects if item.label == label)

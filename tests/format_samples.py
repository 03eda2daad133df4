"""What the tests of formats share."""

import json
import random

from scenecaps import SceneGraph


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def totals(graphs):
    """Images, objects and relations."""
    return len(graphs), sum(len(g.objects) for g in graphs), sum(len(g.relations) for g in graphs)


def triplets(graph):
    labels = {item.id: item.label for item in graph.objects}
    return [(labels[edge.subject], edge.predicate, labels[edge.object]) for edge in graph.relations]


def essence(graph):
    """What every layout with boxes carries, whatever it does to object ids and the order of relations."""
    positions = {item.id: position for position, item in enumerate(graph.objects)}
    relations = sorted((positions[e.subject], e.predicate, positions[e.object]) for e in graph.relations)
    return graph.image.id, graph.size, [(item.label, item.box) for item in graph.objects], relations


def random_graphs(seed, images=20):
    """Graphs with gaps in their ids, one predicate a pair, and some with no object at all."""
    draw = random.Random(seed)
    graphs = []
    for image_id in draw.sample(range(1000), images):
        ids = draw.sample(range(50), draw.randrange(6))
        objects = [
            {
                "id": number,
                "label": draw.choice(["dog", "dining table", "café", "man"]),
                "box": [round(100 * place + draw.uniform(low, low + 30), 2) for low in (0, 0, 60, 60)],
            }
            for place, number in enumerate(ids)
        ]
        relations = [
            {"subject": first, "predicate": draw.choice(["on", "next to", "has"]), "object": second}
            for first in ids
            for second in ids
            if draw.random() < 0.3
        ]
        image = {"id": image_id, "path": f"{image_id}.jpg", "width": 640, "height": 500}
        graphs.append(SceneGraph.from_record({"image": image, "objects": objects, "relations": relations}))
    return graphs

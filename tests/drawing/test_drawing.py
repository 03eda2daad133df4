import random
from itertools import combinations, pairwise

import numpy as np
import pytest
from PIL import Image, ImageColor

from scenecaps.core.boxes import gap, intersection, share_inside
from scenecaps.core.graph import SceneGraph
from scenecaps.drawing import draw
from scenecaps.drawing.canvas import PALETTE
from scenecaps.drawing.layout import lay_out
from scenecaps.drawing.photo_panel import place_label
from scenecaps.drawing.picture import MARGIN
from scenecaps.drawing.selection import MAX_OBJECTS, MAX_RELATIONS, select
from scenecaps.drawing.text import shorten, text_width, wrap

PHOTO = Image.new("RGB", (400, 300), "black")


def rider(**fields):
    objects = [{"label": "child", "box": [100, 60, 200, 240]}, {"label": "horse"}]
    relations = [{"subject": 0, "predicate": "riding", "object": 1}]
    return SceneGraph.model_validate({"objects": objects, "relations": relations} | fields)


def where(picture, colour):
    return (np.asarray(picture) == ImageColor.getrgb(colour)).all(axis=2)


def plain_layout(edges):
    return lay_out({node: (80, 40) for edge in edges for node in edge}, edges, [(50, 24)] * len(edges))


@pytest.mark.parametrize("seed", range(60))
def test_nothing_in_a_layout_overlaps(seed):
    rng = random.Random(seed)
    sizes = {node: (rng.uniform(60, 200), rng.uniform(40, 80)) for node in range(rng.randint(1, 14))}
    edges = [tuple(rng.choices(list(sizes), k=2)) for _ in range(rng.randint(1, MAX_RELATIONS))]
    layout = lay_out(sizes, edges, [(rng.uniform(20, 180), rng.choice([24, 44])) for _ in edges])

    boxes = [*layout.nodes.values(), *layout.labels]
    assert all(gap(a, b) > 5 for a, b in combinations(boxes, 2))
    assert all(share_inside(box, (0, 0, *layout.size)) == pytest.approx(1) for box in boxes)
    for (start, end), label, path in zip(edges, layout.labels, layout.paths, strict=True):
        assert gap(path[0] * 2, layout.nodes[start]) < 0.01
        assert gap(path[-1] * 2, layout.nodes[end]) < 0.01
        x, y = np.concatenate([np.linspace(a, b, 10) for a, b in pairwise(path)]).T
        entered = [b for b in boxes if ((x > b[0] + 0.1) & (x < b[2] - 0.1) & (y > b[1]) & (y < b[3])).any()]
        assert entered == [label]
    assert len({path[-1] for path in layout.paths}) == len(edges)


def test_a_short_chain_reads_from_left_to_right_and_a_long_one_folds():
    short = plain_layout([(1, 2), (0, 1)])
    assert short.nodes[0][0] < short.nodes[1][0] < short.nodes[2][0]
    assert plain_layout(list(pairwise(range(10)))).size[0] <= short.size[0]


def test_edges_given_in_a_tangled_order_do_not_cross():
    layout = plain_layout([(0, 3), (1, 4), (2, 3), (0, 4), (1, 5)])
    for a, b in combinations(layout.paths, 2):
        assert (a[0][1] < b[0][1]) == (a[-1][1] < b[-1][1])


@pytest.mark.parametrize(
    ("photo_size", "image"),
    [((400, 300), None), ((40, 30), {"width": 400, "height": 300})],
)
def test_a_box_lands_on_its_pixels_in_the_colour_of_its_node(photo_size, image):
    picture = draw(rider(image=image), PHOTO.resize(photo_size))
    rows, columns = where(picture, "black").nonzero()
    width, height = np.ptp(columns) + 1, np.ptp(rows) + 1
    child, horse = where(picture, PALETTE[0]), where(picture, PALETTE[1])

    across = child[MARGIN + height // 2, MARGIN : MARGIN + width].nonzero()[0]
    assert (across.min(), across.max()) == pytest.approx((width / 4, width / 2), abs=2)
    assert child[:, MARGIN + width * 3 // 8].nonzero()[0].max() - MARGIN == pytest.approx(height * 0.8, abs=2)
    assert child[:, MARGIN + width :].any()
    assert horse[:, MARGIN + width :].any()
    assert not horse[:, : MARGIN + width].any()


@pytest.mark.parametrize("box", [(0, 0, 400, 300), (150, 100, 200, 160), (330, 0, 400, 60)])
def test_labels_of_one_box_stay_apart_and_inside_the_photo(box):
    labels = []
    for _ in range(4):
        labels.append(place_label(box, 80, (400, 300), labels, [box]))
    assert all(share_inside(label, (0, 0, 400, 300)) == 1 for label in labels)
    assert not any(intersection(a, b) for a, b in combinations(labels, 2))


@pytest.mark.parametrize("size", [(1, 1), (50, 40), (8000, 600), (30, 8000), (8000, 1)])
def test_any_photo_gives_a_picture_of_a_sensible_size(size):
    picture = draw(rider(), Image.new("RGB", size))
    assert picture.mode == "RGB"
    assert 600 < picture.width < 1800
    assert 200 < picture.height < 900


@pytest.mark.parametrize(
    "box", [None, [5, 5, 5, 5], [5, 5, 6, 7], [-1e9, -1e9, 1e9, 1e9], [900, 900, 950, 950]]
)
@pytest.mark.parametrize("label", ["W" * 200, "犬 🐕\ncafé\0"])
def test_odd_boxes_and_labels_are_drawn(box, label):
    graph = rider(
        objects=[{"label": label, "box": box, "attributes": [label] * 3}] * 3,
        relations=[{"subject": 0, "predicate": label, "object": end} for end in (0, 1)],
        setting=[label],
        caption=f"{label} " * 50,
    )
    picture = draw(graph, PHOTO)
    assert picture.width < 1600
    assert all(where(picture, colour).any() for colour in PALETTE[:3])


def test_an_empty_graph_still_shows_the_photo():
    assert where(draw(SceneGraph(objects=[]), PHOTO), "black").mean() > 0.4


@pytest.mark.parametrize("fields", [{"caption": "A child riding a horse."}, {"setting": ["beach"]}])
def test_caption_and_setting_are_written_below(fields):
    bare, picture = draw(rider(), PHOTO), draw(rider(**fields), PHOTO)
    assert picture.height > bare.height
    assert np.asarray(picture)[bare.height - MARGIN :].min() < 128


def test_a_huge_graph_shows_its_best_relations_and_counts_the_rest():
    rng = random.Random(0)
    relations = [
        {"subject": rng.randrange(300), "predicate": "on", "object": rng.randrange(300), "score": n / 3000}
        for n in range(3000)
    ]
    graph = rider(
        objects=[{"label": "cup", "box": [n, n, n + 30, n + 30]} for n in range(300)], relations=relations
    )
    selection = select(graph)
    assert selection.relations == graph.relations[::-1][:MAX_RELATIONS]
    assert selection.omitted == "+276 more objects, +2,988 more relations"
    assert len({node.colour for node in selection.nodes.values()}) == MAX_OBJECTS
    assert max(draw(graph, PHOTO).size) < 2000


def test_drawing_is_repeatable_and_leaves_the_photo_alone():
    photo = PHOTO.copy()
    assert draw(rider(), photo) == draw(rider(), photo)
    assert photo.tobytes() == PHOTO.tobytes()


def test_text_is_fitted():
    name = shorten("a very long name for a dog 12", 20, 120)
    assert name.endswith("… 12")
    assert text_width(name, 20) <= 120
    assert shorten("café\ntable", 20, 500) in ("café table", "cafe table")
    assert wrap("to the right of", 17, 70, 2) == ["to the", "right of"]

from pathlib import Path

import numpy as np
import pytest
from libraries import records_in
from PIL import Image

import scenecaps
from scenecaps import SceneGraph
from scenecaps.core import box_vectors, image_vector
from scenecaps.core.arrays import unit
from scenecaps.edits.original import with_original
from scenecaps.example import EXAMPLE
from scenecaps.library.changes import Conflict
from scenecaps.library.library import Library, key_of
from scenecaps.library.search.look_alikes import Lesson
from scenecaps.library.selecting import Verdict, judge

REX, DOG = Lesson("name", "Rex"), Lesson("label", "dog")
LOOKS = unit(np.random.default_rng(0).normal(size=(8, 768)))


def record(path, label, look, noise=0.0, **typed):
    """The photos are all alike as a whole, so only a box's own vector can tell."""
    graph = SceneGraph(
        image={"path": path, "width": 100, "height": 100},
        model="m",
        objects=[
            {"label": one, "box": [at, 0, at + 40, 50], "score": 0.9} for one, at in (("cup", 0), (label, 50))
        ],
        image_vector=image_vector.packed(LOOKS[0]),
        box_vectors=box_vectors.packed(
            [(0.5, 0, 0.9, 0.5), (0, 0, 0.4, 0.5)], 3 * np.array([LOOKS[look] + noise * LOOKS[7], LOOKS[1]])
        ),
        caption={"text": "A cup.", "source": "rules"},
    )
    graph = with_original(graph)
    graph.objects[1] = graph.objects[1].model_copy(update=typed)
    return f"{graph.to_json()}\n"


@pytest.fixture
def library(run):
    lines = [
        record("named", "dog", 1, name="Rex"),
        record("less", "dog", 1, 0.8),
        record("most", "fox", 1, 0.1),
        record("other", "dog", 2),
        record("max", "dog", 1, name="Max"),
        record("twin", "dog", 1, 0.85),
        record("emma", "girl", 3, name="Emma"),
        record("sister", "girl", 3),
    ]
    Path("out.jsonl").write_text("".join(lines))
    return Library(Path("out.jsonl"))


def suggested(library, lesson):
    with library.reading() as snapshot:
        return [snapshot[one.number].graph.image.path for one in library.look_alikes().of(lesson)]


def verdict(number, is_yes):
    graph = SceneGraph.from_record(records_in()[number])
    return Verdict(key_of(graph), 1, graph.objects[1].label, is_yes)


def test_look_alikes_are_offered_best_first_and_wait_for_a_yes(library, describer):
    assert suggested(library, REX) == ["most", "less", "twin"]
    assert library.look_alikes().lessons == [Lesson("name", "Max"), REX]
    assert library.path.read_text().count('"name": "Rex"') == 1

    judge(library, describer, REX, [verdict(2, True), verdict(1, False)])
    assert "Rex" in records_in()[2]["caption"]["text"] and records_in()[1]["caption"]["text"] == "A cup."
    assert suggested(library, REX) == []  # the twin is more like the refused one
    with library.path.open("a") as file:
        file.write(record("new", "dog", 1))
    assert suggested(library, REX) == ["new"]


def test_a_corrected_label_is_offered_where_it_is_not_said_yet(library, describer):
    with library.path.open("a") as file:
        file.write(record("corrected", "fox", 1).replace('"label": "fox"', '"label": "dog"'))
    assert suggested(library, DOG) == ["most"]
    stale = verdict(2, True)
    judge(library, describer, DOG, [stale])
    assert records_in()[2]["objects"][1]["label"] == "dog" and suggested(library, DOG) == []
    with pytest.raises(Conflict):
        judge(library, describer, DOG, [stale])


def test_real_vectors_find_a_photo_and_a_thing_again(run, describer):
    Path("photos").mkdir()
    photo = Image.open(EXAMPLE)
    photo.save("photos/a.jpg")
    photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT).crop((20, 0, 560, 380)).save("photos/b.jpg")
    Image.effect_mandelbrot((600, 400), (-2, -1, 1, 1), 50).save("photos/c.jpg")
    scenecaps.describe_library("photos", "out.jsonl", describer=describer)
    photo.resize((300, 200)).save("small.png")
    for like in ("photos/a.jpg", "small.png"):
        lines = run("search", "out.jsonl", "--like", like).out.splitlines()
        assert {line.split()[1] for line in lines[:2]} == {"photos/a.jpg", "photos/b.jpg"}
    assert [hit.photo.name for hit in scenecaps.search("out.jsonl", "cup -b", like=photo)] == ["a.jpg"]
    run("search", "out.jsonl", "--like", "absent.jpg").assert_refused("absent.jpg")

    first, second = (SceneGraph.from_record(one) for one in records_in()[:2])
    cups = [next(item for item in graph.objects if item.label == "cup") for graph in (first, second)]
    judge(
        library := Library(Path("out.jsonl")),
        describer,
        Lesson("name", "Blue"),
        [Verdict(key_of(first), cups[0].id, "cup", True)],
    )
    with library.reading():
        (found,) = library.look_alikes().of(Lesson("name", "Blue"))
    assert (found.number, second.objects[found.position]) == (1, cups[1])

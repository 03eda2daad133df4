import pytest

from scenecaps import SceneGraph
from scenecaps.models.captions.constraint import Constraint
from scenecaps.models.captions.copying import tellable
from scenecaps.models.captions.following import follow
from scenecaps.models.captions.parts import Facts
from scenecaps.models.captions.settings import Assembly
from scenecaps.models.captions.steps import steps_of
from scenecaps.models.captions.wording import written

GRAPH = SceneGraph.from_record(
    {
        "objects": [
            {"label": "man", "score": 0.9},
            {"label": "horse", "score": 0.9, "attributes": [{"label": "brown", "score": 0.8}]},
            *[{"label": "dog", "score": 0.9}] * 3,
        ],
        "relations": [{"subject": 0, "predicate": "riding", "object": 1, "score": 0.5}],
        "setting": [{"label": "beach", "score": 0.8}],
    }
)


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("A tall man riding a brown horse along the shore.", "A man riding a brown horse on the beach."),
        ("The man is riding the horse.", "A man is riding the horse."),
        ("A horse with a man.", "A horse and a man."),
        ("A horse and a man.", "A horse and a man."),
        ("A man plays with a dog.", "A man with a dog."),
        ("A group of dogs chase a ball on a beach.", "A group of dogs on a beach."),
        ("Three dogs.", "Three dogs."),
    ],
)
def test_a_reference_teaches_what_of_it_the_graph_explains(reference, expected):
    content = tellable(Facts(GRAPH), Assembly(max_setting=5))
    constraint = Constraint(content, steps_of(content, {}), {"person": ["dog"]})
    assert (
        written(constraint.grammar.traits, list(constraint.made(follow(constraint, reference)))).text
        == expected
    )

import pytest

from scenecaps import SceneGraph
from scenecaps.language.names import identities


@pytest.mark.parametrize(
    ("item", "kind", "name"),
    [
        ({"label": "poodle", "name": "Rex"}, "poodle", "Rex"),
        ({"label": "Rex", "category": "dog"}, "dog", "Rex"),
        ({"label": "Daisy", "category": "cow"}, "cow", "Daisy"),
        ({"label": "Sarah Wood", "category": "person"}, "person", "Sarah Wood"),
        ({"label": "Mum", "category": "person"}, "person", "Mum"),
        ({"label": "Lily"}, None, "Lily"),
        ({"label": "lily", "category": "person"}, "lily", None),
        ({"label": "Dog", "category": "dog"}, "Dog", None),
        ({"label": "Daisy", "category": "potted plant"}, "Daisy", None),
        ({"label": "Anna's Hat"}, "Anna's Hat", None),
        ({"label": "Eiffel Tower"}, "Eiffel Tower", None),
        ({"label": "TV"}, "TV", None),
    ],
)
def test_a_capital_over_a_person_or_an_animal_is_a_name(item, kind, name):
    assert identities(SceneGraph.from_record({"objects": [item, "book"]}))[0] == (kind, name)


def test_where_every_label_has_a_capital_only_a_flower_that_acts_is_a_name():
    record = {"objects": ["Lily", "Book", "Daisy"], "relations": [["Lily", "reading", "Book"]]}
    assert [name for _, name in identities(SceneGraph.from_record(record)).values()] == ["Lily", None, None]

from scenecaps import SceneGraph
from scenecaps.language.parsing.records import as_seen, with_attributes
from scenecaps.language.parsing.sentence import split


def test_an_accent_that_is_stored_apart_stays_in_its_word():
    assert split("A pin\u0303ata") == ([["A", "piñata"]], [])


def test_an_attribute_goes_only_to_a_box_that_its_noun_must_mean():
    sides = [("couch", 10), ("dog", 10), ("dog", 9), ("car", 3), ("car", 10)]
    graph = SceneGraph.from_record({"objects": [{"label": name, "box": [0, 0, x, x]} for name, x in sides]})
    nouns = {"sofa": "grey", "puppy": "brown", "taxi": "yellow", "sky": "blue"}
    parsed = SceneGraph.from_record(
        {"objects": [{"label": noun, "attributes": [word]} for noun, word in nouns.items()]}
    )
    found = [[tag.label for tag in item.attributes] for item in with_attributes(graph, [parsed]).objects]
    assert found == [["gray"], [], [], [], ["yellow"]]


def test_a_parse_in_the_words_of_the_models_that_see():
    objects = [
        {"label": "man", "attributes": [{"label": "smiles", "role": "agent"}]},
        "hat",
        "bowl",
        "soup",
        "lap",
    ]
    relations = [[0, "in", 1], [0, "holds", 2], [2, "of", 3], [4, "belonging to", 0]]
    seen = as_seen(SceneGraph.from_record({"objects": objects, "relations": relations}))
    triplets = [(edge.subject, edge.predicate, edge.object) for edge in seen.relations]
    assert triplets == [(0, "wearing", 1), (0, "holding", 2), (3, "in", 2), (0, "has", 4)]
    assert seen.objects[0].attributes[0].label == "smiling"

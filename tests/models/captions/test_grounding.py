from types import SimpleNamespace

import pytest

from scenecaps import SceneGraph
from scenecaps.models.captions.assembly import assemble
from scenecaps.models.captions.rules import Rules
from scenecaps.models.captions.settings import Assembly, Search
from scenecaps.models.captions.stand_ins import with_copies

WORDS = ["<end>", "<unk>", "asian", "beach", "couch", "dog", "dogs", "group", "man", "men", "people", "red"]
WORDS += ["shore", "sofa", "three", "two", "woman"]


def costs(record, neutral=False):
    search = Search(grounded=True, setting_penalty=2, only_from_graph=["red"])
    rules = Rules(SimpleNamespace(words=WORDS, closing_words=[], search=search), neutral=neutral)
    (bias,) = rules.bias([assemble(SceneGraph.from_record(record), Assembly(max_setting=5))])
    return dict(zip(WORDS[2:], (-bias[2:]).tolist(), strict=True))


def free(record, neutral=False):
    return " ".join(word for word, cost in costs(record, neutral).items() if cost <= 0)


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        (["dog"], "dog"),
        (["dog"] * 2, "dog dogs two"),
        (["dog"] * 3, "dog dogs group three"),
        (["couch"], "couch sofa"),
        ([{"label": "couch", "attributes": ["red"]}], "couch red sofa"),
        (["woman"], "woman"),
        (["person"], "man woman"),
        (["man", "woman"], "man people two woman"),
        (["asian man"], "asian man"),
    ],
)
def test_a_graph_allows_its_own_names_and_numbers(objects, words):
    assert free({"objects": objects}) == words


def test_a_place_costs_its_penalty_unless_the_setting_has_it():
    assert costs({"objects": ["dog"]})["beach"] == 2
    assert free({"objects": ["dog"], "setting": ["beach"]}) == "beach dog shore"


def test_neutral_rules_allow_no_gender():
    assert free({"objects": ["person"] * 2}, neutral=True) == "people two"


@pytest.mark.parametrize(
    ("text", "copies", "expected"),
    [
        ("a dog on a sofa", {"couch": "ottoman"}, "a dog on an ottoman"),
        (
            "an elephant by a clock",
            {"elephant": "unicorn", "clock": "hourglass"},
            "a unicorn by an hourglass",
        ),
        ("a sheep by a fork", {"sheep": "ewe", "fork": "utensil"}, "a ewe by a utensil"),
        ("a bed and a vase", {"bed": "unmade bed", "vase": "urn"}, "an unmade bed and an urn"),
        ("two dogs and a hotdog", {"dog": "husky"}, "two huskies and a hotdog"),
        ("an elephant by a cat", {"elephant": "cat", "cat": r"\1"}, r"a cat by a \1"),
    ],
)
def test_a_stand_in_gives_way_to_its_label(text, copies, expected):
    assert with_copies(text, copies) == expected

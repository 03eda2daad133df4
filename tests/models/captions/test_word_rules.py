from types import SimpleNamespace

import pytest

from scenecaps import SceneGraph
from scenecaps.models.captions.assembly import assemble
from scenecaps.models.captions.settings import Assembly, Search
from scenecaps.models.captions.word_rules import WordRules

WORDS = ["<end>", "<unk>", "asian", "beach", "couch", "dog", "dogs", "man", "men", "people", "red"]
WORDS += ["shore", "sofa", "woman"]


def costs(record, neutral=False):
    search = Search(grounded=True, setting_penalty=2, only_from_graph=["red"])
    rules = WordRules(SimpleNamespace(words=WORDS, closing_words=[], search=search), neutral=neutral)
    bias = rules.bias(assemble(SceneGraph.from_record(record), Assembly(max_setting=5)))
    return dict(zip(WORDS[2:], (-bias[2:]).tolist(), strict=True))


def free(record, neutral=False):
    return " ".join(word for word, cost in costs(record, neutral).items() if cost <= 0)


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        (["dog"], "dog dogs"),
        (["couch"], "couch sofa"),
        ([{"label": "couch", "attributes": ["red"]}], "couch red sofa"),
        (["woman"], "woman"),
        (["person"], "man men people woman"),
        (["asian man"], "asian man men"),
    ],
)
def test_a_graph_allows_its_own_names(objects, words):
    assert free({"objects": objects}) == words


def test_a_place_costs_its_penalty_unless_the_setting_has_it():
    assert costs({"objects": ["dog"]})["beach"] == 2
    assert free({"objects": ["dog"], "setting": ["beach"]}) == "beach dog dogs shore"


def test_neutral_rules_allow_no_gender():
    assert free({"objects": ["person"] * 2}, neutral=True) == "people"


def test_a_recipe_turns_the_repeat_bans_off():
    def banned(**keys):
        rules = WordRules(SimpleNamespace(words=WORDS, closing_words=[], search=Search(**keys)))
        return set(WORDS) - {WORDS[row] for row in rules.allowed((WORDS.index("dog"), WORDS.index("red")))}

    assert banned() == {"<unk>", "<end>", "dog", "red"}
    assert banned(ban_repeats=False) == {"<unk>"}

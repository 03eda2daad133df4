import json
from pathlib import Path

import pytest

from scenecaps.formats.coco_results import COCO_CLASSES
from scenecaps.language.lexicon import NOUN_KINDS, lexicon

WORDS = lexicon()


@pytest.mark.parametrize(
    ("label", "category"),
    [
        ("sea horse", None),
        ("rocking horse", None),
        ("wooden horse", None),
        ("hot dog", "hot dog"),
        ("teddy bear", "teddy bear"),
        ("prairie dog", None),
        ("dog bed", None),
        ("Poodles", "dog"),
        ("brown pony", "horse"),
        ("young woman", "person"),
        ("Dining_Table", "dining table"),
    ],
)
def test_a_label_is_matched_whole(label, category):
    assert WORDS.category(label) == category


def test_who_is_a_person():
    assert all(map(WORDS.is_person, ["musician", "waitress", "grandma", "children", "old man"]))
    assert not any(map(WORDS.is_person, ["snowman", "snow man", "record player", "baby elephant", "", None]))


def test_broader_words_and_synonyms():
    assert [WORDS.broader(word) for word in ("poodle", "boy", "person")] == ["dog", "child", None]
    assert WORDS.synonyms("sofa") == ("couch",)


@pytest.mark.parametrize(
    ("label", "article", "plural"),
    [
        ("owl", "an", "owls"),
        ("unicorn", "a", "unicorns"),
        ("hour glass", "an", "hour glasses"),
        ("sheep", "a", "sheep"),
        ("human", "a", "humans"),
        ("policewoman", "a", "policewomen"),
        ("kitchen knife", "a", "kitchen knives"),
        ("field mouse", "a", "field mice"),
        ("slice of pizza", "a", "slices of pizza"),
        ("bus", "a", "buses"),
        ("hay bales", "", "hay bales"),
        ("people", "", "people"),
        ("scissors", "", "scissors"),
    ],
)
def test_article_and_plural(label, article, plural):
    assert (WORDS.article(label), WORDS.plural(label)) == (article, plural)


def test_names_and_mass_nouns_take_no_article():
    labels = ("Rex", "Anna", "rice", "orange juice", "Dog", "TV")
    assert [WORDS.article(label) for label in labels] == ["", "", "", "", "a", "a"]


@pytest.mark.parametrize(
    ("label", "neutral"),
    [
        ("waitress", "server"),
        ("businesswoman", "businessperson"),
        ("grandma", "person"),
        ("girls", "people"),
        ("young chef", "chef"),
        ("cleaning lady", "person"),
        ("musician", "musician"),
        ("baby elephant", "baby elephant"),
        ("gingerbread man", "gingerbread man"),
    ],
)
def test_neutral_forms(label, neutral):
    assert WORDS.neutral(label) == neutral


@pytest.mark.models
def test_neutral_leaves_no_word_for_gender_or_age(run):
    labels = ["waitress", "businesswoman", "grandma"]
    Path("graph.json").write_text(json.dumps({"objects": labels}))
    result = run("caption", "graph.json", "--neutral", "--json")
    assert result.status == 0
    assert not any(word in result.out.lower() for word in labels)


def test_the_table_holds_together():
    assert {entry.word for entry in WORDS.flagged("class")} == set(COCO_CLASSES.values())
    for entry in (entry for entry in WORDS.entries if entry.kind in NOUN_KINDS):
        assert WORDS.entry("noun", entry.word) == entry
        assert all(WORDS.entry("noun", word) for word in entry.broader), entry
        assert WORDS.is_neutral(entry.neutral), entry

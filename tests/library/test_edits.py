"""What a person did to a record outlives every new description."""

import json
from pathlib import Path

import pytest
from libraries import DESCRIBE, add_photos, edit_record, records_in
from PIL import Image

import scenecaps
from scenecaps.core.display import triplet_words


def facts():
    (graph,) = scenecaps.read_records("out.jsonl")
    looks = [f"{tag.label} {item.label}" for item in graph.objects for tag in item.attributes]
    return {
        *(one.label for one in (*graph.objects, *graph.setting)),
        *looks,
        *map(" ".join, triplet_words(graph)),
    }


def delete_the_spoon(record):
    del record["objects"][1], record["relations"][1]


def delete_the_table(record):
    del record["objects"][2]
    record["relations"] = []


def add_a_cat(record):
    record["objects"].append({"id": 3, "label": "Tom"})
    record["relations"].append({"subject": 3, "predicate": "licking", "object": 1})


EDITS = {
    "label": (
        lambda record: record["objects"][0].update(label="vase"),
        {"vase", "vase on dining table"},
        {"cup"},
    ),
    "object": (delete_the_spoon, {"cup"}, {"spoon"}),
    "last object": (delete_the_table, {"cup"}, {"dining table"}),
    "added": (add_a_cat, {"Tom licking spoon"}, set()),
    "relation": (
        lambda record: record["relations"].pop(),
        {"cup on dining table"},
        {"spoon on dining table"},
    ),
    "predicate": (
        lambda record: record["relations"][0].update(predicate="under"),
        {"cup under dining table"},
        {"cup on dining table"},
    ),
    "turned": (
        lambda record: record["relations"][0].update(subject=2, object=0),
        {"dining table on cup"},
        {"cup on dining table"},
    ),
    "attribute": (
        lambda record: record["objects"][0].update(attributes=["chipped"]),
        {"chipped cup"},
        {"white cup"},
    ),
    "setting": (lambda record: record.update(setting=["Rome"]), {"Rome"}, {"kitchen"}),
}


@pytest.fixture
def library(run, described):
    add_photos("a.jpg")
    run(*DESCRIBE)


def see_otherwise(seen):
    """As another model might: in another order, with other boxes, and with one more thing."""
    seen["objects"] = [
        item | {"box": [0.97 * side for side in item["box"]]} for item in seen["objects"][::-1]
    ]
    for edge in seen["relations"]:
        edge.update(subject=2 - edge["subject"], object=2 - edge["object"])
    seen["objects"].append({"label": "saucer", "box": [60, 290, 200, 390], "score": 0.9})


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_outlives_other_settings_a_changed_photo_and_a_model_that_sees_nothing(
    run, library, seen, name
):
    change, kept, gone = EDITS[name]
    edit_record(0, change)
    see_otherwise(seen)
    assert (
        "other settings: 1; --update" in run(*DESCRIBE, "--quality", "fast").err and "saucer" not in facts()
    )
    assert "1 done" in run(*DESCRIBE, "--quality", "fast", "--update").err
    assert kept | {"saucer"} <= facts() and not gone & facts()
    assert "0 done" in run(*DESCRIBE, "--quality", "fast", "--update").err
    before = dict(seen)
    seen.update(objects=[], relations=[], setting=[])
    run(*DESCRIBE, "--neutral", "--update")
    seen.update(before)
    Image.open("photos/a.jpg").save("photos/a.jpg", quality=50)
    run(*DESCRIBE)
    assert kept | {"saucer"} <= facts() and not gone & facts()
    assert "the photo changed after it was edited" in records_in()[0]["review"]


@pytest.mark.parametrize("name", sorted(EDITS.keys() - {"relation", "predicate", "turned"}))
def test_an_edit_of_the_first_releases_record_outlives_an_update(run, library, seen, name):
    change, kept, gone = EDITS[name]
    edit_record(0, lambda record: (record.pop("as_described"), record["image"].pop("digest"), change(record)))
    before = Path("out.jsonl").read_bytes()
    see_otherwise(seen)
    assert "1 done" in run(*DESCRIBE, "--update").err
    assert kept | {"saucer"} <= facts() and not gone & facts()
    assert Path("out.jsonl.before-update").read_bytes() == before


def test_an_untouched_record_becomes_the_new_description(run, library, seen):
    seen["objects"][0]["label"], seen["setting"] = "mug", []
    del seen["objects"][0]["attributes"], seen["relations"][1]
    run(*DESCRIBE, "--quality", "fast", "--update")
    (record,) = records_in()
    fresh = json.loads(run("describe", "photos/a.jpg", "--quality", "fast", "--json").out)
    assert {name: record[name] for name in fresh} == fresh | {"image": record["image"]}


@pytest.mark.parametrize(
    "write",
    [
        lambda record: record.update(caption={"text": "A cup of mine.", "source": "person"}),
        lambda record: record.update(caption="A cup of mine."),
        lambda record: record["caption"].update(text="A cup of mine."),
    ],
    ids=["marked", "a plain text", "typed over"],
)
def test_a_persons_caption_notes_and_fields_stay(run, library, write):
    notes = {"review": ["ask Gran"], "references": ["A cup."], "album": "mine"}
    edit_record(
        0, lambda record: (write(record), record.update(notes), record["objects"][0].update(owner="me"))
    )
    run(*DESCRIBE, "--quality", "fast", "--update")
    (record,) = records_in()
    assert (record["caption"]["text"], record["caption"]["source"]) == ("A cup of mine.", "person")
    assert notes.items() <= record.items() and record["objects"][0]["owner"] == "me"


def test_neutral_changes_the_models_words_and_not_a_persons(run, library, seen):
    edit_record(0, lambda record: record["objects"][1].update(label="woman"))
    run(*DESCRIBE, "--neutral", "--update")
    assert "woman" in facts() and "woman" not in records_in()[0]["caption"]["text"]


def test_a_typed_box_is_scaled_with_its_photo(run, library):
    edit_record(
        0, lambda record: record["objects"].append({"id": 7, "label": "crumb", "box": [10, 20, 30, 40]})
    )
    Image.open("photos/a.jpg").resize((1200, 800)).save("photos/a.jpg")
    run(*DESCRIBE)
    assert [item["box"] for item in records_in()[0]["objects"] if item["id"] == 7] == [[20, 40, 60, 80]]


def test_a_broken_record_is_named_and_kept_while_the_others_are_updated(run, library):
    add_photos("b.jpg")
    run(*DESCRIBE)
    edit_record(0, lambda record: record["objects"].pop())
    broken = records_in()[0]
    result = run(*DESCRIBE, "--quality", "fast", "--update")
    result.assert_refused("out.jsonl", "photos/a.jpg", "names object 2")
    assert records_in()[0] == broken and "1 done" in result.err


def test_update_and_prune_need_a_library_of_records(run):
    for options in (["--update"], ["--prune"], ["--update", "--out", "a.csv", "--format", "csv"]):
        assert run("describe", "--example", *options).status == 2

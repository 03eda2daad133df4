"""A library that a person corrected with e0ad189 keeps every correction. make_samples.py made them."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from lxml import etree

import scenecaps

from .running import of, succeed
from .test_stored import assert_holds, lines_of
from .toy import BY_HAND, NOTE, OWN_FIELDS

pytestmark = of("e0ad189")

DESCRIBE = ["describe", "photos", "library-photos", "--out", "library.jsonl", "--xmp", "--txt"]
PHOTOS = ["added", "caption", "deletion", "label", "merged", "predicate", "rated"]
RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"


@pytest.fixture(autouse=True)
def without_the_bad_photo(release):
    """It has an error record, and would make each run's status 1."""
    Path("photos/bad.jpg").unlink()


def stored(name="library.jsonl"):
    """Each good record by its photo's name, of which it is the only one."""
    records = [one for one in lines_of(Path(name).read_text(encoding="utf-8")) if "error" not in one]
    by_name = {Path(one["image"]["path"]).stem.partition("-")[0]: one for one in records}
    assert len(by_name) == len(records)
    return by_name


def labelled(record):
    return {item["label"]: item for item in record["objects"]}


def assert_edited(records):
    assert "heirloom" in labelled(records["label"]) and "cup" not in labelled(records["label"])
    labels = {item["id"]: item["label"] for item in records["predicate"]["objects"]}
    edges = [(labels[edge["subject"]], edge["predicate"]) for edge in records["predicate"]["relations"]]
    assert ("cup", "glued to") in edges and ("cup", "on") not in edges
    assert "spoon" not in labelled(records["deletion"])
    assert records["caption"]["caption"]["text"] == BY_HAND
    assert_holds(records["rated"], OWN_FIELDS)
    assert NOTE in records["rated"]["review"] and labelled(records["rated"])["cup"]["owner"] == "Gran"
    added = records["added"]
    assert (added["caption"]["text"], added["references"]) == (BY_HAND, [BY_HAND])
    assert_holds(labelled(added)["crumb"], {"box": [5, 5, 25, 25], "attributes": [{"label": "stale"}]})


def words_in(sidecar):
    """Each caption and keyword, with the name of its field."""
    items = etree.parse(sidecar).iter(f"{RDF}li")
    words = {(etree.QName(item.getparent().getparent()).localname, item.text) for item in items}
    fields = ("description", "AltTextAccessibility", "subject", "TagsList", "hierarchicalSubject")
    return {(field, text) for field, text in words if field in fields}


def assert_own_words_in_sidecars():
    assert {("description", "Breakfast in Turin"), ("subject", "Turin")} <= words_in("photos/rated.jpg.xmp")
    assert {("description", "Before the train"), ("subject", "Milan")} <= words_in("photos/merged.jpg.xmp")
    ratings = etree.parse("photos/merged.jpg.xmp").xpath(
        '//*[local-name()="Rating"]/text() | //@*[local-name()="Rating"]'
    )
    assert ratings == ["2"]
    assert ("description", BY_HAND) in words_in("photos/caption.jpg.xmp")
    words = words_in("photos/label.jpg.xmp")
    assert {("subject", "Piedmont"), ("subject", "heirloom")} <= words and ("subject", "spoon") not in words
    assert Path("photos/predicate.txt").read_text(encoding="utf-8") == BY_HAND


def test_its_records_are_read_and_written_whole():
    for name in ("library.jsonl", "library.jsonl.pruned"):
        records = lines_of(Path(name).read_text(encoding="utf-8"))
        assert_holds([json.loads(graph.to_json()) for graph in scenecaps.read_records(name)], records)


def test_it_is_searched_with_its_old_index_beside_it():
    hits = [hit for hit in scenecaps.search("library.jsonl", "heirloom") if "graph" in hit.by]
    assert [hit.photo.name for hit in hits if hit.whole] == ["label.jpg"]


def test_carrying_it_on_changes_no_record_and_loses_no_word_of_a_sidecar():
    """The folder has moved: every file has a new time, and the page's photo is not at its absolute path."""
    before = stored()
    assert sorted(before) == PHOTOS and Path(before["added"]["image"]["path"]).is_absolute()
    sidecars = {file: words_in(file) for file in Path("photos").glob("*.xmp")}

    succeed(*DESCRIBE)

    after = stored()
    assert sorted(after) == PHOTOS
    assert Path(after["added"]["image"]["path"]).resolve().parent == Path("library-photos").resolve()
    for record in before.values():
        record["image"] = {name: record["image"][name] for name in ("width", "height", "digest")}
        del record["as_described"]  # a later release may pack it otherwise; the next test needs its meaning
    assert_holds(after, before)
    assert all(words and words <= words_in(file) for file, words in sidecars.items())
    assert_own_words_in_sidecars()


def test_its_edits_outlive_an_update_and_an_undone_prune():
    with Path("library.jsonl").open("ab") as library:
        library.write(Path("library.jsonl.pruned").read_bytes())
    shutil.copytree("put-away", "photos", dirs_exist_ok=True)
    before = stored()
    assert_edited(before)

    succeed(*DESCRIBE, "--update", "--beam-size", "2")  # another option, so every record is outdated

    after = stored()
    assert sorted(after) == sorted([*PHOTOS, "pruned"])
    assert all(after[name]["model"] != before[name]["model"] for name in after)
    assert_edited(after)
    assert "keepsake" in labelled(after["pruned"])
    assert_own_words_in_sidecars()


def test_its_table_is_carried_on():
    def rows():
        with Path("library.csv").open(encoding="utf-8-sig", newline="") as file:
            return [row for row in csv.DictReader(file, strict=True) if not row["error"]]

    before = {row["path"]: row for row in rows()}
    assert before["photos/caption.jpg"]["caption"] == BY_HAND
    shutil.copy(next(Path("library-photos").glob("*.jpg")), "photos/new.jpg")

    succeed("describe", "photos", "--out", "library.csv", "--format", "csv")

    assert sorted(row["path"] for row in rows()) == sorted([*before, "photos/new.jpg"])
    assert_holds({row["path"]: row for row in rows()}, before)

"""Each way in which a person's work could be lost, misplaced or shown to others."""

import csv
import json
import shutil
import sqlite3
from pathlib import Path

import pytest
from libraries import DESCRIBE, add_pictures, edit_record, paths_in, picture, records_in, retag
from PIL import Image

import scenecaps
from scenecaps.example import EXAMPLE
from scenecaps.library import changes, planning
from scenecaps.library.file import Entry
from scenecaps.library.library import Library
from scenecaps.library.search import store
from scenecaps.perception import fingerprints
from scenecaps.pipeline import Describer

GRAN = "Gran on her 90th birthday"
IN_PLACE = ("out.jsonl", "--out", "out.jsonl")
AS_CSV = ("describe", "photos", "--format", "csv", "--out", "out.csv")


def type_over(record):
    record["caption"]["text"] = GRAN


def grans_photos():
    library = Library(Path("out.jsonl"))
    graphs = [graph for graph in scenecaps.read_records("out.jsonl") if graph.caption.text == GRAN]
    return [photo and photo.as_posix() for photo in map(library.photo_of, graphs)]


def rows():
    return list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))


@pytest.fixture
def library(run, described):
    """Photos a and b, of which a shows Gran."""
    add_pictures(a=1, b=2)
    run(*DESCRIBE)
    edit_record(0, type_over)
    described.clear()


@pytest.fixture
def seen_for_real(run, describer):
    Path("photos").mkdir()
    shutil.copy(EXAMPLE, "photos/a.jpg")
    run(*DESCRIBE)
    return records_in()[0]


@pytest.mark.parametrize("in_a_library", [True, False])
def test_relate_and_caption_keep_a_text_typed_over_a_changed_predicate_and_a_deletion(
    run, seen_for_real, in_a_library
):
    def edit(record):
        type_over(record)
        record["relations"][0]["predicate"] = "hovering over"
        del record["setting"][0]
        if not in_a_library:
            del record["image"]["stamp"]

    edit_record(0, edit)
    for command in ("caption", "relate", "relate"):
        assert run(command, *IN_PLACE).status == 0
        (record,) = records_in()
        assert (record["caption"]["text"], record["relations"][0]["predicate"]) == (GRAN, "hovering over")
        assert record["setting"] == seen_for_real["setting"][1:]
    run("caption", *IN_PLACE, "--rewrite")
    assert "hovering over" in records_in()[0]["caption"]["text"]


def test_relate_leaves_an_unedited_record_the_models_and_no_worse(run, seen_for_real, monkeypatch):
    def said():
        (record,) = records_in()
        return record["objects"], record["setting"], record["relations"], record["caption"]["text"]

    before, home = said(), Path.cwd()
    monkeypatch.chdir("photos")
    assert run("relate", "../out.jsonl", "--out", "../out.jsonl").err.startswith("Wrote")
    monkeypatch.chdir(home)
    assert said() == before
    add_pictures(a=1)
    assert "not the picture of its record" in run("relate", *IN_PLACE).err and said() == before
    shutil.copy(EXAMPLE, "photos/a.jpg")
    run(*DESCRIBE, "--update", "--min-score", "0.01")
    assert said() == before


def test_a_program_that_empties_the_relations_gets_new_ones(describer):
    graph = describer.describe(EXAMPLE)
    assert describer.relate(graph.model_copy(update={"relations": []})).relations == graph.relations != []


@pytest.mark.parametrize("has_pixels", [True, False], ids=["today's", "e0ad189's"])
def test_new_metadata_is_no_new_picture_under_any_name(run, seen_for_real, has_pixels):
    run("caption", *IN_PLACE, "--detail", "full")
    for name in ("a.jpg", "b.jpg"):
        edit_record(0, lambda record: record["objects"][0].update(category="heirloom"))
        if not has_pixels:
            edit_record(0, lambda record: (record["image"].pop("pixels"), record["image"].pop("sketch")))
        (before,) = records_in()
        retag(Path("photos/a.jpg").rename(f"photos/{name}"))
        assert run(*DESCRIBE).status == 0
        (after,) = records_in()
        assert (
            after | {"image": None} == before | {"image": None} and after["image"]["path"] == f"photos/{name}"
        )
    run(*DESCRIBE, "--update", "--min-score", "0.01")
    (record,) = records_in()
    assert (record["objects"][0]["category"], record["caption"]["detail"]) == ("heirloom", "full")


def test_neutral_in_place_makes_no_edit_and_loses_none(run, described, seen):
    seen["objects"][0] |= {"label": "man", "category": "person"}
    add_pictures(a=1)
    run(*DESCRIBE)
    edit_record(0, lambda record: record["objects"][1].update(label="woman"))
    run("caption", *IN_PLACE, "--neutral")
    assert [item["label"] for item in records_in()[0]["objects"][:2]] == ["person", "woman"]
    run(*DESCRIBE, "--update", "--quality", "fast")
    assert [item["label"] for item in records_in()[0]["objects"][:2]] == ["man", "woman"]


@pytest.mark.parametrize("command", ["caption", "relate", "convert"])
@pytest.mark.parametrize("old", [None, '{"objects": ["cat"]}\n', '{"objects": []}\n{"objects": ["ca\n'])
def test_only_force_replaces_a_library_or_a_persons_work(run, described, command, old):
    add_pictures(a=1)
    Path("out.jsonl").write_text(old) if old else run(*DESCRIBE)
    before = Path("out.jsonl").read_bytes()
    Path("one.json").write_text('{"objects": ["dog"]}')
    run(command, "one.json", "--out", "out.jsonl").assert_refused("out.jsonl", "--force")
    assert Path("out.jsonl").read_bytes() == before
    assert run(command, "one.json", "--out", "out.jsonl", "--force").status == 0
    assert records_in()[0]["objects"][0]["label"] == "dog"


def test_a_command_writes_its_own_output_again_until_someone_edits_that(run):
    for label in ("dog", "cat"):
        Path("one.json").write_text(json.dumps({"objects": [label]}))
        assert run("caption", "one.json", "--out", "out.jsonl").status == 0
        assert run("convert", "out.jsonl", "--to", "csv", "--out", "out.csv").status == 0
    Path("out.csv").write_text(Path("out.csv").read_text().replace("A cat", "Tom"))
    run("convert", "out.jsonl", "--to", "csv", "--out", "out.csv").assert_refused("out.csv", "--force")
    edit_record(0, type_over)
    run("caption", "one.json", "--out", "out.jsonl").assert_refused("out.jsonl", "--force")


def test_top_triplets_do_not_replace_a_library(run, library):
    run("relate", *IN_PLACE, "--top", "5").assert_refused("out.jsonl", "photos/a.jpg", "--force")


def test_an_editors_save_during_caption_stays(run, library, monkeypatch):
    caption_all = Describer.caption_all

    def meanwhile(*given, **more):
        edit_record(1, lambda record: record.update(album="mine"))
        return caption_all(*given, **more)

    monkeypatch.setattr(Describer, "caption_all", meanwhile)
    run("caption", *IN_PLACE).assert_refused("out.jsonl", "another program")
    assert records_in()[1]["album"] == "mine"


@pytest.mark.parametrize("age", ["today's", "e0ad189's"])
def test_a_stranger_under_the_name_gets_no_edit_and_the_picture_gets_its_own_back(run, seen_for_real, age):
    edit_record(0, type_over)
    if age != "today's":
        edit_record(0, lambda record: (record["image"].pop("pixels"), record["image"].pop("sketch")))
    run(*DESCRIBE, "--xmp")
    Path("photos/a.jpg").rename("away.jpg")
    add_pictures(a=1)
    assert "missing" in run(*DESCRIBE, "--xmp").err
    assert (grans_photos(), paths_in()) == ([None], ["photos/a.jpg"] * 2)
    Path("away.jpg").rename("photos/z.jpg")
    run(*DESCRIBE, "--xmp")
    assert grans_photos() == ["photos/z.jpg"]
    assert [GRAN in Path(f"photos/{name}.jpg.xmp").read_text() for name in "az"] == [False, True]


@pytest.mark.parametrize(
    ("change", "box"),
    [
        (lambda image: image.convert("L"), [300, 100, 450, 200]),
        (lambda image: image.rotate(90, expand=True), [100, 150, 200, 300]),
        (lambda image: image.crop((200, 0, 600, 400)), [100, 100, 250, 200]),
    ],
    ids=["grey", "turned", "cropped"],
)
def test_edits_and_their_boxes_follow_a_retouched_picture(run, seen_for_real, change, box):
    crumb = {"id": 9, "label": "crumb", "box": [300, 100, 450, 200]}
    edit_record(0, lambda record: (type_over(record), record["objects"].append(crumb)))
    change(Image.open(EXAMPLE)).save("photos/a.jpg")
    run(*DESCRIBE)
    (record,) = records_in()
    assert record["caption"]["text"] == GRAN and "the photo changed after it was edited" in record["review"]
    assert record["objects"][-1]["box"] == pytest.approx(box, abs=12)


def test_two_cards_stay_apart_when_one_is_renamed(run, described, monkeypatch):
    home = Path.cwd()

    def describe(card):
        monkeypatch.chdir(card)
        run("describe", "DCIM", "--out", "../out.jsonl")
        monkeypatch.chdir(home)

    for number, card in enumerate("AB"):
        Path(card, "DCIM").mkdir(parents=True)
        picture(number).save(f"{card}/DCIM/1.jpg")
    describe("A")
    edit_record(0, type_over)
    Path("A").rename("2020")
    describe("B")
    assert (grans_photos(), len(records_in())) == ([None], 2)
    describe("2020")
    assert (grans_photos(), len(records_in())) == (["2020/DCIM/1.jpg"], 2)


def test_an_unplugged_drive_fails_one_run_only(run, library):
    Path("photos").rename("unplugged")
    run(*DESCRIBE).assert_refused("photos")
    Path("unplugged").rename("photos")
    with Path("out.jsonl").open("a") as file:  # as e0ad189 left it
        print(json.dumps({"format": "scenecaps/1", "image": {"path": "photos"}, "error": "gone"}), file=file)
    assert (run(*DESCRIBE).status, paths_in()) == (0, ["photos/a.jpg", "photos/b.jpg"])


@pytest.mark.parametrize("folder", ["photos", "renamed"])
def test_undoing_a_prune_doubles_nothing_even_after_another_run(run, library, folder):
    Path("photos").rename("unplugged")
    run(*DESCRIBE, "--prune")
    Path("unplugged").rename(folder)
    for _ in range(2):
        run("describe", folder, "--out", "out.jsonl")
        Path("out.jsonl").write_text(Path("out.jsonl").read_text() + Path("out.jsonl.pruned").read_text())
    run("describe", folder, "--out", "out.jsonl")
    assert (grans_photos(), len(records_in())) == ([f"{folder}/a.jpg"], 2)


@pytest.mark.parametrize(
    "slip",
    [
        lambda line: line.replace(f'{GRAN}"', GRAN),
        lambda line: line.replace('"}, "as_described', '", "as_described').replace(
            '"}, "review', '", "review'
        ),
        lambda line: line[:-1],
        lambda line: json.dumps(json.loads(line) | {"caption": None, "note": "Maui"})[:-2] + "}",
    ],
    ids=["a quote", "a brace within", "the last brace", "the last quote"],
)
def test_a_last_line_with_a_slip_is_named_and_kept(run, library, slip):
    first, second = Path("out.jsonl").read_text().splitlines()
    Path("out.jsonl").write_text(typed := f"{second}\n{slip(first)}")
    run(*DESCRIBE).assert_refused("out.jsonl, line 2", "mend")
    assert Path("out.jsonl").read_text() == typed


def test_a_half_written_line_is_kept_beside_the_library(run, library):
    Path("out.jsonl").write_text(text := Path("out.jsonl").read_text()[:-500])
    assert "out.jsonl.cut" in run(*DESCRIBE).err
    assert Path("out.jsonl.cut").read_text() == text.splitlines()[1] + "\n"


def test_a_spreadsheet_follows_its_photos_and_keeps_what_was_typed(run, described, seen):
    add_pictures(a=1, b=2, c=3)
    run(*AS_CSV)
    typed = [row | {"who": ""} for row in rows()]
    typed[2] |= {"caption": f"{GRAN},\nat home", "who": "Gran"}
    with Path("out.csv").open("w", newline="") as file:  # as a spreadsheet saves it
        csv.writer(file).writerows([typed[0], *(row.values() for row in typed)])
    Path("out.csv").write_bytes(Path("out.csv").read_bytes().rstrip())
    assert "0 done, 3 skipped" in run(*AS_CSV).err
    Path("photos/c.jpg").rename("away.jpg")
    Path("photos/b.jpg").rename("photos/d.jpg")
    add_pictures(a=4, c=5)
    seen["objects"][0]["label"] = "vase"
    assert "2 done, 1 skipped" in run(*AS_CSV).err
    Path("away.jpg").rename("photos/e.jpg")
    run(*AS_CSV)
    assert {
        row["path"][7]: ("vase" in row["keywords"], row["who"], GRAN in row["caption"]) for row in rows()
    } == {
        "a": (True, "", False),
        "c": (True, "", False),
        "d": (False, "", False),
        "e": (False, "Gran", True),
    }
    Path("one.json").write_text('{"objects": ["dog"]}')
    run("caption", "one.json", "--format", "csv", "--out", "out.csv").assert_refused("out.csv", "--force")


@pytest.fixture
def sheet(run, described, seen):
    """Photos a and b with rows of their own, and a caption typed for a."""
    for number, (name, label) in enumerate({"a": "cake", "b": "tiger"}.items()):
        add_pictures(**{name: number})
        seen["objects"][0]["label"] = label
        run(*AS_CSV)
    Path("out.csv").write_text(Path("out.csv").read_text().replace(rows()[0]["caption"], GRAN))
    seen["objects"][0]["label"] = "stranger"


def grans_rows():
    return {row["path"]: row["caption"] == GRAN for row in rows()}


def test_a_pruned_row_returns_to_its_own_picture(run, sheet):
    Path("photos/a.jpg").rename("away.jpg")
    run(*AS_CSV, "--prune")
    add_pictures(a=7)
    run(*AS_CSV)
    Path("away.jpg").rename("photos/z.jpg")
    for _ in range(2):
        Path("out.csv").write_text(Path("out.csv").read_text() + Path("out.csv.pruned").read_text())
        run(*AS_CSV)
        assert grans_rows() == {"photos/a.jpg": False, "photos/b.jpg": False, "photos/z.jpg": True}


def test_a_sheet_that_stayed_open_during_a_run_puts_no_row_on_another_picture(run, sheet):
    opened = Path("out.csv").read_bytes()
    for old, new in ("ac", "ba", "cb"):
        Path(f"photos/{old}.jpg").rename(f"photos/{new}.jpg")
    run(*AS_CSV)
    Path("out.csv").write_bytes(opened)
    run(*AS_CSV)
    assert grans_rows() == {"photos/a.jpg": False, "photos/b.jpg": True}


def test_rows_without_their_records_outlive_new_metadata_and_a_typed_one_is_whole(run, sheet):
    Path(".out.csv.records").unlink()
    add_pictures(c=3)
    Path("out.csv").write_text(Path("out.csv").read_text() + f'"photos/c.jpg","{GRAN}"')
    for _ in range(2):
        assert "0 done, 3 skipped" in run(*AS_CSV).err
        retag("photos/a.jpg")
    assert grans_rows() == {"photos/a.jpg": True, "photos/b.jpg": False, "photos/c.jpg": True}


def test_a_moved_library_finds_a_photo_that_was_saved_again(run, library):
    Path("sub").mkdir()
    Path("out.jsonl").rename("sub/out.jsonl")
    picture(1).save("photos/a.jpg", quality=40)
    run("describe", "photos", "--out", "sub/out.jsonl")
    assert [one["caption"]["text"] == GRAN for one in records_in("sub/out.jsonl")] == [True, False]


def test_photos_added_on_the_page_move_with_their_library(run, library, describer):
    data = EXAMPLE.read_bytes()
    added = changes.add(Library(Path("out.jsonl")), data, "cup.jpg", describer.describe(data))
    as_it_was = added.image.model_copy(update={"path": str(Path(added.image.path).absolute()), "start": None})
    Path("moved").mkdir()
    for name in ("out.jsonl", "out-photos"):
        Path(name).rename(f"moved/{name}")
    for image in (added.image, as_it_was):
        photo = Library(Path("moved/out.jsonl")).photo_of(added.model_copy(update={"image": image}))
        assert photo.read_bytes() == data


def test_what_lies_beside_a_private_library_is_private(run, library):
    run(*AS_CSV)
    Path("out.jsonl.pruned").write_text("")
    for name in ("out.jsonl", "out.csv"):
        Path(name).chmod(0o600)
    Path("out.jsonl").write_text(Path("out.jsonl").read_text() + '{"format": "scenec')
    run(*DESCRIBE), run(*AS_CSV)
    modes = {file.name: file.stat().st_mode & 0o777 for file in Path().glob("*out.*")}
    assert set(modes.values()) == {0o600} and len(modes) == 6, modes


def test_a_locked_index_is_named_and_done_without(run, library, monkeypatch):
    monkeypatch.setattr(store, "SECONDS_TO_WAIT", 0.01)
    other = sqlite3.connect(".out.jsonl.sqlite")
    other.execute("BEGIN EXCLUSIVE")
    result = run("search", "out.jsonl", "cup")
    other.close()
    assert "locked by another program" in result.err and "photos/a.jpg" in result.out


@pytest.mark.parametrize(
    "name", ["language/lexicon.tsv", "perception/selection.py", "models/captions/account.py"]
)
def test_a_word_or_a_threshold_changes_the_fingerprint(monkeypatch, name):
    before, read_text = fingerprints._shipped_digest(), Path.read_text
    changed = fingerprints.PACKAGE / name
    monkeypatch.setattr(Path, "read_text", lambda file, *how: read_text(file, *how) + "1" * (file == changed))
    assert fingerprints._shipped_digest.__wrapped__() != before


@pytest.mark.parametrize("only_sure", [False, True], ids=["copies", "namesakes"])
def test_twenty_thousand_of_a_kind_find_their_own_records(only_sure):
    """Comparing every pair would take this test hours."""
    matches = [("one", planning.Match(f"new/{number}/1.jpg", None)) for number in range(20_000)]
    entries = [("one", Entry(0, f"old/{number}/1.jpg")) for number in range(20_000)][::-1]
    pairs = list(planning._paired(matches, entries, only_sure=only_sure))
    assert len(pairs) == 20_000 and all(match.path[3:] == entry.path[3:] for match, entry in pairs)

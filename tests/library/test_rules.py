import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from libraries import DESCRIBE, add_pictures, edit_record, records_in

import scenecaps
from scenecaps import SceneGraph
from scenecaps.edits.original import with_original
from scenecaps.edits.rules import Rule, applied, remembering, undone
from scenecaps.edits.work import work_of
from scenecaps.library import selecting
from scenecaps.library.library import Library, key_of

RULES = Path("out.jsonl.rules")


@pytest.fixture
def library(run, described):
    add_pictures(a=1, b=2)
    run(*DESCRIBE, "--txt")
    return Path("out.jsonl")


def labels(number=0):
    return [item["label"] for item in records_in()[number]["objects"]]


def take_out(line):
    RULES.write_text(RULES.read_text().replace(f"{line}\n", ""))


def test_rules_change_every_record_and_taking_them_out_undoes_it(run, library):
    before = records_in()
    result = run("correct", library, "--rename", "cup=mug", "--never", "spoon", "--rename", "white=cream")
    assert "rename cup = mug: 2 photos" in result.err
    for record in records_in():
        assert [item["label"] for item in record["objects"]] == ["mug", "dining table"]
        assert "mug" in record["caption"]["text"] and len(record["relations"]) == 1
        assert not work_of(SceneGraph.from_record(record))
    assert "mug" in Path("photos/a.txt").read_text()
    assert [len(scenecaps.search(library, one)) for one in ("cream mug", "spoon")] == [2, 0]
    stored = library.read_bytes()
    assert "Changed 0 photos" in run("correct", library).err and library.read_bytes() == stored

    take_out("never spoon")
    run("correct", library)
    assert labels() == ["mug", "spoon", "dining table"]
    RULES.unlink()
    run(*DESCRIBE)
    assert records_in() == before and "mug" not in Path("photos/a.txt").read_text()


def test_rules_hold_for_new_photos_new_models_and_relate(run, library):
    scenecaps.correct(library, rename={"cup": "mug"}, never=["spoon", "on"])
    add_pictures(c=3)
    for command in (
        DESCRIBE,
        (*DESCRIBE, "--update", "--quality", "fast"),
        ("relate", library, "--out", library),
    ):
        assert run(*command).status == 0
        assert [labels(number) for number in range(3)] == [["mug", "dining table"]] * 3
        assert '"predicate": "on"' not in library.read_text()
    RULES.write_text("")
    run("correct", library)
    assert [labels(number) for number in range(3)] == [["cup", "spoon", "dining table"]] * 3


def test_a_persons_work_outranks_a_rule_before_and_after(run, library):
    edit_record(0, lambda record: record["objects"][2].update(label="cup"))
    edit_record(0, lambda record: record["objects"][1].update(name="Excalibur"))
    edit_record(0, lambda record: record.update(caption="My cup."))
    result = run("correct", library, "--rename", "cup=mug", "--never", "spoon")
    assert "1 where the word is your own work" in result.err
    assert (labels(0), records_in()[0]["caption"]["text"]) == (["mug", "spoon", "cup"], "My cup.")

    edit_record(1, lambda record: record["objects"][0].update(label="cup"))
    edit_record(1, lambda record: record["objects"].append({"id": 1, "label": "cat"}))
    run("correct", library, "--rename", "Excalibur=Spoony")
    assert labels(1) == ["cup", "dining table", "cat"] and records_in()[0]["objects"][1]["name"] == "Spoony"
    take_out("never spoon")
    run("correct", library)
    graph = SceneGraph.from_record(records_in()[1])
    assert sorted(labels(1)) == ["cat", "cup", "dining table", "spoon"] and len(graph.relations) == 2
    assert [item.label for item in work_of(graph).objects.values()] == ["cup", "cat"]


def test_typed_graphs_and_rules_as_people_save_them(run):
    Path("out.jsonl").write_text(
        '{"objects": ["Fox", "foxes", "tie"], "caption": "A fox."}\n\n{"objects": ["cat"]}'
    )
    RULES.write_text("# mine\r\n  Rename  fox=dog  # it is Rex\r\n\r\nNEVER tie", encoding="utf-16")
    assert run("correct", "out.jsonl", "--never", "cat food").status == 0
    assert labels() == ["dog", "dogs"] and records_in()[1] == {"objects": ["cat"]}
    assert RULES.read_text().splitlines()[:2] == ["# mine", "  Rename  fox=dog  # it is Rex"]


def test_a_rule_about_a_word_spares_a_name():
    graph = SceneGraph.from_record({"objects": [{"label": "girl", "name": "Rose"}, "rose"]})
    after, _ = applied(graph, [Rule("rose", "tulip")])
    assert [(item.label, item.name) for item in after.objects] == [("girl", "Rose"), ("tulip", None)]


def test_bad_input_changes_nothing(run, library):
    stored = library.read_bytes()
    run("correct", library, "--rename", "cup").assert_refused("OLD=NEW")
    run("correct", "absent.jsonl", "--never", "cup").assert_refused("absent.jsonl")
    Path("list.json").write_text(json.dumps(records_in(), indent=1))
    run("correct", "list.json", "--never", "cup").assert_refused("list.json")
    assert not list(Path().glob("*.rules"))
    RULES.write_text("never cup\nrenam a = b\n")
    for command in (("correct", library), DESCRIBE):
        run(*command).assert_refused("out.jsonl.rules, line 2")
    assert library.read_bytes() == stored


def test_a_broken_line_stays_and_is_named(run, library):
    library.write_text("{oops\n" + library.read_text())
    run("correct", library, "--rename", "cup=mug").assert_refused("line 1")
    assert library.read_text().startswith("{oops\n") and library.read_text().count('"label": "mug"') >= 2


def test_an_edit_of_chosen_photos_is_their_own(library, describer):
    key = key_of(SceneGraph.from_record(records_in()[1]))
    assert selecting.edit_all(Library(library), describer, [key], Rule("cup", "vase")).changed == 1
    graph = SceneGraph.from_record(records_in()[1])
    assert (labels(0)[0], [item.label for item in work_of(graph).objects.values()]) == ("cup", ["vase"])
    assert "vase" in graph.caption.text and not RULES.exists()


WORDS = st.sampled_from(["cup", "mug", "spoon", "on", "near", "white", "kitchen", "dog", "black", "drawing"])


@given(st.lists(st.builds(Rule, WORDS, st.none() | WORDS), max_size=4))
@settings(max_examples=150, deadline=None, derandomize=True)
def test_any_rules_are_no_edit_and_come_undone_around_one(rules):
    def said(graph):
        tags = [(item.id, tag.label) for item in graph.objects for tag in item.attributes]
        edges = [(edge.subject, edge.predicate, edge.object) for edge in graph.relations]
        objects = [(item.id, item.label, item.category, item.count) for item in graph.objects]
        return sorted(map(str, [*objects, *tags, *edges, *graph.setting, graph.kind]))

    scored = [{"label": label, "score": 0.9} for label in ("white", "black", "kitchen", "drawing")]
    objects = [{"label": one, "category": one, "score": 0.9} for one in ("cup", "spoon", "dog")]
    objects[0] |= {"attributes": scored[:2], "count": 2}
    edges = [{"subject": 0, "predicate": one, "object": 1, "score": 0.9} for one in ("on", "near")]
    record = {"model": "m", "objects": objects, "relations": edges, "setting": scored[2:3], "kind": scored[3]}
    before = with_original(SceneGraph.from_record(record))
    after, used = applied(before, rules)
    assert not work_of(after)
    after = remembering(before, after, used) if used else after
    assert undone(after)[0].to_json() == before.to_json()
    back, _ = undone(after.model_copy(update={"review": ["ask Gran"]}))
    assert said(back) == said(before) and list(work_of(back).items()) == [("note", "ask Gran")]

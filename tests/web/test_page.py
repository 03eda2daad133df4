"""The editor, in a browser."""

import json
import os
import re
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pillow_heif
import pytest
from pages import downloaded, drop, node, press, type_into
from PIL import Image
from playwright.sync_api import expect

import scenecaps
from scenecaps import SceneGraph, read_records
from scenecaps.evaluation.predictions import Switches, benchmark_record
from scenecaps.example import EXAMPLE
from scenecaps.pipeline import Describer

ONLY_CHROMIUM = pytest.mark.skipif(
    bool(os.environ.get("SCENECAPS_TEST_BROWSER")),
    reason="Playwright gives Firefox no swipe or real double click",
)
LIT = re.compile(r"\blit\b")


def test_a_word_a_node_and_a_box_light_up_together(page):
    parts = [
        page.locator("#caption button", has_text="cup"),
        node(page, "cup"),
        page.locator(".box", has_text="cup"),
    ]
    for pointed in parts:
        pointed.hover()
        for part in parts:
            expect(part).to_have_class(LIT)
        expect(node(page, "spoon")).not_to_have_class(LIT)


def test_an_edit_by_keyboard_rewrites_the_caption_and_can_be_undone(page):
    caption = page.locator("#caption")
    before = caption.inner_text()
    node(page, "cup").press("Enter")
    type_into(page.get_by_label("Label", exact=True), "cat")
    expect(caption).to_contain_text("cat")
    page.keyboard.press("Control+z")
    expect(caption).to_have_text(before)
    page.get_by_role("button", name="Redo").click()
    expect(caption).to_contain_text("cat")
    node(page, "cat").press("Delete")
    expect(caption).not_to_contain_text("cat")


def test_the_slider_leaves_out_guesses_but_not_a_persons_edits(page):
    node(page, "cup").click()
    type_into(page.get_by_label("Label", exact=True), "bowl")
    expect(page.locator(".edge")).not_to_have_count(0)
    page.get_by_role("slider").fill("1")
    expect(page.locator(".edge")).to_have_count(0)
    expect(page.locator("#caption")).to_contain_text("bowl")
    expect(page.locator("#delete-hidden")).to_be_visible()


def test_a_drawn_box_gets_a_label_and_relations(page):
    cup = page.locator(".box", has_text="cup").bounding_box()
    node(page, "cup").press("Delete")
    page.mouse.move(cup["x"], cup["y"])
    page.mouse.down()
    page.mouse.move(cup["x"] + cup["width"], cup["y"] + cup["height"], steps=3)
    page.mouse.up()
    expect(page.get_by_label("Label", exact=True)).to_have_value("cup")
    expect(page.get_by_label("Predicate", exact=True).first).to_be_visible()
    # In one call, since the new caption draws the boxes again.
    drawn = page.evaluate("document.querySelector('.box.chosen').getBoundingClientRect().toJSON()")
    assert {side: drawn[side] for side in cup} == pytest.approx(cup, abs=3)


def test_a_caption_about_one_object(page):
    node(page, "spoon").click()
    page.get_by_role("button", name="Caption this").click()
    expect(page.locator("#part-caption")).to_contain_text("spoon")


def test_a_correction_is_downloaded_and_fine_tunes_a_model(page, run):
    node(page, "spoon").click()
    page.get_by_label("New relation's object").select_option(label="cup")
    type_into(page.get_by_label("New predicate"), "stirring")
    type_into(page.get_by_label("Add attribute"), "shiny")
    type_into(page.get_by_label("Add setting"), "cafe")
    page.get_by_role("button", name="Edit caption").click()
    type_into(page.get_by_label("Your caption"), "My espresso.")
    if page.context.browser.browser_type.name == "chromium":
        page.context.grant_permissions(["clipboard-write"])  # as all but its headless shell do unasked
    page.get_by_role("button", name="Copy").click()
    page.get_by_label("Add setting").press("Control+v")
    expect(page.get_by_label("Add setting")).to_have_value("My espresso.")
    page.keyboard.press("Escape")
    assert Image.open(downloaded(page, "Download drawing")).format == "PNG"
    expect(page.locator("#state")).to_contain_text("Unsaved")
    ZipFile(downloaded(page, "Download record and photo")).extractall("corrected")
    expect(page.locator("#state")).not_to_contain_text("Unsaved")

    (graph,) = read_records(
        next(Path("corrected").glob("coffee-*.jsonl")).rename("corrected/coffee.jpg.jsonl")
    )
    assert (graph.references, graph.setting[-1].label) == (["My espresso."], "cafe") and graph.as_described
    assert "shiny" in [tag.label for item in graph.objects for tag in item.attributes]
    Path("recipe.toml").write_text(
        'format = "scenecaps-recipe/1"\npart = "relations"\nstart_from = "shipped"\n'
        'data.train = [{path = "coffee.jpg.jsonl", photos = "."}]\n'
        "training = {epochs = 60, batch_size = 1, learning_rate = 0.002}"
    )
    assert run("train", "recipe.toml", "--data", "corrected", "--out", "tuned").status == 0
    for model, knows in (("tuned", True), (None, False)):
        found = benchmark_record(
            scenecaps.load(model), graph, Switches(top=5, all_predicates=True), "corrected"
        )
        assert ("stirring" in [edge.predicate for edge in found.relations]) == knows


def test_leaving_with_unsaved_edits_warns(page):
    node(page, "cup").click()
    page.get_by_role("button", name="Delete").click()
    with page.expect_event("dialog") as dialog:
        page.close(run_before_unload=True)
    assert dialog.value.type == "beforeunload"
    dialog.value.dismiss()


def test_a_bad_file_is_named_and_markup_stays_text(page):
    markup = "<img src=x id=made>"
    page.locator("#files").set_input_files(
        {"name": f"{markup}.jpg", "mimeType": "image/jpeg", "buffer": b"text"}
    )
    expect(page.get_by_role("alert")).to_contain_text(f"{markup}.jpg: ")
    node(page, "cup").click()
    type_into(page.get_by_label("Label", exact=True), markup)
    expect(page.locator(".box", has_text=markup)).to_be_visible()
    expect(page.locator("#made")).to_have_count(0)


@pytest.mark.parametrize("name", ["turned.jpg", "turned.heic"])
def test_a_rotated_photo_lines_up_with_its_boxes_at_phone_width(visit, describer, tmp_path, name):
    upright, exif = describer.describe(EXAMPLE.read_bytes()), Image.Exif()
    exif[0x0112] = 6
    turned = Image.open(EXAMPLE).transpose(Image.Transpose.ROTATE_90)
    (pillow_heif.from_pillow(turned) if name.endswith("heic") else turned).save(
        tmp_path / name, exif=exif.tobytes(), quality=95
    )
    page = visit()
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.locator("#welcome")).to_be_visible()
    page.locator("#files").set_input_files(tmp_path / name)
    box, photo = page.locator(".box", has_text="cup").bounding_box(), page.locator("#photo img")
    expect(photo).to_have_js_property("naturalWidth", upright.size[0])
    frame, (cup,) = photo.bounding_box(), [item.box for item in upright.objects if item.label == "cup"]
    corner = [(box[axis] - frame[axis]) * upright.size[0] / frame["width"] for axis in "xy"]
    assert corner == pytest.approx(cup[:2], abs=10)
    node(page, "cup").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_api_docs_list_the_options_and_their_commands_run_in_order(visit, monkeypatch, program, tmp_path):
    for method in ("relate", "check"):
        monkeypatch.setattr(Describer, method, lambda *_, **__: SceneGraph.from_record({"objects": ["cup"]}))
    page = visit()
    page.get_by_role("link", name="API").click()
    options = page.locator("section", has_text="POST /api/describe").locator("li")
    expect(options).to_contain_text(["photo (file", "detail (brief or full", "words", "min_score"])
    (tmp_path / "photo.jpg").write_bytes(EXAMPLE.read_bytes())
    curl = f"{program('curl')} --fail --noproxy '*'"
    for line in page.locator("pre").all_inner_texts():
        subprocess.run(line.replace("curl", curl, 1), shell=True, check=True, cwd=tmp_path)


def test_the_caption_covers_neither_the_chosen_box_nor_its_label(visit):
    labels = ["dog", "cat", "horse", "sheep", "bench", "kite", "bicycle", "umbrella", "backpack", "bottle"]
    objects = [
        {"label": label, "box": [50 * at, 0, 50 * at + 50, 800], "attributes": ["small", "wet", "brown"]}
        for at, label in enumerate(labels)
    ]
    page = visit()
    drop(
        page,
        ("tall.jsonl", json.dumps({"image": {"width": 600, "height": 800}, "objects": objects}).encode()),
    )
    page.get_by_label("Full description").check()
    expect(page.locator("#caption button")).to_have_count(len(labels))
    ends_are_seen = """(element) => {
        const { x, width, top, bottom } = element.getBoundingClientRect();
        const at = (y) => document.elementFromPoint(x + width / 2, y);
        return element.contains(at(top + 3)) && element.contains(at(bottom - 3));
    }"""
    for width, height in ((390, 844), (1000, 500), (1280, 800)):
        page.set_viewport_size({"width": width, "height": height})
        for chooser in (page.locator("#caption button", has_text="horse"), node(page, "bottle")):
            chooser.click()
            for part in (".box.chosen", "input.label"):
                assert page.locator(part).evaluate(ends_are_seen), (width, part)


def test_a_new_relation_is_added_on_leaving_and_a_hidden_one_can_be_typed(page):
    node(page, "cup").click()
    page.get_by_role("slider").fill("0.95")
    words, edges = page.get_by_label("New predicate"), page.locator(".edge")
    for word in ("Hot", "hot"):  # a duplicate that shows is still refused
        type_into(page.get_by_label("Add attribute"), word)
    expect(page.get_by_role("alert")).to_contain_text("there already")
    page.get_by_role("slider").fill("0")
    node(page, "dining table").click()
    type_into(page.get_by_label("Label", exact=True), "desk")  # so that the slider hides only the relation
    page.get_by_role("slider").fill("0.95")
    node(page, "cup").click()
    words.fill("under")
    words.press("Escape")
    page.locator("#name").click()
    expect(edges).to_have_count(0)
    words.fill("on")
    words.press("Tab")
    expect(edges).to_have_count(0)
    page.locator("#name").click()
    expect(edges).to_have_text(["on"])
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("slider").fill("0")
    expect(edges).to_have_text(["on"])
    expect(page.get_by_role("button", name="Delete", exact=True).locator("kbd")).to_be_visible()
    page.locator("#name").press("Delete")
    expect(node(page, "cup")).to_have_count(0)


def test_the_full_description_is_a_click_away_and_each_caption_is_pythons(page, describer):
    caption, graph = page.locator("#caption"), SceneGraph.from_record(record_in(page))
    brief = caption.inner_text()
    for detail in ("full", "brief"):
        with page.expect_request("**/api/caption*") as asked:
            page.get_by_label("Full description").set_checked(detail == "full")
        sent = SceneGraph.from_record(asked.value.post_data_json)
        assert (sent.caption, sent.as_described) == (graph.caption, graph.as_described)
        graph = describer.caption(graph, detail=detail)
        expect(caption).to_have_text(graph.caption.text)
        assert (graph.caption.text == brief) == (detail == "brief")


def test_a_name_a_count_and_writing_are_edited(page):
    node(page, "cup").click()
    type_into(page.get_by_label("Name", exact=True), "Chip")
    expect(node(page, "Chip")).to_contain_text("cup")
    type_into(page.get_by_label("Name", exact=True), "")
    type_into(page.get_by_label("Count"), "lots")
    expect(page.get_by_role("alert")).to_contain_text("A count is")
    type_into(page.get_by_label("Count"), "3")
    expect(node(page, "cup x3")).to_be_visible()
    for text in ("MADE IN", "<b>18/10"):
        type_into(page.get_by_label("Add writing"), text)
    press(page, "Remove MADE IN")
    type_into(page.get_by_label("Writing", exact=True), "<b>18/8")
    page.get_by_label("Writing's object").select_option(label="on spoon")
    assert record_in(page)["writing"][0].keys() == {"text", "object"}
    node(page, "spoon").press("Delete")
    record = record_in(page)
    (cup,) = (item for item in record["objects"] if item["label"] == "cup")
    assert (cup["count"], "name" in cup, record["writing"]) == (3, False, [{"text": "<b>18/8"}])


def test_witnesses_show_until_a_person_changes_the_part_and_long_writing_is_folded(visit):
    def seen(*names):
        return {"score": 0.6, "seen_by": names}

    cup = {"label": "cup", "box": [170, 20, 410, 280], "attributes": [{"label": "red"} | seen("attributes")]}
    graph = {
        "image": {"width": 600, "height": 400},
        "objects": [
            cup | seen("detector", "tagger", "<b>"),
            {"label": "sheep", "count": 3} | seen("narrator"),
        ],
        "relations": [{"subject": 0, "predicate": "belonging to", "object": 1} | seen("narrator")],
        "writing": [{"text": f"line {at}", "box": [0, at, 99, at + 1]} | seen("reader") for at in range(60)],
    }
    page = visit()
    drop(page, ("seen.jsonl", json.dumps(graph).encode()))
    node(page, "cup").click()
    lines, witnesses = page.get_by_label("Writing", exact=True), page.locator("#inspector .seen-by")
    names = ["the object detector, the word matcher and <b>", "the attribute model", "the narrator"]
    expect(witnesses).to_have_text([f"Seen by {one}" for one in names])
    node(page, "sheep").click()
    type_into(page.get_by_label("Count"), "4")
    type_into(page.get_by_label("Predicate", exact=True), "near")
    expect(witnesses).to_have_count(0)
    expect(lines).to_have_count(5)
    press(page, "Show all 60 lines")
    type_into(lines.last, "mine")
    press(page, "Show fewer")
    expect(lines).to_have_count(6)
    record = record_in(page)
    parts = [*record["objects"], *record["relations"], *record["writing"][-2:]]
    assert ["seen_by" in part for part in parts] == [True, False, False, True, False]
    for _ in range(3):
        press(page, "Undo")
    page.locator("#threshold").fill("0.7")
    expect(page.locator(".node")).to_have_count(0)


def test_a_typed_caption_offers_to_change_the_graph(page):
    caption, offer, cup = (
        page.locator("#caption"),
        page.locator("#offer"),
        page.locator(".box", has_text="cup"),
    )
    before, place = caption.inner_text(), cup.get_attribute("style")
    typed = before.replace("cup", "bowl")
    press(page, "Edit caption")
    type_into(page.get_by_label("Your caption"), before.replace("cup", "boat"))
    expect(offer.locator("li")).to_have_text(["Change cup → boat"])
    press(page, "Edit caption")
    type_into(page.get_by_label("Your caption"), typed)
    expect(offer.locator("li")).to_have_text(["Change cup → bowl"])
    expect(cup).to_be_visible()
    press(page, "Change the graph")
    expect(page.locator(".box", has_text="bowl")).to_have_attribute("style", place)
    expect(caption).to_have_text(typed)
    expect(offer).to_be_hidden()
    press(page, "Undo")
    expect(cup).to_be_visible()
    expect(caption).to_contain_text("boat")


def record_in(page):
    archive = ZipFile(downloaded(page, "Download record and photo"))
    return json.loads(archive.read(archive.namelist()[0]))


def test_the_slider_keeps_an_unsure_object_that_carries_an_edit(page):
    node(page, "spoon").click()
    type_into(page.get_by_label("Add attribute"), "shiny")
    page.get_by_label("New relation's object").select_option(label="cup")
    type_into(page.get_by_label("New predicate"), "stirring")
    page.get_by_role("slider").fill("1")
    page.locator("#delete-hidden").click()
    record = record_in(page)
    labels = {item["label"]: [tag["label"] for tag in item["attributes"]] for item in record["objects"]}
    assert (labels, [edge["predicate"] for edge in record["relations"]]) == (
        {"cup": [], "spoon": ["shiny"]},
        ["stirring"],
    )


def test_what_is_being_typed_outlives_a_redraw_a_reload_and_the_api_link(page):
    page.on("dialog", lambda dialog: dialog.accept())
    node(page, "spoon").click()
    type_into(page.get_by_label("Add attribute"), "shiny")
    page.get_by_role("button", name="Edit caption").click()
    page.get_by_label("Your caption").fill("Half a sen")
    page.get_by_label("New predicate").fill("stirr")
    page.get_by_label("New relation's object").focus()
    page.get_by_label("New relation's object").select_option(label="dining table")
    page.get_by_role("slider").dispatch_event("input")
    page.reload()
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /api/describe")).to_be_visible()
    page.evaluate("setTimeout(() => history.back())")
    expect(page.get_by_label("Your caption")).to_have_value("Half a sen")
    expect(page.get_by_label("New predicate")).to_have_value("stirr")
    expect(page.get_by_label("New relation's object").locator(":checked")).to_have_text("dining table")
    expect(node(page, "spoon")).to_contain_text("shiny")
    expect(page.locator("#photo img")).to_have_js_property("naturalWidth", 600)
    page.get_by_role("button", name="Done").click()
    expect(page.locator("#caption")).to_have_text("Half a sen")


@ONLY_CHROMIUM
def test_a_double_click_acts_once(page):
    node(page, "spoon").click()
    page.get_by_label("New predicate").fill("stirring")
    page.get_by_role("button", name="Add", exact=True).dblclick()
    expect(page.locator(".edge", has_text="stirring")).to_have_count(1)
    for word in ("one", "two"):
        type_into(page.get_by_label("Add attribute"), word)
    page.get_by_role("button", name="Remove one").dblclick()
    expect(node(page, "spoon")).to_contain_text("two")
    expect(page.locator(".edge", has_text="stirring")).to_have_count(1)


def test_escape_cancels_and_a_suggestion_is_not_taken_before_enter(page):
    node(page, "cup").click()
    label = page.get_by_label("Label", exact=True)
    label.fill("ca")
    label.press("ArrowDown")
    label.dispatch_event("change")  # what some browsers send as the arrow keys pass a suggestion
    expect(node(page, "cup")).to_be_visible()
    label.dispatch_event("keydown", {"key": "Escape"})
    expect(label).to_have_value("cup")
    page.get_by_role("button", name="Edit caption").click()
    page.get_by_label("Your caption").fill("No.")
    page.keyboard.press("Escape")
    expect(page.locator("#caption")).to_contain_text("cup")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


def test_duplicates_and_bad_boxes_are_refused_until_a_good_edit(page):
    node(page, "spoon").click()
    for label in ("Add attribute", "Add setting", "New predicate"):
        type_into(page.get_by_label(label), "red hot")
        expect(page.get_by_role("alert")).to_have_count(0)
        type_into(page.get_by_label(label), "Red  hot")
        expect(page.get_by_role("alert")).to_contain_text("is there already")
    right = page.get_by_label("Right", exact=True)
    before = right.input_value()
    for value, cause in (("601000", "inside the photo"), ("0", "width and height")):
        right.press("Control+a")
        right.press_sequentially(value)
        right.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(right).to_have_value(before)
    assert json.dumps(record_in(page)["relations"]).lower().count("hot") == 1


def test_the_graph_is_a_few_tabs_away(page):
    expect(page.locator("#name")).to_have_text("coffee.jpg")
    for _ in range(5):
        page.keyboard.press("Tab")
    expect(page.locator("#graph :focus")).to_have_count(1)


@ONLY_CHROMIUM
def test_a_finger_draws_a_box_only_when_asked(visit):
    page = visit({"has_touch": True, "is_mobile": True, "viewport": {"width": 360, "height": 740}})
    page.get_by_role("button", name="Try the example").tap()
    expect(page.locator(".node")).to_have_count(3)
    frame, touch = page.locator("#photo").bounding_box(), page.context.new_cdp_session(page)

    def swipe():
        for kind, step in (
            ("touchStart", 0),
            *(("touchMove", step) for step in range(1, 6)),
            ("touchEnd", 0),
        ):
            points = [{"x": frame["x"] + 20 + 30 * step, "y": frame["y"] + 20 + 8 * step}] * (
                kind != "touchEnd"
            )
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    swipe()
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    page.get_by_role("button", name="Draw a box").tap()
    frame = page.locator("#photo").bounding_box()
    swipe()
    expect(page.locator(".node")).to_have_count(4)


def test_refused_files_share_a_passing_message_and_leave_the_editor_where_it_was(page):
    alert = page.get_by_role("alert")
    drop(page, ("empty.jpg", b""), ("second.jpg", EXAMPLE.read_bytes()))
    expect(page.locator("#name")).to_have_text("second.jpg")
    expect(alert).to_contain_text("empty.jpg")
    page.locator("#strip .tab", has_text="coffee.jpg").click()
    expect(alert).to_have_count(0)
    drop(page, ("empty.jpg", b""), ("scan.jpg", b"%PDF-1.7"), ("bad.zip", b"PK\3\4"))
    for cause in ("bad.zip: a ZIP file that cannot be read", "empty.jpg: an empty file", "scan.jpg: a PDF"):
        expect(alert).to_contain_text(cause)
    expect(page.locator("#strip [aria-current=true]")).to_have_text("coffee.jpg")
    node(page, "cup").press("Delete")
    expect(alert).to_have_count(0)


def test_the_message_of_a_lost_server_goes_when_it_is_back(page):
    page.route("**/api/caption*", lambda route: route.abort())
    node(page, "cup").click()
    type_into(page.get_by_label("Label", exact=True), "vase")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute("**/api/caption*")
    expect(page.locator("#caption")).to_contain_text("vase")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_all_is_downloaded_under_names_of_its_own_and_reopened(page, visit):
    node(page, "cup").click()
    type_into(page.get_by_label("Label", exact=True), "vase")
    drop(page, ("coffee.jpg", EXAMPLE.read_bytes() + b"another"))
    expect(node(page, "cup")).to_be_visible()
    archive = downloaded(page, "Download all")
    names = ZipFile(archive).namelist()
    assert len(set(names)) == 4
    later = visit()
    expect(later.locator("#welcome")).to_be_visible()
    drop(later, ("all.zip", archive.getvalue()))
    expect(node(later, "vase")).to_be_visible()
    expect(later.locator("#strip img")).to_have_count(2)
    drop(later, ("records.jsonl", ZipFile(archive).read(names[1])))
    expect(node(later, "cup")).to_be_visible()
    expect(later.locator("#no-photo")).to_be_visible()

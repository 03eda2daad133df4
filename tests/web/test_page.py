"""The page, in Chromium."""

import io
import json
import re
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import scenecaps
from scenecaps import read_records
from scenecaps.example import EXAMPLE
from scenecaps.pipeline import Describer

expect.set_options(timeout=30_000)
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
LIT = re.compile(r"\blit\b")


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        flags = [OFFLINE, "--no-proxy-server", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@pytest.fixture
def visit(browser, serve):
    errors = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:

        def open_page(**options):
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.on(
                "console", lambda message: "Content Security" in message.text and errors.append(message.text)
            )
            page.goto(str(serve(**options).base_url))
            return page

        yield open_page
    assert errors == []


@pytest.fixture(scope="module")
def describe_once(describer):
    return cache(describer.describe)


@pytest.fixture
def page(visit, describer, describe_once, monkeypatch):
    """With the example open, whose record is computed for the first test alone."""
    monkeypatch.setattr(Describer, "describe", lambda _, photo: describe_once(photo).model_copy(deep=True))
    page = visit()
    page.get_by_role("button", name="Try the example").click()
    expect(page.locator("#caption")).to_contain_text("cup")
    return page


def node(page, label):
    return page.locator(".node").filter(has_text=re.compile(f"^{label}"))


def type_into(field, text):
    field.fill(text)
    field.press("Enter")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return io.BytesIO(Path(download.value.path()).read_bytes())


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
    expect(page.locator("#state")).to_contain_text("left out")


def test_a_drawn_box_gets_a_label_and_relations(page):
    cup = page.locator(".box", has_text="cup").bounding_box()
    node(page, "cup").press("Delete")
    page.mouse.move(cup["x"], cup["y"])
    page.mouse.down()
    page.mouse.move(cup["x"] + cup["width"], cup["y"] + cup["height"], steps=3)
    page.mouse.up()
    expect(page.get_by_label("Label", exact=True)).to_have_value("cup")
    expect(page.get_by_label("Predicate", exact=True).first).to_be_visible()
    assert page.locator(".box", has_text="cup").bounding_box() == pytest.approx(cup, abs=3)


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
    page.get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == "My espresso."
    assert Image.open(downloaded(page, "Download drawing")).format == "PNG"
    expect(page.locator("#state")).to_contain_text("Unsaved")
    ZipFile(downloaded(page, "Download record and photo")).extractall("corrected")
    expect(page.locator("#state")).not_to_contain_text("Unsaved")

    (graph,) = read_records("corrected/coffee.jpg.jsonl")
    assert (graph.references, graph.setting[-1].label) == (["My espresso."], "cafe")
    assert "shiny" in [tag.label for item in graph.objects for tag in item.attributes]
    Path("recipe.toml").write_text(
        'format = "scenecaps-recipe/1"\npart = "relations"\nstart_from = "shipped"\n'
        'data.train = [{path = "coffee.jpg.jsonl", photos = "."}]\n'
        "training = {epochs = 60, batch_size = 1, learning_rate = 0.002}"
    )
    assert run("train", "recipe.toml", "--data", "corrected", "--out", "tuned").status == 0
    for model, knows in (("tuned", True), (None, False)):
        found = scenecaps.load(model).relate(graph, EXAMPLE, top=5, all_predicates=True)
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
    upright, exif = describer.describe(EXAMPLE), Image.Exif()
    exif[0x0112] = 6
    Image.open(EXAMPLE).transpose(Image.Transpose.ROTATE_90).save(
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


def test_a_library_is_searched_corrected_and_saved(visit, library):
    page = visit(library=library)
    cards = page.locator("#grid button")
    expect(cards).to_have_count(2)
    type_into(page.get_by_role("searchbox"), "giraffe")
    expect(page.locator("#found")).to_contain_text("No photo matches")
    type_into(page.get_by_role("searchbox"), "man on a pony")
    expect(cards).to_contain_text(["person riding horse"])
    cards.click()
    page.locator(".edge").click()
    type_into(page.get_by_label("Predicate", exact=True), "feeding")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#state")).to_have_text("")
    saved = json.loads(library.path.read_text().splitlines()[0])
    assert saved["relations"][0]["predicate"] == "feeding"
    assert "feeding" in saved["caption"]["text"]
    assert saved["caption"]["text"] == page.locator("#caption").inner_text()


def test_the_api_docs_need_no_other_site(visit):
    page = visit()
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /api/describe")).to_be_visible()


def test_the_full_description_is_a_click_away(page):
    caption = page.locator("#caption")
    brief = caption.inner_text()
    page.get_by_label("Full description").check()
    expect(caption).to_contain_text(re.compile(r" is .*spoon|spoon.* is "))
    page.get_by_label("Full description").uncheck()
    expect(caption).to_have_text(brief)

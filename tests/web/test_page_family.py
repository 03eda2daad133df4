"""Browsing a family's library and correcting many of its photos at once. The records are made up."""

import io
import json

import numpy as np
import pytest
from libraries import edit_record, records_in
from pages import node, press, type_into
from PIL import Image
from playwright.sync_api import expect

from scenecaps import SceneGraph
from scenecaps.core import image_vector
from scenecaps.library.library import Library
from scenecaps.web.thumbnails import card_picture

PHOTOS = [  # label, date, town, and which way its vector leans
    ("fox", "2021-03-02", "Paris", 0),
    ("fox", "2019-12-25", "Paris", 0),
    ("fox", "2019-07-15", "St Ives", 0),
    ("fox", "2019-07-14", "St Ives", 0),
    ("cup", "2018", "St Ives", 1),
]


@pytest.fixture
def library(tmp_path):
    random, lines = np.random.default_rng(0), []
    looks = random.normal(size=(2, image_vector.CHANNELS))
    for number, (label, taken, town, look) in enumerate(PHOTOS):
        Image.new("RGB", (60, 40)).save(path := tmp_path / f"{number}.jpg")
        tagged = {"taken": taken, "place": {"town": town}}
        vector = looks[look] + 0.5 * looks[0] + 0.1 * number * random.normal(size=image_vector.CHANNELS)
        record = {
            "image": {"path": str(path), "width": 60, "height": 40, **tagged}
            | {"as_tagged": tagged | {"keywords": ["<i>trip"]}},
            "model": "made-up",
            "objects": [{"label": label, "box": [10, 10, 50, 30], "score": 0.9}],
            "caption": {"text": f"A {label}.", "source": "rules"},
            "image_vector": image_vector.packed(vector),
        }
        lines.append(f"{json.dumps(record)}\n")
    (tmp_path / "library.jsonl").write_text("".join(lines))
    return Library(tmp_path / "library.jsonl")


def said(library, field):
    return [record["objects"][0].get(field) for record in records_in(library.path)]


def card(page, number):
    return page.locator("#grid button", has_text=f"{number}.jpg")


def test_photos_are_browsed_and_corrected_by_a_rule_and_in_a_selection(visit, library):
    page = visit(library=library)
    cards, dialog = page.locator("#grid button"), page.get_by_role("dialog")
    press(page, "2019 3")
    press(page, "July 2019 2")
    expect(cards).to_contain_text(["15 Jul 2019 · St Ives", "14 Jul 2019"])
    type_into(page.get_by_role("searchbox"), "fox -zorble")
    expect(page.locator("#unused")).to_contain_text("zorble")
    page.reload()
    expect(cards).to_have_count(2)
    press(page, "Remove the filter 2019")
    expect(cards).to_have_count(4)

    card(page, 0).click()
    node(page, "fox").click()
    for label in ("dgo", "dog"):
        type_into(page.get_by_label("Label", exact=True), label)
    expect(page.locator("#prompts")).to_contain_text("“fox” to “dog”")
    press(page, "In all 4 photos")
    expect(page.locator("#prompts")).to_contain_text("changed 3 more")
    assert said(library, "label") == ["dog"] * 4 + ["cup"]
    expect(page.locator("#taken")).to_have_text("2 March 2021 · Paris")
    expect(page.locator("#tagged dd")).to_have_text("<i>trip")

    press(page, "More like this")
    expect(cards).to_contain_text([f"{number}.jpg" for number in range(5)])
    press(page, "Rules")
    dialog.get_by_role("button", name="Take out").click()
    expect(dialog).to_contain_text("3 photos changed back")
    press(page, "Close")
    expect(card(page, 1)).to_contain_text("fox")
    card(page, 2).focus()
    for key in ("x", "ArrowRight", "ArrowRight", "Shift+X"):
        page.keyboard.press(key)
    expect(page.locator("#selected")).to_have_text("3 selected")
    page.keyboard.press("e")
    dialog.get_by_label("Word", exact=True).select_option(label="fox (2)")
    type_into(dialog.get_by_label("New word"), "wolf")
    expect(dialog).to_contain_text("in 2 photos")
    assert said(library, "label") == ["dog", "fox", "wolf", "wolf", "cup"]


def test_look_alikes_get_a_name_only_with_a_yes(visit, library):
    page = visit(library=library)
    card(page, 0).click()
    node(page, "fox").click()
    page.get_by_label("Name", exact=True).fill("Rex")
    page.keyboard.press("Control+s")
    press(page, "Go through them")
    expect(page.locator(".tiles li")).to_contain_text(["1.jpg", "2.jpg", "3.jpg"])
    expect(page.get_by_role("button", name="Save 0 yes, 0 no")).to_be_disabled()
    expect(page.locator(".tiles .yes").first).to_be_focused()
    page.keyboard.press("y")
    page.keyboard.press("Delete")  # the editor behind it takes no keys
    page.locator(".tiles .no").last.click()
    press(page, "Save 1 yes, 1 no")
    expect(page.locator(".tiles li")).to_have_count(1)
    assert said(library, "name") == ["Rex", "Rex", None, None, None]
    assert said(library, "is_not") == [None, None, None, ["Rex"], None]
    press(page, "Close")
    press(page, "Library")
    expect(page.locator("#suggestions")).to_contain_text("Rex? 1")
    card(page, 2).click()
    expect(page.locator("#prompts")).to_contain_text("Is this Rex?")

    # A refusal and packed fields from elsewhere are no conflict with an unsaved edit.
    type_into(page.get_by_label("Add setting"), "night")
    press(page, "No")
    edit_record(2, lambda record: record["objects"][0].update(is_not=["Bo"]), library.path)
    edit_record(2, lambda record: record.update(box_vectors="1:"), library.path)
    press(page, "Save")
    expect(page.locator("#state")).to_contain_text("Saved")
    assert said(library, "is_not")[2] == ["Bo", "Rex"]


def test_an_added_photo_gets_its_tags_and_the_rules(serve, library, fixed_graph):
    client, photo, exif = serve(library=library), io.BytesIO(), Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2020:05:17 10:00:00"
    Image.new("RGB", (600, 400)).save(photo, "JPEG", exif=exif)
    client.post("/page/corrections/rules", json={"old": "cup", "new": "mug"}).raise_for_status()
    client.post("/page/library", files={"photo": ("new.jpg", photo.getvalue())}).raise_for_status()
    record = records_in(library.path)[-1]
    assert (record["image"]["taken"], record["objects"][0]["label"]) == ("2020-05-17T10:00:00", "mug")
    assert "mug" in record["caption"]["text"]
    assert client.post("/page/corrections/rules", json={"old": "cup", "new": " "}).status_code == 422


@pytest.mark.parametrize(
    ("head", "faces"), [(20, None), (800, [{"name": "Emma", "box": [0.3, 0.8, 0.7, 0.9]}])]
)
def test_a_thumbnail_keeps_the_head_in_view(tmp_path, head, faces):
    photo = Image.new("RGB", (400, 1000))
    photo.paste("white", (0, head, 400, head + 100))
    photo.save(tmp_path / "tall.png")
    image = {"width": 400, "height": 1000, "as_tagged": {"faces": faces}}
    graph = SceneGraph.from_record({"image": image, "objects": [{"label": "girl", "box": [0, 20, 400, 990]}]})
    shown = np.asarray(Image.open(io.BytesIO(card_picture(tmp_path / "tall.png", graph))))
    assert (shown.shape, (shown[:, 200, 0] > 127).sum()) == ((300, 400, 3), 100)

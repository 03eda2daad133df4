"""What a person gave the page outlasts a reload, Back, a busy library and another tab's save."""

import json
import re
from zipfile import ZipFile

import pytest
from libraries import edit_record, records_in
from pages import downloaded, drop, node, press, type_into
from playwright.sync_api import expect

from scenecaps.example import EXAMPLE
from scenecaps.formats.common.writing import locked

PHOTOS = [(name, EXAMPLE.read_bytes()) for name in ("one.jpg", "two.jpg")]


@pytest.fixture
def horse(visit, library):
    """Opens the library's first photo, with the horse chosen."""

    def open_horse():
        page = visit(library=library)
        page.on("dialog", lambda dialog: dialog.accept())
        page.locator("#grid button", has_text="horse").click()
        node(page, "horse").click()
        return page

    return open_horse


def rename(page, label):
    type_into(page.get_by_label("Label", exact=True), label)


def saved(page, library):
    press(page, "Save")
    expect(page.locator("#state")).to_contain_text("Saved")
    return records_in(library.path)[0]


def test_waiting_photos_outlast_a_reload_and_download_all_waits_for_them(visit):
    page, held, warnings = visit(), [], []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    page.route("**/api/describe", lambda route: held.append(route))
    page.locator("#welcome h2").click()  # a browser warns only on a page that was touched
    with page.expect_request("**/api/describe"):
        drop(page, *PHOTOS)
    with page.expect_request("**/api/describe"):
        page.reload()
    expect(page.locator("#strip .tab")).to_have_text(["one.jpg (waiting)", "two.jpg (waiting)"])
    archive = downloaded(page, "Download all", then=lambda: page.unroute("**/api/describe"))
    assert (warnings, len(ZipFile(archive).namelist())) == (["beforeunload"], 4)


def test_a_photo_waits_for_a_busy_library_and_a_download_names_what_it_lacks(horse, library):
    page = horse()
    rename(page, "zebra")
    library.path.with_name("a.jpg").rename(library.path.with_name("moved.jpg"))
    with locked(library.path):
        drop(page, PHOTOS[0])
        expect(page.locator("#waiting")).to_contain_text("another scenecaps command")
        page.reload()
        downloaded(page, "Download all")
        expect(page.get_by_role("alert")).to_contain_text("lacks the photo of a.jpg")
        expect(page.get_by_role("alert")).to_contain_text("still waiting: one.jpg")
    expect(node(page, "cup")).to_be_visible()
    assert "one-" in records_in(library.path)[-1]["image"]["path"]


def test_back_keeps_half_a_word_and_a_reload_keeps_undo_and_a_settled_flag(horse, library):
    edit_record(0, lambda record: record.update(review=['unsure of "horse"', "ask Gran"]), library.path)
    page = horse()
    page.get_by_label("Label", exact=True).fill("zeb")
    page.go_back()
    expect(page.locator("#library")).to_be_visible()
    page.locator("#strip .tab").click()
    expect(node(page, "zeb")).to_be_visible()
    expect(page.locator("#reasons")).to_have_text("Check: ask Gran")
    page.reload()
    expect(page.locator("#reasons")).to_have_text("Check: ask Gran")
    assert saved(page, library)["review"] == ["ask Gran"]
    page.reload()
    press(page, "Undo")
    expect(node(page, "horse")).to_be_visible()


def test_edits_made_elsewhere_are_merged_and_only_a_real_conflict_is_asked_about(horse, library):
    def elsewhere(number, label, **fields):
        edit_record(
            0, lambda one: (one["objects"][number].update(label=label), one.update(fields)), library.path
        )
        return records_in(library.path)[0]

    page = horse()
    rename(page, "zebra")
    elsewhere(0, "girl")
    assert [item["label"] for item in saved(page, library)["objects"]] == ["girl", "zebra"]
    press(page, "Undo")  # takes back this tab's edit alone
    expect(page.locator(".node")).to_have_text(["girl", "horse"])

    before = elsewhere(1, "pony", setting=["night"])
    press(page, "Save")
    expect(page.locator("#conflict li")).to_have_text(
        ["The label of the zebra: yours is “horse”, theirs is “pony”"]
    )
    expect(page.locator("#state")).to_contain_text("Not saved")
    assert records_in(library.path)[0] == before
    press(page, "Keep mine")
    expect(page.locator("#state")).to_contain_text("Saved")
    record = records_in(library.path)[0]
    assert (record["objects"][1]["label"], record["setting"]) == ("horse", [{"label": "night"}])


def test_half_a_word_stays_with_its_part_when_another_program_deletes_the_one_before(horse, library):
    edit_record(0, lambda record: record.update(setting=["day", "field", "rain"]), library.path)
    page = horse()
    page.get_by_label("Setting", exact=True).nth(1).fill("mead")
    with page.expect_response(re.compile(r"/library/\w+-\w+$")):
        edit_record(0, lambda record: record.update(setting=["field", "rain"]), library.path)
    page.keyboard.type("ow", delay=50)
    assert saved(page, library)["setting"] == [{"label": "rain"}, {"label": "meadow"}]


def test_a_save_keeps_what_the_slider_hides_and_what_the_page_does_not_know(horse, library):
    def as_described(record):
        record["relations"][0]["score"] = 0.4
        record["objects"][1]["hash"] = 2**63 + 1
        record["caption"] = {"text": "Gran's horse.", "source": "person", "by": "Mum"}

    edit_record(0, as_described, library.path)
    page = horse()
    rename(page, "zebra")
    page.get_by_role("slider").fill("0.9")
    expect(page.locator(".edge")).to_have_count(0)
    record = saved(page, library)
    kept = (len(record["relations"]), record["objects"][1]["hash"], record["caption"]["by"], record["album"])
    assert kept == (1, 2**63 + 1, "Mum", "mine")
    page.get_by_role("slider").fill("0.9")
    press(page, "Delete 1 hidden")
    assert saved(page, library)["relations"] == []


def test_a_tab_whose_token_has_lapsed_says_so_and_keeps_its_edits(horse, library):
    page = horse()
    rename(page, "zebra")
    cookies = page.context.cookies()
    page.context.clear_cookies()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Open the address that it printed")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("printed")
    page.context.add_cookies(cookies)
    page.reload()
    assert "zebra" in json.dumps(saved(page, library))

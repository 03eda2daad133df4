"""The page with `--library`, in a browser."""

import json

import pytest
from libraries import edit_record, records_in
from pages import downloaded, drop, node, type_into
from playwright.sync_api import expect

from scenecaps import read_records
from scenecaps.example import EXAMPLE
from scenecaps.library.sidecars.writer import Sidecars


@pytest.fixture
def page(visit, library):
    page = visit(library=library)
    page.on("dialog", lambda dialog: dialog.accept())
    expect(page.locator("#grid button")).to_have_count(2)
    return page


def rename_the_horse(page, label):
    page.locator("#grid button", has_text="horse").click()
    node(page, "horse").click()
    page.get_by_label("Label", exact=True).fill(label)


def labels_in(library):
    return [[item["label"] for item in record.get("objects", [])] for record in records_in(library.path)]


def test_a_photo_is_found_corrected_and_saved_with_its_sidecar(page, library):
    graph = next(read_records(library.path))
    Sidecars(xmp=True).write(graph, graph.image.path)
    type_into(page.get_by_role("searchbox"), "giraffe")
    expect(page.locator("#found")).to_contain_text("No photo matches")
    type_into(page.get_by_role("searchbox"), "person feeding a horse")
    expect(page.locator("#partial button")).to_contain_text(["lacks feeding"])
    page.locator("#partial button").click()
    expect(page.locator("#name")).to_have_text("a.jpg")
    page.locator(".edge").click()
    page.get_by_label("Predicate", exact=True).fill("feeding")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#state")).to_have_text("Saved")
    saved = records_in(library.path)[0]
    assert saved["relations"][0]["predicate"] == "feeding" and "feeding" in saved["caption"]["text"]
    assert saved["caption"]["text"] == page.locator("#caption").inner_text()
    assert "feeding" in library.path.with_name("a.jpg.xmp").read_text()
    page.go_back()
    expect(page.locator("#grid button")).to_contain_text(["person feeding horse"])


def test_a_double_click_saves_a_caption_that_is_being_typed(page, library):
    page.locator("#grid button").first.click()
    page.get_by_role("button", name="Edit caption").click()
    page.get_by_label("Your caption").fill("Mine.")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.locator("#state")).to_have_text("Saved")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert records_in(library.path)[0]["caption"] == {"text": "Mine.", "mentions": [], "source": "person"}


def test_a_caption_typed_into_the_file_outlives_an_edit_of_the_graph(page, library):
    reasons = ['unsure of "person"', "ask Gran"]
    edit_record(0, lambda record: record["objects"][0].update(score=0.5), library.path)
    edit_record(0, lambda record: record.update(caption="Gran, on her horse.", review=reasons), library.path)
    expect(page.locator("#grid")).to_contain_text("Gran")
    rename_the_horse(page, "zebra")
    page.keyboard.press("Control+s")
    expect(page.locator("#state")).to_have_text("Saved")
    saved = records_in(library.path)[0]
    assert (saved["caption"]["text"], saved["review"]) == ("Gran, on her horse.", ["ask Gran"])


@pytest.mark.parametrize(("choice", "label"), [("Keep mine", "zebra"), ("Take theirs", "pony")])
def test_a_conflict_ends_with_either_choice(page, library, choice, label):
    rename_the_horse(page, "zebra")
    page.keyboard.press("Enter")
    library.path.write_text(library.path.read_text().replace("horse", "pony"))
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name=choice).click()
    expect(page.locator("#conflict")).to_be_hidden()
    type_into(page.get_by_label("Add setting"), "night")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#state")).to_have_text("Saved")
    assert (labels_in(library)[0], records_in(library.path)[0]["setting"]) == (
        ["person", label],
        [{"label": "night"}],
    )


def test_a_draft_stays_with_its_photo_when_lines_are_reordered_and_the_photo_moves(page, library):
    rename_the_horse(page, "zebra")
    page.keyboard.press("Enter")
    library.path.with_name("a.jpg").rename(library.path.with_name("moved.jpg"))
    library.path.write_text(
        "\n".join(reversed(library.path.read_text().replace("a.jpg", "moved.jpg").splitlines()))
    )
    page.reload()
    expect(page.locator("#name")).to_have_text("moved.jpg")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#state")).to_have_text("Saved")
    assert labels_in(library) == [["cat", "bed"], [], ["person", "zebra"]]


def test_a_record_whose_photo_is_gone_is_marked_and_can_be_corrected(page, library):
    library.path.with_name("a.jpg").unlink()
    page.reload()
    expect(page.locator("#grid button").first).to_contain_text("Photo gone")
    rename_the_horse(page, "zebra")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#state")).to_have_text("Saved")


def test_a_failure_replaces_the_last_one_and_a_failed_search_its_results(page, library):
    alert = page.get_by_role("alert")
    edit_record(0, lambda record: record.update(review=["ask Gran"]), library.path)
    page.reload()
    rename_the_horse(page, "horse")
    expect(page.locator("#save kbd")).to_be_visible()
    expect(page.locator("#looks-right")).to_have_text("Looks right")  # R works only in the queue
    drop(page, ("empty.jpg", b""))
    expect(alert).to_contain_text("empty.jpg")
    expect(page.get_by_label("Label", exact=True)).to_have_value("horse")
    library.path.with_name("a.jpg").unlink()
    page.get_by_role("button", name="Download drawing").click()
    expect(alert).to_contain_text("a.jpg has moved")
    page.route("**/page/library?*", lambda route: route.fulfill(status=422, json={"detail": "no such query"}))
    type_into(page.get_by_role("searchbox"), "cat")
    expect(alert).to_contain_text("no such query")
    expect(page.locator("#library li")).to_have_count(0)


def test_a_draft_can_be_downloaded_after_its_record_was_removed(page, library):
    rename_the_horse(page, "zebra")
    library.path.write_text("")
    assert b"zebra" in downloaded(page, "Download record and photo").getvalue()


def test_added_photos_join_the_library_once(page, library):
    edit_record(0, lambda record: record["image"].pop("digest"), library.path)
    drop(page, ("new.jpg", EXAMPLE.read_bytes()), ("a.jpg", library.path.with_name("a.jpg").read_bytes()))
    expect(page.locator("#strip")).to_contain_text("a.jpg")
    expect(node(page, "cup")).to_be_visible()
    page.get_by_role("button", name="Library").click()
    expect(page.locator("#grid button")).to_have_count(3)
    photo = library.path.parent / (records_in(library.path)[-1]["image"]["path"])
    assert (photo.parent.name, photo.read_bytes()) == ("library-photos", EXAMPLE.read_bytes())


def test_a_downloaded_correction_reopens_as_an_edit_of_its_record(page, library):
    rename_the_horse(page, "zebra")
    archive = downloaded(page, "Download record and photo")
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Library").click()
    edit_record(
        0, lambda record: record["image"].update(digest="of the photo, since retouched"), library.path
    )
    drop(page, ("a.zip", archive.getvalue()))
    expect(node(page, "zebra")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#state")).to_have_text("Saved")
    assert labels_in(library) == [["person", "zebra"], [], ["cat", "bed"]]


def test_the_queue_for_review_works_from_the_keyboard(page, library):
    for number in (0, 2):
        edit_record(number, lambda record: record.update(review=["ask Gran"]), library.path)
    page.get_by_role("button", name="Review (2)").press("Enter")
    expect(page.locator("#found")).to_have_text("2 to review")
    steps = [
        ("Enter", "a.jpg", "1 of 2"),
        ("n", "<b>.jpg", "2 of 2"),
        ("p", "a.jpg", "1 of 2"),
        ("r", "<b>.jpg", "1 of 1"),
    ]
    for key, name, place in steps:
        page.keyboard.press(key)
        expect(page.locator("#name")).to_have_text(name)
        expect(page.locator("#queue-place")).to_contain_text(place)
    expect(page.locator("#reviewing kbd:visible")).to_have_text(["P", "N", "R"])
    page.keyboard.press("r")
    expect(page.locator("#found")).to_have_text("0 to review")
    assert not any("review" in record for record in records_in(library.path))


def test_back_and_reload_keep_the_query_and_the_place(page, library):
    records = [{"image": f"{number}.jpg", "objects": ["dog"]} for number in range(100)]
    with library.path.open("a") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)
    type_into(page.get_by_role("searchbox"), "dog")
    expect(page.locator("#found")).to_contain_text("100 for")
    page.evaluate("scrollTo(0, 1e6)")
    card = page.locator("#grid button", has_text="90.jpg")
    expect(card).to_be_visible()
    assert page.locator("#grid li").count() < 50
    card.click()
    page.reload()
    expect(page.locator("#name")).to_have_text("90.jpg")
    for move in (lambda: page.evaluate("setTimeout(() => history.back())"), page.reload):
        move()
        expect(card).to_be_in_viewport()
        expect(page.get_by_role("searchbox")).to_have_value("dog")

"""A run carries on a CSV file in the layout in which a spreadsheet saved it."""

import csv
from pathlib import Path

import pytest
from libraries import DESCRIBE, add_pictures

pytestmark = pytest.mark.models

AS_CSV = ("describe", "photos", "--format", "csv", "--out", "out.csv")
SHEET = Path("out.csv")


def cells(separator=","):
    with SHEET.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize("separator", ",;\t")
def test_separator_order_titles_and_remarks_outlive_new_moved_and_pruned_photos(run, described, separator):
    add_pictures(a=1, b=2)
    run(*AS_CSV)
    header, a, b = (row[::-1] for row in cells())
    header, a[-2] = [title.title() for title in header], "Gran; at home, 90"
    remark, rule = ["Holidays", *[""] * 6], ["---"] * 7
    with SHEET.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([header, rule, a, remark, b, [""] * 7])
    add_pictures(c=3)
    result = run(*AS_CSV, "--prune")
    assert "1 done, 2 skipped" in result.err and not Path("out.csv.pruned").exists()
    c = [*b[:-1], "photos/c.jpg"]
    assert cells(separator) == [header, rule, a, remark, b, c]
    Path("photos/a.jpg").rename("photos/z.jpg")
    Path("photos/c.jpg").unlink()
    assert "0 done, 2 skipped" in run(*AS_CSV, "--prune").err
    assert cells(separator) == [header, [*a[:-1], "photos/z.jpg"], remark, b, rule]


def test_a_row_cut_after_a_cell_is_written_again_with_semicolons(run, described):
    add_pictures(a=1, b=2)
    run(*AS_CSV)
    whole = cells()
    text = "\n".join([";".join(whole[0]), *(";".join(f'"{cell}"' for cell in row) for row in whole[1:])])
    SHEET.write_text(text[: text.index('"photos/b.jpg"')] + '"photos/b.jpg";')
    assert run(*AS_CSV).status == 0
    assert cells(";") == whole


@pytest.mark.parametrize("command", [AS_CSV, DESCRIBE])
@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
def test_a_file_in_another_encoding_is_left_alone(run, described, command, encoding):
    add_pictures(café=1)
    run(*command)
    file = Path(command[command.index("--out") + 1])
    file.write_bytes(data := file.read_text("utf-8-sig").encode(encoding))
    add_pictures(b=2)
    run(*command).assert_refused(file, "not UTF-8 text")
    assert file.read_bytes() == data

import pytest
from libraries import DESCRIBE, edit_record, records_in
from PIL import Image

from benchmarks.scoring import photo_of
from scenecaps.example import EXAMPLE
from scenecaps.formats.common.files import read_lines

pytestmark = pytest.mark.models
UPSIDE_DOWN, SIDEWAYS = "looks turned upside down", "looks turned on its side"


def turn_of(graph):
    return next((one for one in graph.review or () if "turned" in one), None)


@pytest.mark.parametrize(
    ("angle", "reason"), [(0, None), (90, SIDEWAYS), (180, UPSIDE_DOWN), (270, SIDEWAYS)]
)
def test_a_turned_photo_says_so(describer, angle, reason):
    assert turn_of(describer.describe(Image.open(EXAMPLE).rotate(angle, expand=True))) == reason


def test_upright_photos_are_not_flagged(describer, data_folder):
    photos = [photo_of(data_folder, line) for line in read_lines(data_folder / "photos/val.txt")[:6]]
    assert list(map(turn_of, describer.describe_all(photos))) == [None] * 6


def test_the_reason_outlasts_a_correction_but_not_a_persons_word(describer, data_folder):
    graph = describer.describe(data_folder / "odd_photos/upside-down-scan.jpg")
    graph.objects[0].label = "teapot"
    assert turn_of(describer.caption(graph)) == turn_of(describer.relate(graph)) == UPSIDE_DOWN
    graph.review = None
    assert turn_of(describer.relate(graph)) is None


def test_turning_the_photo_settles_it_and_keeps_the_edits(run, tmp_path):
    (tmp_path / "photos").mkdir()
    Image.open(EXAMPLE).rotate(180).save("photos/a.png")
    run(*DESCRIBE)
    assert UPSIDE_DOWN in records_in()[0]["review"]
    edit_record(0, lambda record: record.update(album="mine"))
    Image.open(EXAMPLE).save("photos/a.png")
    run(*DESCRIBE)
    (record,) = records_in()
    assert record["album"] == "mine" and UPSIDE_DOWN not in record.get("review", ())

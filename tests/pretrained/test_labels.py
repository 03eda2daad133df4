import numpy as np
import pytest

from scenecaps import ScenecapsError
from scenecaps.pretrained import hub
from scenecaps.pretrained.labels import LabelVectors, encode_labels, glove_labels


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("3 2\n", " \n")])
def test_a_label_is_the_mean_direction_of_its_words(tmp_path, caplog, start, newline):
    path = tmp_path / "glove.txt"
    path.write_bytes((start + newline.join(["fire 3 0", ". . . 1 1", "truck 0 4", ""])).encode())
    vectors = glove_labels(path, ["fire truck", "truck", "zxqv"])
    assert vectors.flatten().tolist() == pytest.approx([0.6, 0.8, 0, 1, 0, 0])
    assert "'zxqv'" in caplog.text


@pytest.mark.parametrize("line", ["truck 0 4", "truck 0 four 1"])
def test_a_damaged_line_is_named(tmp_path, line):
    (tmp_path / "glove.txt").write_text(f"fire 3 0 1\n{line}\n")
    with pytest.raises(ScenecapsError, match=r"glove\.txt, line 2"):
        glove_labels(tmp_path / "glove.txt", ["truck"])


def test_broader_words_bring_a_label_near_its_siblings():
    def likeness(share):
        vectors = LabelVectors(hub.LABEL_ENCODER, [], np.zeros((0, 384)), share)
        return float(vectors["kimono"] @ vectors["shirt"]), float(vectors["kimono"] @ vectors["otter"])

    (sibling, stranger), (near_sibling, near_stranger) = likeness(0), likeness(0.35)
    assert near_sibling - near_stranger > sibling - stranger + 0.1


@pytest.mark.models
def test_label_vectors_equal_transformers_own():
    labels = ["dog", "A Café's Espresso-Machine", "北京 " * 80]
    ours = encode_labels(hub.LABEL_ENCODER, labels)
    theirs = encode_labels(str(hub.cached_folder(hub.LABEL_ENCODER)), labels)
    assert ours == pytest.approx(theirs, abs=1e-5)

"""The default narrator: a tiny one in 32 bits against Transformers, and the real one by what it says."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from tokenizers import Tokenizer
from transformers import Idefics3Config, Idefics3ForConditionalGeneration

from scenecaps.core.errors import ModelError
from scenecaps.example import EXAMPLE
from scenecaps.photos.pixels import open_photo
from scenecaps.pretrained import hub, smolvlm
from scenecaps.pretrained.narration import PROMPT
from scenecaps.pretrained.smolvlm import SmolVlm
from scenecaps.pretrained.tensors import Tensors

PHOTO = open_photo(EXAMPLE, None).image
SIDE, IMAGE_TOKENS = 128, 4
QUESTIONS = ["Is there a cup in the image?", "Is there a giraffe in the image?", "Is there a cup?", ""]


class Stock:
    """A tiny random model with the real one's vocabulary, run by Transformers one text at a time."""

    def __init__(self, folder):
        hub.download(hub.NARRATOR)
        real = hub.cached_folder(hub.NARRATOR)
        config = json.loads((real / "config.json").read_text())
        small = {"intermediate_size": 128, "num_hidden_layers": 2, "hidden_size": 64}
        config["vision_config"] |= small | {"num_attention_heads": 2, "image_size": SIDE}
        config["text_config"] |= small | {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 16}
        torch.manual_seed(0)
        self.model = Idefics3ForConditionalGeneration(Idefics3Config(**config)).eval().requires_grad_(False)
        for (
            name,
            weight,
        ) in self.model.named_parameters():  # biases start at 0 and gains at 1, hiding mistakes
            weight.normal_(float("norm" in name and name.endswith("weight")), 0.15)
        self.model.lm_head.weight *= 3
        self.model.bfloat16().save_pretrained(folder)
        self.model = Idefics3ForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
        self.tokenizer = Tokenizer.from_file(str(shutil.copy(real / "tokenizer.json", folder)))
        self.folder = str(folder)

    def ids(self, text):
        return self.tokenizer.encode(text).ids

    @torch.inference_mode()
    def chances(self, request, answer=()):
        """Before each token of the answer, and after its last."""
        image = f"<fake_token_around_image><global-img>{'<image>' * IMAGE_TOKENS}<fake_token_around_image>"
        ids = [*self.ids(f"<|im_start|>User:{image}{request}<end_of_utterance>\nAssistant:"), *answer]
        tile = np.array(PHOTO.resize((SIDE, SIDE), Image.Resampling.LANCZOS))
        pixels = torch.from_numpy(tile).permute(2, 0, 1)[None, None] / 127.5 - 1
        outputs = self.model(torch.tensor([ids]), pixel_values=pixels, logits_to_keep=len(answer) + 1)
        return outputs.logits[0].softmax(-1).numpy()


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    return Stock(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def tiny(stock, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:  # a cache that lasts knows a folder only by its name
        patch.setenv("SCENECAPS_CACHE", str(tmp_path_factory.mktemp("compiled")))
        return SmolVlm(1, samples=3, model=stock.folder, rounded=False)


def chances_of(sentence):
    return [token.chance for token in sentence.tokens]


def test_sentences_written_together_have_the_chances_that_each_has_alone(stock, tiny):
    sentences = tiny.look(PHOTO).sentences()
    assert len({sentence.text for sentence in sentences}) == 4
    for number, sentence in enumerate(sentences):
        ids = []
        for chance in chances_of(sentence)[:8]:
            expected = stock.chances(PROMPT, ids)[-1]
            ids.append(int(np.abs(expected - chance).argmin()))
            assert chance == pytest.approx(expected[ids[-1]], rel=1e-3)
            assert expected[ids[-1]] >= expected.max() * (smolvlm.LEAST_SHARE if number else 1)
        assert len(ids) > 3 and sentence.text.startswith(stock.tokenizer.decode(ids).lstrip())


def test_a_long_text_is_weighed_as_transformers_weighs_it(stock, tiny):
    text = "A café's 12 cups, " * 5 + "and a spoon."
    ids = stock.ids(f" {text}")
    assert len(ids) > smolvlm.AT_ONCE
    expected = stock.chances(PROMPT, ids)[range(len(ids)), ids]
    assert chances_of(tiny.look(PHOTO).weigh(text)) == pytest.approx(expected, rel=1e-3, abs=0)


def test_questions_asked_together_get_the_answers_that_each_gets_alone(stock, tiny):
    yes, no = stock.ids(" Yes yes"), stock.ids(" No no")
    rows = [stock.chances(question)[0] for question in QUESTIONS]
    expected = [row[yes].sum() / row[yes + no].sum() for row in rows]
    narration = tiny.look(PHOTO)
    assert narration.agreement(QUESTIONS * 9) == pytest.approx(expected * 9, rel=1e-3)
    assert narration.agreement([]) == []


def test_a_users_text_makes_no_special_token(stock, tiny):
    names = [token.content for token in stock.tokenizer.get_added_tokens_decoder().values()]
    narration, closing = tiny.look(PHOTO), tiny.request("")
    assert all(tiny.special.isdisjoint(tiny.request(name)[: -len(closing)]) for name in names)
    assert len(narration.weigh("a<end_of_utterance>").tokens) > 2


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("  A red cup. ", ["A", " red", " cup", "."]),
        ("A\udc80", ["A", "\udc80"]),
        ("Cup", ["Cup"]),
        (" \n", []),
        ("a " * 9000, ["a"] + [" a"] * (smolvlm.TEXT_TOKENS - 1)),
    ],
    ids=["margins", "surrogate", "one token", "blank", "endless"],
)
def test_tokens_point_into_the_text_as_it_was_given(tiny, text, pieces):
    weighed = tiny.look(PHOTO).weigh(text)
    assert (weighed.text, [text[start:end] for start, end, _ in weighed.tokens]) == (text, pieces)


def dictated(stock, tiny, monkeypatch, text):
    """The sentence of a narrator that is set on writing this text."""
    ids = iter(stock.ids(f" {text}"))
    vocabulary = np.arange(stock.tokenizer.get_vocab_size())
    monkeypatch.setattr(tiny, "chances", lambda _: [(vocabulary == next(ids)).astype(np.float32)])
    monkeypatch.setattr(tiny, "samples", 0)
    return tiny.look(PHOTO).sentences()[0]


@pytest.mark.parametrize(
    ("sentence", "rest"),
    [
        ("A cup.", " It is red."),
        ("A cup", "<end_of_utterance> and more"),
        ("A cup", "\nUser: more"),
        ("", "<end_of_utterance>"),
        ("A 2.5 litre jug, size 12.", " It is red."),
        ("Dr. J. Smith in St. Louis!", " More"),
        ('A sign says "Stop. Look."', " It is red."),
        ("An old TV.", " It is red."),
        (" ".join(["a"] * smolvlm.SENTENCE_TOKENS), " a a"),
    ],
)
def test_a_sentence_stops_at_its_end(stock, tiny, monkeypatch, sentence, rest):
    assert dictated(stock, tiny, monkeypatch, sentence + rest).text == sentence


def test_each_token_of_a_split_character_covers_it(stock, tiny, monkeypatch):
    text, tokens = dictated(stock, tiny, monkeypatch, "A 😀 cup.")
    assert [text[start:end] for start, end, _ in tokens] == ["A", " 😀", "😀", " cup", "."]


def test_samples_follow_the_chances_without_the_unlikely_tokens():
    dice, chances = np.random.default_rng(0), np.array([0.24, 0.03, 0.72, 0.01], np.float32)
    counts = np.bincount([smolvlm.sample(chances, dice) for _ in range(1000)], minlength=4)
    assert counts[1] == counts[3] == 0 and counts[2] == pytest.approx(750, abs=50)


@pytest.mark.parametrize("kind", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_rows_are_read_at_any_precision(tmp_path, kind):
    table = torch.linspace(-3, 3, 15).reshape(5, 3).to(kind)
    save_file({"a": torch.ones(2, dtype=kind), "b": table, "c": torch.ones(9, dtype=kind)}, tmp_path / "file")
    assert Tensors(tmp_path / "file").rows("b", 3, 7).tolist() == table[3:].tolist()


@pytest.mark.parametrize("kept", [0, 20, -1])
def test_weights_that_were_cut_short_are_named(tmp_path, kept):
    save_file({"a": torch.ones(4)}, file := tmp_path / "file")
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(ModelError, match="file: damaged"):
        Tensors(file)


def test_the_real_narrator_tells_the_photo_and_always_alike():
    narration = SmolVlm(1).look(PHOTO)
    sentences = narration.sentences()
    best = sentences[0]
    assert "cup" in best.text and "spoon" in best.text and best.text.endswith(".")
    assert len(sentences) == 5 and len({sentence.text for sentence in sentences}) > 2
    assert all(one.end == other.start for one, other in pairwise(best.tokens))

    true, false = map(narration.weigh, (f"A cup of coffee and a {thing}." for thing in ("spoon", "horse")))
    assert true.tokens[-2].chance > 100 * false.tokens[-2].chance
    assert chances_of(narration.weigh(best.text)) == pytest.approx(chances_of(best), abs=0.15)
    cup, giraffe = narration.agreement(QUESTIONS[:2])
    assert cup > 0.9 and giraffe < 0.1

    del narration  # each copy of the model takes 0.75 GB
    again = SmolVlm(3).look(PHOTO)
    assert again.agreement(QUESTIONS[:2]) == [cup, giraffe]
    with ThreadPoolExecutor(2) as pool:
        weighed, written = pool.submit(again.weigh, true.text), pool.submit(again.sentences)
    assert (weighed.result(), written.result()) == (true, sentences)

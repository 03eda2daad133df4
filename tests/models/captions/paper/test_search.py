from itertools import product
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from scenecaps.models.captions.decoder import Decoder
from scenecaps.models.captions.paper.rules import Rules
from scenecaps.models.captions.paper.search import beam_search
from scenecaps.models.captions.paper.vocabulary import BOUNDARY, UNKNOWN, closing_words, tokenize
from scenecaps.models.captions.settings import Search

WORDS = ["<end>", "<unk>", "a", "dog", "cat", "with"]
RULES = Rules(SimpleNamespace(words=WORDS, closing_words=["dog", "cat"], search=Search()))


def banned(caption):
    return RULES.banned(torch.tensor([caption], dtype=torch.long))[0].tolist()


@pytest.mark.parametrize(
    ("caption", "allowed"),
    [
        ("", "a dog cat with"),
        ("dog", "a cat with"),
        ("a dog", "<end> a cat with"),
        ("a dog with", "a cat"),
        ("with a with a", "dog cat"),
    ],
)
def test_the_rules(caption, allowed):
    numbers = banned([WORDS.index(word) for word in caption.split()])
    assert [word for number, word in enumerate(WORDS) if number not in numbers] == allowed.split()


def make_decoder(seed):
    torch.manual_seed(seed)
    decoder = Decoder(len(WORDS), width=8, attention_width=4, dropout=0).eval()
    for parameter in decoder.parameters():
        parameter.data.normal_()
    return decoder


def lstm_cell(weight, bias):
    cell = nn.LSTMCell(weight.shape[1] - 8, 8)
    cell.weight_ih.data, cell.weight_hh.data = weight[:, :-8], weight[:, -8:]
    cell.bias_ih.data, cell.bias_hh.data = bias, torch.zeros_like(bias)
    return cell


@torch.no_grad()
def test_the_decoder_equals_eqs_5_to_7_written_with_pytorchs_lstm():
    decoder, nodes, words = make_decoder(0), torch.randn(3, 8), torch.tensor([0, 2, 3, 5])
    from_language, recurrent = decoder.gates_from_state.weight.chunk(2, dim=1)
    weight = torch.cat(
        [from_language, decoder.gates_from_graph.weight, decoder.gates_from_word.weight, recurrent], 1
    )
    attention_lstm = lstm_cell(weight, decoder.gates_from_graph.bias)
    language_lstm = lstm_cell(decoder.language_gates.weight, decoder.language_gates.bias)
    first = second = (torch.zeros(8), torch.zeros(8))
    expected = []
    for word in words:
        first = attention_lstm(torch.cat([second[0], nodes.mean(0), decoder.embed_word(word)]), first)
        alpha = decoder.energy(torch.tanh(decoder.key(nodes) + decoder.query(first[0]))).flatten().softmax(0)
        second = language_lstm(torch.cat([first[0], alpha @ nodes]), second)
        expected.append(decoder.output(second[0]))

    padded = torch.cat([nodes, torch.zeros(2, 8)]).unsqueeze(0)
    logits = decoder(padded, torch.tensor([[True] * 3 + [False] * 2]), words.unsqueeze(0))
    torch.testing.assert_close(logits[0], torch.stack(expected), atol=1e-4, rtol=1e-4)


def log_probabilities(decoder, nodes, caption):
    return decoder(nodes, torch.ones(1, 3, dtype=torch.bool), torch.tensor([[BOUNDARY, *caption]]))[
        0
    ].log_softmax(1)


def search(decoder, nodes, width, max_words):
    real, bias = torch.ones(len(nodes), 3, dtype=torch.bool), torch.zeros(len(nodes), len(WORDS))
    return beam_search(decoder, nodes, real, RULES, bias, Search(beam_size=width, max_words=max_words))


@pytest.mark.parametrize("seed", range(5))
@torch.no_grad()
def test_a_wide_beam_finds_what_trying_every_caption_finds(seed):
    decoder, nodes = make_decoder(seed), torch.randn(1, 3, 8)
    allowed = [
        list(caption)
        for length in (2, 3, 4)
        for caption in product(range(2, 6), repeat=length)
        if all(word not in banned(caption[:end]) for end, word in enumerate([*caption, BOUNDARY]))
    ]

    def total(caption):
        return log_probabilities(decoder, nodes, caption)[range(len(caption) + 1), [*caption, BOUNDARY]].sum()

    assert search(decoder, nodes, 300, 4) == [max(allowed, key=total)]


@pytest.mark.parametrize("seed", range(5))
@torch.no_grad()
def test_a_beam_of_one_takes_the_likeliest_allowed_word(seed):
    decoder, nodes = make_decoder(seed), torch.randn(1, 3, 8)
    decoder.output[1].bias[BOUNDARY] += 50
    caption = []
    while BOUNDARY not in caption:
        scores = log_probabilities(decoder, nodes, caption)[-1]
        scores[banned(caption)] = -torch.inf
        caption.append(int(scores.argmax()))
    assert search(decoder, nodes, 1, 20) == [caption[:-1]]


@pytest.mark.parametrize("width", [1, 3])
@torch.no_grad()
def test_a_decoder_that_loves_unk_and_never_ends_still_finishes_without_a_loop(width):
    decoder = make_decoder(0)
    decoder.output[1].bias[UNKNOWN] += 100
    decoder.output[1].bias[BOUNDARY] -= 100
    for caption in search(decoder, torch.randn(20, 3, 8), width, 12):
        words = [WORDS[word] for word in caption]
        assert words[-1] in ("dog", "cat")
        assert "<unk>" not in words
        assert words.count("dog") <= 1


def test_tokenize():
    assert tokenize("A man's black-and-white Café,\n2 dogs.") == [
        "a",
        "man's",
        "black-and-white",
        "café",
        "2",
        "dogs",
    ]


def test_a_cut_off_training_caption_does_not_make_a_closing_word():
    assert closing_words([["a", "dog"], ["a", "cat", "with", "a"]], WORDS) == ["dog"]

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from scenecaps.models.captions.network import Sg2Caps
from scenecaps.models.captions.search import END, Problem, beam_search, sample
from scenecaps.models.captions.settings import Architecture, Assembly, CaptionSettings, Search
from scenecaps.models.captions.vocabulary import UNKNOWN, closing_words, tokenize
from scenecaps.models.captions.word_rules import WordRules
from scenecaps.models.runtimes import InTorch, as_tensors

WORDS = ["<end>", "<unk>", "a", "dog", "cat", "with"]
RULES = WordRules(SimpleNamespace(words=WORDS, closing_words=["dog", "cat"], search=Search()))


def banned(caption):
    return sorted(set(range(len(WORDS))) - set(RULES.allowed(tuple(caption))))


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


def make_network(seed):
    torch.manual_seed(seed)
    settings = CaptionSettings(
        network=Architecture(width=8, attention_width=4, dropout=0),
        assembly=Assembly(),
        search=Search(),
        words=WORDS,
        objects=list("abcdefgh"),
        label_size=1,
        **dict.fromkeys(("closing_words", "predicates", "attributes"), ()),
    )
    network = Sg2Caps(settings).eval()
    for parameter in network.parameters():
        parameter.data.normal_()
    network.encoder.g_b[0].weight.data /= 10  # or the nodes would saturate the gates
    return network


def graphs(count=1, padding=0):
    """Of three objects each."""
    layout = np.pad(np.arange(3 * count).reshape(count, 3), ((0, 0), (0, padding)), constant_values=-1)
    none = np.zeros((0, 2), np.int64)
    return np.arange(3 * count) % 8, np.zeros((3 * count, 6), np.float32), none, np.zeros(0, np.int64), layout


def lstm_cell(weight, bias):
    cell = nn.LSTMCell(weight.shape[1] - 8, 8)
    cell.weight_ih.data, cell.weight_hh.data = weight[:, :-8], weight[:, -8:]
    cell.bias_ih.data, cell.bias_hh.data = bias, torch.zeros_like(bias)
    return cell


@torch.no_grad()
def test_the_decoder_equals_eqs_5_to_7_written_with_pytorchs_lstm():
    network, words = make_network(0), torch.tensor([0, 2, 3, 5])
    decoder, nodes = network.decoder, network.encode(*as_tensors(graphs(), network))[0][0]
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

    logits = network(as_tensors(graphs(padding=2), network), words.unsqueeze(0), torch.tensor([0]))
    torch.testing.assert_close(logits[0], torch.stack(expected), atol=1e-4, rtol=1e-4)


def log_probabilities(network, caption):
    previous = torch.tensor([[END, *caption]])
    return network(as_tensors(graphs(), network), previous, torch.tensor([0]))[0].log_softmax(1)


def search(network, width, max_words, count=1, bias=(0,) * 6):
    problems = [Problem(RULES, (), max_words + 1, np.array(bias, np.float32))] * count
    return list(map(list, beam_search(InTorch(network), graphs(count), problems, width, 0)))


@pytest.mark.parametrize("seed", range(5))
@torch.no_grad()
def test_a_wide_beam_finds_what_trying_every_caption_finds(seed):
    network = make_network(seed)
    allowed = [
        list(caption)
        for length in (2, 3, 4)
        for caption in product(range(2, 6), repeat=length)
        if all(word not in banned(caption[:end]) for end, word in enumerate([*caption, END]))
    ]

    bias = [0, 0, 1.5, -2, 0, 0.5]

    def total(caption):
        scores = log_probabilities(network, caption) + torch.tensor(bias)
        return scores[range(len(caption) + 1), [*caption, END]].sum()

    assert search(network, 300, 4, bias=bias) == [max(allowed, key=total)]


@pytest.mark.parametrize("seed", range(5))
@torch.no_grad()
def test_a_beam_of_one_takes_the_likeliest_allowed_word(seed):
    network = make_network(seed)
    network.decoder.output[1].bias[END] += 50
    caption = []
    while END not in caption:
        scores = log_probabilities(network, caption)[-1]
        scores[banned(caption)] = -torch.inf
        caption.append(int(scores.argmax()))
    assert search(network, 1, 20) == [caption[:-1]]


@pytest.mark.parametrize("width", [1, 3])
@torch.no_grad()
def test_a_decoder_that_loves_unk_and_never_ends_still_finishes_without_a_loop(width):
    network = make_network(0)
    network.decoder.output[1].bias[UNKNOWN] += 100
    network.decoder.output[1].bias[END] -= 100
    for caption in search(network, width, 12, count=8):
        words = [WORDS[word] for word in caption]
        assert words[-1] in ("dog", "cat")
        assert "<unk>" not in words
        assert words.count("dog") <= 1


@torch.no_grad()
def test_samples_follow_the_networks_odds_among_the_allowed_words():
    network, bias = make_network(1), np.array([0, 0, 5, 0, -np.inf, 0], np.float32)
    problem, generator = Problem(RULES, (), 1, bias), np.random.default_rng(0)
    (plans,) = sample(InTorch(network), graphs(), [problem], [generator], 3000, 2.0)
    expected = torch.zeros(6)
    expected[[2, 3, 5]] = (log_probabilities(network, [])[0, [2, 3, 5]] / 2).softmax(0)
    assert np.bincount(np.ravel(plans), minlength=6) / 3000 == pytest.approx(expected.numpy(), abs=0.03)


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

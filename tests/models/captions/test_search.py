"""The constraint and the search, with a network of random weights."""

import random

import numpy as np
import pytest
import torch

from scenecaps import SceneGraph
from scenecaps.evaluation.metrics.faithfulness import judge
from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.constraint import State
from scenecaps.models.captions.copying import CopyingWriter
from scenecaps.models.captions.network import Sg2Caps
from scenecaps.models.captions.parts import END, JOINERS, Facts
from scenecaps.models.captions.search import TIE_BREAK, Problem, beam_search, sample
from scenecaps.models.captions.settings import Architecture, Assembly, CaptionSettings, Search
from scenecaps.models.captions.wording import written
from scenecaps.models.runtimes import InTorch, as_tensors

LABELS = ["person", "man", "dog", "dog", "horse", "skis", "cup", "dining table"]
PREDICATES = ["holding", "riding", "on", "next to", "sitting on", "feeds"]
LOOKS = ["red", "standing", "old"]
SETTING = ["beach", "snow", "tree", "night", "kitchen", "black and white photo"]


@pytest.fixture
def writer(monkeypatch):
    def vector(self, words):
        return np.random.default_rng(list(words.encode())).normal(size=8).astype(np.float32) / 3

    monkeypatch.setattr(CopyingWriter, "_vector", vector)
    network = Architecture(copy_head=True, width=16, attention_width=8, context_layers=1, dropout=0)
    lists = dict.fromkeys(("words", "closing_words", "objects", "predicates", "attributes"), ())
    settings = CaptionSettings(
        network=network,
        assembly=Assembly(max_setting=5),
        search=Search(),
        label_size=8,
        joiner_count=len(JOINERS),
        **lists,
    )
    torch.manual_seed(0)
    return CopyingWriter(settings, InTorch(Sg2Caps(settings).eval()))


def random_graph(rng, most=6):
    def scored(**fields):
        return fields | {"score": rng.uniform(0.5, 1) if rng.random() < 0.85 else None}

    def tags(words, most):
        return [scored(label=word) for word in rng.sample(words, rng.randint(0, most))]

    count = rng.randint(1, most)
    objects = [
        scored(label=rng.choice(LABELS), box=[0, 0, rng.randint(5, 99), 50], attributes=tags(LOOKS, 1))
        for _ in range(count)
    ]
    pairs = [rng.sample(range(count), 2) for _ in range(rng.randint(0, count - 1))]
    edges = [scored(subject=a, predicate=rng.choice(PREDICATES), object=b) for a, b in pairs]
    record = {
        "image": {"width": 100, "height": 100},
        "objects": objects,
        "relations": edges,
        "setting": tags(SETTING, most // 2),
    }
    return SceneGraph.from_record(record)


def problems(constraints):
    return [Problem(one, State(), 60) for one in constraints]


def test_whatever_the_constraint_allows_is_faithful(writer):
    rng = random.Random(0)
    constraints = [writer.constraint(Facts(random_graph(rng))) for _ in range(400)]
    generators = list(map(np.random.default_rng, range(400)))
    ended = 0
    for constraint, plans in zip(
        constraints,
        sample(writer.network, writer.inputs(constraints), problems(constraints), generators, 4, 1),
        strict=True,
    ):
        facts = constraint.content.facts
        for plan in plans:
            if constraint.steps[plan[-1]] is END:
                caption = written(constraint.grammar.traits, list(constraint.made(plan)))
                graph = facts.graph.model_copy(update={"caption": caption})
                assert not any(judge(graph)), graph.to_json()
                assert lexicon().entry("function", graph.caption.text.rstrip(".").split()[-1]) is None
                ended += 1
    assert ended > 1400


def every_plan(constraint, state=State(), plan=()):  # noqa: B008
    for step in constraint.allowed(state):
        if constraint.steps[step] is END:
            yield (*plan, step)
        else:
            yield from every_plan(constraint, constraint.after(state, step), (*plan, step))


@torch.no_grad()
def log_probability(writer, constraint, plan):
    """From the network's training pass, which shares no loop with the search."""
    previous = torch.tensor([[0, *plan[:-1]]])
    network = writer.network.module
    logits = network(as_tensors(writer.inputs([constraint]), network), previous, torch.tensor([0]))[0]
    logits -= TIE_BREAK * torch.arange(logits.shape[1])
    state, total = State(), 0
    for row, step in zip(logits, plan, strict=True):
        total += row[step] - row[constraint.allowed(state)].logsumexp(0)
        state = constraint.after(state, step)
    return total


def test_a_wide_beam_finds_what_trying_every_caption_finds(writer):
    rng = random.Random(1)
    constraints = [writer.constraint(Facts(random_graph(rng, most=2))) for _ in range(12)]
    found = beam_search(writer.network, writer.inputs(constraints), problems(constraints), 1000, 0)
    for constraint, steps in zip(constraints, found, strict=True):
        assert (*steps, 0) == max(
            every_plan(constraint), key=lambda plan: log_probability(writer, constraint, plan)
        )


def test_the_network_tells_subject_from_object(writer):
    def keys(subject, object_):
        edge = {"subject": subject, "predicate": "chasing", "object": object_}
        graph = SceneGraph.from_record({"objects": ["dog", "cat"], "relations": [edge]})
        constraint = writer.constraint(Facts(graph))
        steps = writer.network("encode", *writer.inputs([constraint]))[0][0]
        return {step.words: key for step, key in zip(constraint.steps[len(JOINERS) :], steps, strict=True)}

    one, other = keys(0, 1), keys(1, 0)
    assert all(abs(one[words] - other[words]).max() > 1e-3 for words in ("dog", "chasing", "cat"))


@pytest.mark.parametrize("words", [("lake", "water"), ("kitchen", "bedroom"), ("house", "building")])
def test_a_scene_is_not_put_in_two_names_of_one_place(writer, words):
    setting = [{"label": word, "score": 0.6} for word in words]
    graph = SceneGraph.from_record({"objects": [{"label": "dog", "score": 0.9}], "setting": setting})
    constraint = writer.constraint(Facts(graph))
    told = [
        {step.part.label for at in plan if (step := constraint.steps[at]).part}
        for plan in every_plan(constraint)
    ]
    assert {word for labels in told for word in labels} == {"dog", *words}
    assert not any(labels >= set(words) for labels in told)

import numpy as np
import torch
from accelerate import Accelerator

from scenecaps.language.parsing.sentence import Word
from scenecaps.models import model_folder
from scenecaps.models.parser.features import features_of, padded
from scenecaps.models.parser.parser import Parser
from scenecaps.models.parser.settings import ParserSettings
from scenecaps.models.runtimes import InOnnx, InTorch, load_network, torch_module
from scenecaps.training.checkpoints import Checkpoint
from scenecaps.training.loop import fit
from scenecaps.training.parser.task import ParserTask
from scenecaps.training.recipe import Schedule


def test_a_new_parser_learns_roles_and_heads(tmp_path):
    nouns = ("dog", "cat", "cow", "owl")
    sentences = [
        [Word(one, "noun"), Word("chasing", "verb", 0), Word("a"), Word(other, "noun", 1)]
        for one in nouns
        for other in nouns
    ]
    task, schedule = ParserTask(sentences[1:], sentences[:1], 0), Schedule(epochs=10, batch_size=8)
    fit(task, schedule, Checkpoint(tmp_path / "run.safetensors", ""), Accelerator(cpu=True))
    assert task.validation_figures() == {"roles": 100, "heads": 100}
    assert Parser(InTorch(task.network)).parse("fox chasing a hen").relations[0].predicate == "chasing"


def test_the_shipped_graph_agrees_with_its_module_whatever_the_padding():
    stored = model_folder.read_part(model_folder.SHIPPED, "parser", ParserSettings)
    graph = load_network(stored, "cpu", ["tag"], Parser.MODULE)
    short, long = features_of([["a", "dog"], ["two", "men", "riding", "on", "a", "tandem"]])
    with torch.no_grad():
        roles, arcs = InTorch(torch_module(stored, "cpu", Parser.MODULE))("tag", *padded([short]))
    found = graph("tag", *padded([short, long]))
    assert isinstance(graph, InOnnx)
    assert np.allclose(found[0][0, :2], roles[0], atol=1e-3) and np.allclose(
        found[1][0, :2, :2], arcs[0], atol=1e-3
    )

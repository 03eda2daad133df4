"""One-dimensional convolutions with weights that are powers of ten, so each digit shows one input."""

from types import SimpleNamespace

import pytest
import torch

from scenecaps.models.captions.assembly import CaptionGraph, Node
from scenecaps.models.captions.graph_encoder import GraphEncoder
from scenecaps.models.captions.label_rows import LabelRows
from scenecaps.models.captions.network import Sg2Caps

LABELS = {"objects": ["man", "horse", "hat", "tree"], "predicates": ["riding", "wearing"]}
ROWS = LabelRows(SimpleNamespace(labels=range(8), attributes=["tall", "old"], visual_size=None, **LABELS))
GRAPH = CaptionGraph(  # its labels are embedded as 1 to 8
    nodes=(
        Node("man", (0.1, 0.2, 0.3, 0.4), ()),
        Node("horse", None, ("tall", "old")),
        Node("hat", None, ()),
        Node("tree", None, ("old",)),
    ),
    edges=((0, "riding", 1), (0, "wearing", 2), (1, "wearing", 2)),
)
ROW, CORNERS, ENDS, OWNERS, _ = map(torch.from_numpy, ROWS.inputs([GRAPH]))
E_O, E_R, E_A = (ROW.unsqueeze(1) + 1.0).split([4, 3, 3])

RELATIONS = [152, 163, 263]
ATTRIBUTES = [0, (27 + 28) / 2, 0, 48]
BOXES = [10 + 2.04, 20, 30, 40]
OBJECTS = [(125 + 136) / 2, (236 + 2 * 125) / 2, (2 * 136 + 2 * 236) / 2, 0]


@pytest.fixture
def encoder():
    encoder = GraphEncoder(torch.nn.Embedding(8, 1), width=1, dropout=0.5).eval()
    encoder.embed_label.weight.data = torch.arange(1.0, 9).unsqueeze(1)
    weights = {
        encoder.embed_box: [1] * 6,
        encoder.g_r: [100, 10, 1],
        encoder.g_a: [10, 1],
        encoder.g_b: [10, 1],
        encoder.g_s: [100, 10, 1],
        encoder.g_o: [200, 20, 2],
    }
    for layer, weight in weights.items():
        layer[0].weight.data = torch.tensor([weight], dtype=torch.float32)
        layer[0].bias.data.zero_()
    return encoder


def test_g_r_reads_subject_predicate_object(encoder):
    assert encoder.relation_embeddings(E_O, E_R, ENDS).flatten().tolist() == RELATIONS


def test_g_a_reads_owner_and_attribute(encoder):
    assert encoder.attribute_messages(E_O, E_A, OWNERS).flatten().tolist() == [27, 28, 48]


def test_g_b_reads_label_and_box(encoder):
    assert encoder.box_embeddings(E_O, CORNERS).flatten().tolist() == pytest.approx(BOXES)


def test_g_s_and_g_o_average_over_an_objects_triplets(encoder):
    assert encoder.object_embeddings(E_O, E_R, ENDS).flatten().tolist() == OBJECTS


def test_a_convolution_ends_in_relu(encoder):
    encoder.g_r[0].bias.data.fill_(-160)
    assert encoder.relation_embeddings(E_O, E_R, ENDS).flatten().tolist() == [0, 3, 103]


def test_nodes_are_summed_at_node_level_and_followed_by_relations(encoder):
    network = SimpleNamespace(encoder=encoder, decoder=SimpleNamespace(memory=lambda *read: read))
    nodes, real = Sg2Caps.encode_rows(network, ROW, CORNERS, ENDS, OWNERS, torch.tensor([[*range(7), -1]]))
    sums = [sum(parts) for parts in zip(OBJECTS, ATTRIBUTES, BOXES, strict=True)]
    assert nodes.flatten().tolist() == pytest.approx([*sums, *RELATIONS, 0])
    assert real.tolist() == [[True] * 7 + [False]]

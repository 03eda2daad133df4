import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from scenecaps.models.relations.encoders import Fusion, overlap_features, relative_features
from scenecaps.models.relations.network import RelationNetwork
from scenecaps.models.relations.scene import Scene, batch_of
from scenecaps.models.relations.settings import Architecture, Output, Protocol, RelationSettings
from scenecaps.models.runtimes import as_tensors
from scenecaps.pretrained.encoders import pool_boxes

SUBJECT = torch.tensor([[10.0, 20, 29, 59]])  # 20 wide and 40 high, counting both edges
OBJECT = torch.tensor([[20.0, 50, 59, 69]])  # 40 wide, 20 high


def test_the_21_relative_features():
    union = [0.5, 0.25, 0.35, 0.225, 0.1, 0.1, 0.59, 0.345, 0.125]
    offsets = [-0.25, -1.5, -0.75, -0.5, 0.5, 0.75, 1.5, 0.25]
    ratios = [math.log(2) * sign for sign in (-1, 1, 1, -1)]
    features = relative_features(SUBJECT, OBJECT, torch.tensor([[100.0, 200]]))
    assert features[0].tolist() == pytest.approx(union + offsets + ratios)


def test_overlap_features():
    # The boxes share 10 x 10 pixels, and each has 800.
    expected = [0.5, 0.25, 0.25, 0.5, 1 / 8, 1 / 8, 1 / 15]
    assert overlap_features(SUBJECT, OBJECT)[0].tolist() == pytest.approx(expected)


def test_fusion():
    fusion = Fusion(1, 1, 1)
    for layer in (fusion.first, fusion.second):
        layer.weight.data.fill_(1)
        layer.bias.data.zero_()
    assert fusion(torch.tensor([3.0]), torch.tensor([1.0])).item() == (3 + 1) - (3 - 1) ** 2


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ([0, 0, 1, 1], 2.5),
        ([0.5, 0, 1, 0.5], 2),  # top right: x is the column
        ([0.25, 0.5, 1, 1], (3 * 0.25 + 4 * 0.5) / 0.75),
        ([0.2, 0.7, 0.2, 0.7], 3),  # a point
        ([1, 1, 1, 1], 4),
    ],
)
def test_roi_pooling_weighs_patches_by_area(box, expected):
    grid = np.array([[1.0, 2], [3, 4]])[:, :, None]
    assert pool_boxes(grid, np.array([box], np.float32)).item() == pytest.approx(expected, abs=1e-3)


def make_network(**options):
    torch.manual_seed(0)
    architecture = Architecture(
        entity_width=16, entity_heads=2, entity_inner_width=16, primary_capsules=2, **options
    )
    settings = RelationSettings(
        network=architecture,
        output=Output(),
        protocol=Protocol(),
        predicates=["on", "by"],
        classes=["a", "b"],
        triplet_types=0,
        labels=["a"],
        label_size=6,
        visual_size=5 if "visual" in architecture.streams else None,
    )
    return RelationNetwork(settings).eval()


def random_scene(objects, photo=True):
    corners = torch.rand(objects, 2) * 50
    return Scene(
        label_vectors=torch.randn(objects, 6).numpy(),
        boxes=torch.cat([corners, corners + torch.rand(objects, 2) * 50], dim=1).numpy(),
        has_box=np.ones(objects, bool),
        size=np.array([100, 100], np.float32),
        grid=torch.randn(3, 4, 5).numpy() if photo else None,
    )


def capsules(network, *scenes):
    return network(scenes, [scene.all_pairs() for scene in scenes]).pairs


@pytest.mark.parametrize(
    "options", [{}, {"label_context": True}, {"head": "softmax"}, {"concatenate_streams": True}]
)
def test_a_scenes_capsules_do_not_depend_on_its_batch(options):
    network = make_network(**options)
    scenes = [random_scene(5), random_scene(2, photo=False), random_scene(9)]
    alone = torch.cat([capsules(network, scene) for scene in scenes])
    torch.testing.assert_close(capsules(network, *scenes), alone)


@pytest.mark.parametrize("field", ["label_vectors", "boxes", "grid"])
def test_each_stream_reaches_the_capsules(field):
    network, scene = make_network(), random_scene(3)
    changed = replace(scene, **{field: getattr(random_scene(3), field)})
    assert not torch.allclose(capsules(network, scene), capsules(network, changed), atol=1e-4)


def test_unknown_boxes_are_not_read():
    network = make_network(label_context=True)
    scene = replace(random_scene(3), has_box=np.zeros(3, bool))
    moved = replace(scene, boxes=random_scene(3).boxes)
    torch.testing.assert_close(capsules(network, scene), capsules(network, moved))


@pytest.mark.parametrize(("stream", "field"), [("text", "label_vectors"), ("visual", "grid")])
def test_a_removed_stream_is_not_read(stream, field):
    network = make_network(streams=sorted({"visual", "text", "position"} - {stream}))
    scene = random_scene(3)
    changed = replace(scene, **{field: getattr(random_scene(3), field)})
    torch.testing.assert_close(capsules(network, scene), capsules(network, changed))


def test_the_object_classifier_never_sees_the_labels():
    network, scene = make_network(label_context=True), random_scene(3)
    relabelled = replace(scene, label_vectors=torch.randn(3, 6).numpy())
    in_training = network([relabelled], [scene.all_pairs()], classify=True).objects
    torch.testing.assert_close(
        in_training.softmax(dim=1),
        network.classify(*as_tensors(batch_of([scene], [scene.all_pairs()], 5), network))[0],
    )


def test_overlapping_pairs():
    boxes = np.array([[0.0, 0, 10, 10], [10, 10, 20, 20], [0, 21, 20, 30], [0, 0, 0, 0]])
    scene = replace(random_scene(4), boxes=boxes, has_box=np.array([True, True, True, False]))
    pairs = {frozenset(pair) for pair in scene.all_pairs(overlapping=True).tolist()}
    assert pairs == set(map(frozenset, [(0, 1), (0, 3), (1, 3), (2, 3)]))

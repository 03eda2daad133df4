"""Which pairs of an image a step sees, and how the image is disturbed. Shapes: O objects, P pairs."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scenecaps.core.arrays import unit
from scenecaps.models.relations.scene import Scene
from scenecaps.training.recipe import Disturbance, Sampling
from scenecaps.training.relations.examples import Example


class Draw(NamedTuple):
    scene: Scene
    pairs: np.ndarray  # [P, 2]
    targets: Tensor  # [P]: one true capsule for each pair


class PairSampler:
    def __init__(self, sampling: Sampling, predicates: Sequence[str], *, overlapping: bool) -> None:
        self._sampling, self._overlapping = sampling, overlapping
        capsule_of = {predicate: number for number, predicate in enumerate(predicates, 1)}
        self._mirrored = torch.tensor([0] + [capsule_of.get(_swap_sides(name), -1) for name in predicates])

    def draw(self, example: Example, rng: random.Random) -> Draw:
        """An image without any relation is unlabelled, so it gives no background pair either."""
        sampling = self._sampling
        candidates = (
            example.scene.all_pairs(overlapping=self._overlapping).tolist() if example.related else []
        )
        related = [(a, b) for a, b in candidates if (a, b) in example.related]
        related = rng.sample(related, min(len(related), sampling.max_related_pairs, sampling.max_pairs))
        others = [(a, b) for a, b in candidates if (a, b) not in example.related]
        room = min(sampling.max_background_pairs, sampling.max_pairs - len(related))
        background = rng.sample(others, min(len(others), room))
        targets = [rng.choice(example.related[pair]) for pair in related] + [0] * len(background)
        pairs = np.array(related + background, np.int64).reshape(-1, 2)
        return Draw(example.scene, pairs, torch.tensor(targets, dtype=torch.long))

    def disturb(self, draw: Draw, rng: random.Random) -> Draw:
        """Mirror the image, hide what a user's record may lack, and move labels and boxes a little."""
        sampling = self._sampling
        scene, pairs, targets = draw
        may_mirror = bool((self._mirrored[targets] >= 0).all())
        if sampling.mirror and rng.random() < 0.5 and may_mirror:
            scene, targets = _mirror(scene), self._mirrored[targets]
        return Draw(
            _noisy(_hidden(scene, sampling, rng) if len(pairs) else scene, sampling, rng), pairs, targets
        )


def disturbed(scene: Scene, settings: Disturbance, rng: random.Random) -> Scene:
    """For labels that a mirror leaves as they are."""
    scene = _mirror(scene) if settings.mirror and rng.random() < 0.5 else scene
    return _noisy(_hidden(scene, settings, rng), settings, rng)


def _hidden(scene: Scene, settings: Disturbance, rng: random.Random) -> Scene:
    if rng.random() < settings.drop_photo:
        scene = replace(scene, grid=None)
    if rng.random() < settings.drop_boxes:
        scene = replace(scene, has_box=np.zeros_like(scene.has_box))
    return scene


def _noisy(scene: Scene, settings: Disturbance, rng: random.Random) -> Scene:
    generator = torch.Generator().manual_seed(rng.getrandbits(62))
    if settings.box_noise:
        scene = replace(scene, boxes=_jittered(scene, settings.box_noise, generator))
    if settings.label_noise or settings.drop_label:
        vectors = scene.label_vectors
        noise = unit(torch.randn(vectors.shape, generator=generator).numpy())
        kept = vectors.any(axis=1) & (
            torch.rand(len(scene), generator=generator).numpy() >= settings.drop_label
        )
        scene = replace(scene, label_vectors=unit(vectors + settings.label_noise * noise) * kept[:, None])
    return scene


def _swap_sides(predicate: str) -> str:
    return re.sub(r"\b(left|right)\b", lambda side: "right" if side[0] == "left" else "left", predicate)


def _mirror(scene: Scene) -> Scene:
    x1, y1, x2, y2 = scene.boxes.T
    width = scene.size[0]
    boxes = np.stack([width - x2, y1, width - x1, y2], axis=1)
    return replace(scene, boxes=boxes, grid=None if scene.grid is None else scene.grid[:, ::-1])


def _jittered(scene: Scene, share: float, generator: torch.Generator) -> np.ndarray:
    extents = np.tile(scene.boxes[:, 2:] - scene.boxes[:, :2], 2)
    shifts = (2 * torch.rand(extents.shape, generator=generator).numpy() - 1) * share * extents
    return (scene.boxes + shifts).clip(0, np.tile(scene.size, 2))

"""Training SG2Caps by cross-entropy, with either head."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from scenecaps.core.errors import ScenecapsError
from scenecaps.evaluation.metrics.caption_scores import CaptionedImage, CaptionScores
from scenecaps.models.captions.search import END
from scenecaps.models.runtimes import as_tensors
from scenecaps.training.captions.base import load_base
from scenecaps.training.captions.graphs import captioned_graphs
from scenecaps.training.captions.head import Head, Image, Pair
from scenecaps.training.captions.pointer_head import PointerHead
from scenecaps.training.captions.vocabulary_head import VocabularyHead
from scenecaps.training.data import Sample
from scenecaps.training.loop import Total
from scenecaps.training.recipe import CaptionRecipe

PADDING = -100


def padded(plans: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """Each step's previous one and the step itself, both [plans, most steps]."""
    steps = np.full((len(plans), max(1, *map(len, plans))), PADDING)
    for row, plan in zip(steps, plans, strict=True):
        row[: len(plan)] = plan
    return np.pad(steps[:, :-1].clip(min=0), ((0, 0), (1, 0)), constant_values=END), steps


class CaptionTask:
    def __init__(
        self,
        recipe: CaptionRecipe,
        train: Sequence[Sample],
        validation: Sequence[Sample],
        data_folder: Path,
        out: Path,
        device: torch.device,
    ) -> None:
        base, recipe = load_base(recipe, data_folder, out / "checkpoints" / "captions.safetensors")
        kind = PointerHead if recipe.network.copy_head else VocabularyHead

        def read(samples: Sequence[Sample], training: bool) -> list[Image[Any]]:
            examples = captioned_graphs(samples, recipe, out, device, training=training)
            return list(kind.read(examples, recipe, device))

        self.images = read(train, True)
        if not self.images:
            raise ScenecapsError(
                f"{data_folder}: no training record has both a labelled object and `references`"
            )
        self._held_out = read(validation, False)
        self.head: Head[Any] = kind(recipe, base, self.images, data_folder, out, device)
        self.settings, self.network, self.batches = self.head.settings, self.head.network, self.head.batches
        self.train, self.validation = self.head.pairs(self.images), self.head.pairs(self._held_out)

    def loss(
        self, network: nn.Module, examples: Sequence[Pair[Any]], seeds: Sequence[int], total: Total
    ) -> Tensor:
        """Eq. 8, averaged over steps. The search's rules are not applied, so the network learns them."""
        inputs, plans = self.head.targets(examples, list(map(random.Random, seeds)), network.training)
        previous, steps = as_tensors(padded(plans), self.network)
        graphs = torch.arange(len(plans), device=steps.device)
        logits = network(as_tensors(inputs, self.network), previous, graphs)  # [B, T, S]
        summed = functional.cross_entropy(
            logits.flatten(0, 1), steps.flatten(), ignore_index=PADDING, reduction="sum"
        )
        return summed / total((steps != PADDING).sum()).clamp(min=1)

    def validation_figures(self) -> dict[str, float]:
        self.network.eval()
        texts = self.head.texts([one.graph for one in self._held_out])
        images = list(map(CaptionedImage, texts, (one.references for one in self._held_out)))
        scores = CaptionScores(images).scores()
        return {name: scores[name] for name in ("BLEU-4", "ROUGE-L", "CIDEr")}

"""Self-critical training (Rennie and others, 2017) among the steps that the search allows: Eq. 9 of SG2Caps.

Shapes: B images, K samples of each, T steps, S steps to choose from.
"""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from scenecaps.evaluation.metrics.cider import Frequencies
from scenecaps.models.captions.network import UNREAL
from scenecaps.models.captions.search import Plan, Problem, sample
from scenecaps.models.runtimes import InTorch, as_tensors
from scenecaps.training.captions.head import Image, Words
from scenecaps.training.captions.task import CaptionTask, padded
from scenecaps.training.loop import Total, shuffled_batches
from scenecaps.training.recipe import CiderSchedule


def advantages(rewards: Tensor, greedy: Tensor | None) -> Tensor:
    """Each sample's reward, [B, K], less its image's greedy reward, [B], or else its other samples' mean."""
    if greedy is not None:
        return rewards - greedy.unsqueeze(1)
    return rewards - (rewards.sum(dim=1, keepdim=True) - rewards) / (rewards.shape[1] - 1)


class SelfCriticalTask:
    """Goes on training the network of a cross-entropy task, on graphs as the models predict them."""

    batches = staticmethod(shuffled_batches)
    validation: Sequence[Image[Any]] = ()  # a policy's loss says nothing, so only the final CIDEr is logged

    def __init__(self, base: CaptionTask, schedule: CiderSchedule) -> None:
        self.network, self.settings = base.network, base.settings
        self.validation_figures, self._head, self._schedule = base.validation_figures, base.head, schedule
        self.train = [one for one in base.images if len(one.references) >= schedule.min_references]
        self.frequencies = Frequencies.of(map(self._head.references, self.train))

    def loss(
        self, network: nn.Module, examples: Sequence[Image[Any]], seeds: Sequence[int], total: Total
    ) -> Tensor:
        self.network.eval()  # without dropout, the captions come from the very policy that is scored
        schedule, generators = self._schedule, list(map(np.random.default_rng, seeds))
        inputs, problems, references = self._head.problems(examples, list(map(random.Random, seeds)))

        def drawn(count: int, temperature: float) -> tuple[list[Plan], Tensor]:
            plans = sample(InTorch(self.network), inputs, problems, generators, count, temperature)
            rewards = list(map(self._rewards, problems, plans, references))
            return [plan for some in plans for plan in some], torch.tensor(rewards)

        plans, rewards = drawn(schedule.samples, schedule.temperature)
        gains = advantages(rewards, drawn(1, 0)[1][:, 0] if schedule.baseline == "greedy" else None)  # [B, K]

        previous, steps = as_tensors(padded(plans), self.network)  # [B * K, T]
        graphs = torch.arange(len(problems), device=steps.device).repeat_interleave(schedule.samples)
        logits = network(as_tensors(inputs, self.network), previous, graphs)  # [B * K, T, S]
        allowed = np.zeros(logits.shape, bool)
        for row, plan in enumerate(plans):
            problem = problems[row // schedule.samples]
            state = problem.start
            for place, step in enumerate(plan):
                allowed[row, place, problem.allowed(state)] = True
                state = problem.rules.after(state, step)
        logits = logits.masked_fill(~as_tensors([allowed], self.network)[0], UNREAL) / schedule.temperature
        log_probabilities = logits.log_softmax(dim=2)
        chosen = log_probabilities.gather(2, steps.clamp(min=0).unsqueeze(2)).squeeze(2)  # [B * K, T]
        gained = gains.view(-1, 1).to(steps.device) * chosen
        if schedule.entropy_bonus:
            gained -= schedule.entropy_bonus * (log_probabilities.exp() * log_probabilities).sum(dim=2)
        return -(gained * (steps >= 0)).sum() / total((steps >= 0).sum()).clamp(min=1)

    def _rewards(self, problem: Problem[Any], plans: Sequence[Plan], references: list[Words]) -> list[float]:
        """CIDEr-D less the cost of doubtful parts."""
        said = {plan: one for plan in dict.fromkeys(plans) if (one := self._head.said(problem, plan))}
        scores = self.frequencies.cider((words for words, _ in said.values()), references)
        found = {
            plan: score - self._schedule.doubt_cost * doubt
            for (plan, (_, doubt)), score in zip(said.items(), scores, strict=True)
        }
        return [found.get(plan, 0.0) for plan in plans]

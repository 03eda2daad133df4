"""Self-critical training (Rennie and others, 2017) under the constraint: Eq. 9 of SG2Caps.

Shapes: B images, K samples of each, T steps, S steps to choose from.
"""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.cider import Frequencies
from scenecaps.evaluation.metrics.tokens import metric_words
from scenecaps.models.captions.constraint import Constraint, State
from scenecaps.models.captions.network import UNREAL
from scenecaps.models.captions.parts import END
from scenecaps.models.captions.search import sample
from scenecaps.models.captions.wording import written
from scenecaps.models.runtimes import as_tensors
from scenecaps.training.captions.task import CopyTask, padded
from scenecaps.training.loop import Total, shuffled_batches
from scenecaps.training.recipe import CiderSchedule

Plan = tuple[int, ...]


def advantages(rewards: Tensor, greedy: Tensor | None) -> Tensor:
    """Each sample's reward, [B, K], less its image's greedy reward, [B], or else its other samples' mean."""
    if greedy is not None:
        return rewards - greedy.unsqueeze(1)
    return rewards - (rewards.sum(dim=1, keepdim=True) - rewards) / (rewards.shape[1] - 1)


class SelfCriticalTask:
    """Goes on training the network of a cross-entropy task, on graphs as the models predict them."""

    batches = staticmethod(shuffled_batches)
    validation: Sequence[SceneGraph] = ()  # a policy's loss says nothing, so only the final CIDEr is logged

    def __init__(self, base: CopyTask, schedule: CiderSchedule) -> None:
        self.network, self.settings = base.network, base.settings
        self.validation_figures, self._constraint = base.validation_figures, base.constraint
        self._writer, self._swaps, self._schedule = base.writer, base.swaps, schedule
        self.train = [
            graph for graph in base.graphs if len(graph.references or ()) >= schedule.min_references
        ]
        self.frequencies = Frequencies.of(
            list(map(metric_words, graph.references or ())) for graph in self.train
        )

    def loss(
        self, network: nn.Module, examples: Sequence[SceneGraph], seeds: Sequence[int], total: Total
    ) -> Tensor:
        self.network.eval()  # without dropout, the captions come from the very policy that is scored
        writer, schedule, most = self._writer, self._schedule, self.settings.search.max_words
        constraints = list(map(self._constraint, examples))
        # The reward reads the true labels, so the network learns to tell a part whatever it is called.
        swaps = (
            self._swaps(one.content.parts, True, random.Random(seed))
            for one, seed in zip(constraints, seeds, strict=True)
        )
        inputs = writer.inputs(
            constraints, swapped={part: label for some in swaps for part, label in some.items()}
        )
        generators = list(map(np.random.default_rng, seeds))
        plans = sample(writer, inputs, constraints, generators, schedule.samples, most, schedule.temperature)
        greedy = None
        if schedule.baseline == "greedy":
            greedy = self._rewards(constraints, sample(writer, inputs, constraints, generators, 1, most, 0))[
                :, 0
            ]
        gains = advantages(self._rewards(constraints, plans), greedy)  # [B, K]

        previous, steps = as_tensors(
            padded([plan for some in plans for plan in some]), self.network
        )  # [B * K, T]
        graphs = torch.arange(len(plans), device=steps.device).repeat_interleave(schedule.samples)
        logits = network(as_tensors(inputs, self.network), previous, graphs)  # [B * K, T, S]
        allowed = np.zeros(logits.shape, bool)
        for row, (graph, plan) in enumerate(
            zip(graphs.tolist(), (plan for some in plans for plan in some), strict=True)
        ):
            state = State()
            for place, step in enumerate(plan):
                allowed[row, place, constraints[graph].allowed(state)] = True
                state = constraints[graph].after(state, step)
        logits = logits.masked_fill(~as_tensors([allowed], self.network)[0], UNREAL) / schedule.temperature
        log_probabilities = logits.log_softmax(dim=2)
        chosen = log_probabilities.gather(2, steps.clamp(min=0).unsqueeze(2)).squeeze(2)  # [B * K, T]
        entropy = -(log_probabilities.exp() * log_probabilities).sum(dim=2)
        gained = gains.view(-1, 1).to(steps.device) * chosen + schedule.entropy_bonus * entropy
        return -(gained * (steps >= 0)).sum() / total((steps >= 0).sum())

    def _rewards(self, constraints: Sequence[Constraint], plans: Sequence[Sequence[Plan]]) -> Tensor:
        """[B, K]: CIDEr-D less the cost of doubtful parts, or nothing if something required is left out."""
        rewards = []
        for constraint, some in zip(constraints, plans, strict=True):
            facts = constraint.content.facts
            steps = {plan: [constraint.steps[step] for step in plan] for plan in dict.fromkeys(some)}
            whole = {plan: told for plan, told in steps.items() if told[-1:] == [END]}
            texts = (metric_words(written(facts, told).text) for told in whole.values())
            scores = self.frequencies.cider(texts, list(map(metric_words, facts.graph.references or ())))
            found = {
                plan: score
                - self._schedule.doubt_cost * sum(1 - step.part.score for step in told if step.part)
                for (plan, told), score in zip(whole.items(), scores, strict=True)
            }
            rewards.append([found.get(plan, 0.0) for plan in some])
        return torch.tensor(rewards)

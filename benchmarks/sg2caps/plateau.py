"""Training for as long as it helps."""

import copy
import tempfile
from collections.abc import Callable
from pathlib import Path

from accelerate import Accelerator

from scenecaps.training.checkpoints import Checkpoint
from scenecaps.training.loop import Task, fit
from scenecaps.training.recipe import Schedule

RATE_FACTORS = (1.0, 0.1)
PATIENCE = 2  # epochs


def train_to_plateau(
    task: Task, schedule: Schedule, cost: Callable[[], float], accelerator: Accelerator, most_epochs: int
) -> list[float]:
    """Train until `cost` stops falling, go back to the best weights, and repeat at a lower rate.

    The network is left at its best. Returns the cost at the start and after each epoch.
    """
    costs = [cost()]
    best = copy.deepcopy(task.network.state_dict())
    for number, factor in enumerate(RATE_FACTORS):
        steady = {"learning_rate": schedule.learning_rate * factor, "seed": schedule.seed * 10 + number}
        best_epoch = 0
        with tempfile.TemporaryDirectory() as folder:
            checkpoint = Checkpoint(Path(folder) / "captions.safetensors", run="")
            for epochs in range(1, most_epochs + 1):  # each call resumes, and so trains one epoch more
                fit(task, schedule.model_copy(update=steady | {"epochs": epochs}), checkpoint, accelerator)
                costs.append(cost())
                if costs[-1] < min(costs[:-1]):
                    best, best_epoch = copy.deepcopy(task.network.state_dict()), epochs
                if epochs - best_epoch == PATIENCE:
                    break
        task.network.load_state_dict(best)
    return costs

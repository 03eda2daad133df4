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
PATIENCE, LEAST_GAIN = 2, 0.01  # a rate is left after this many epochs that gain less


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
        last_gain = 0
        with tempfile.TemporaryDirectory() as folder:
            checkpoint = Checkpoint(Path(folder) / "captions.safetensors", run="")
            for epochs in range(1, most_epochs + 1):  # each call resumes, and so trains one epoch more
                length = {"epochs": epochs, "warmup_share": (number == 0) / epochs}  # the very first epoch
                fit(task, schedule.model_copy(update=steady | length), checkpoint, accelerator)
                costs.append(cost())
                gain = min(costs[:-1]) - costs[-1]
                best = copy.deepcopy(task.network.state_dict()) if gain > 0 else best
                last_gain = epochs if gain >= LEAST_GAIN else last_gain
                if epochs - last_gain == PATIENCE:
                    break
        task.network.load_state_dict(best)
    return costs

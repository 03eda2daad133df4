"""The training loop that every part shares."""

import logging
import math
import random
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import torch
from accelerate import Accelerator
from torch import Tensor, nn

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.progress import progress_bar
from scenecaps.models.model_folder import Settings
from scenecaps.training.checkpoints import Checkpoint
from scenecaps.training.recipe import Schedule

logger = logging.getLogger(__name__)

Total = Callable[[Tensor], Tensor]  # adds a tensor up over the processes


class Task(Protocol):
    """One part's network, examples and loss."""

    @property
    def network(self) -> nn.Module: ...
    @property
    def settings(self) -> Settings: ...
    @property
    def train(self) -> Sequence[Any]: ...
    @property
    def validation(self) -> Sequence[Any]: ...

    def batches(self, examples: Sequence[Any], size: int, rng: random.Random) -> list[Sequence[Any]]:
        """Shuffled batches; their number must not depend on `rng`."""

    def loss(self, network: nn.Module, examples: Sequence[Any], seeds: Sequence[int], total: Total) -> Tensor:
        """This process's part of the batch's loss. An example's random choices come from its seed."""

    def validation_figures(self) -> dict[str, float]:
        """The trained network's figures on the validation data."""


def shuffled_batches(examples: Sequence[Any], size: int, rng: random.Random) -> list[Sequence[Any]]:
    shuffled = rng.sample(examples, len(examples))
    return [shuffled[start : start + size] for start in range(0, len(shuffled), size)]


def fit(task: Task, schedule: Schedule, checkpoint: Checkpoint, accelerator: Accelerator) -> int:
    """Train to the end of the schedule, from the checkpoint if there is one. Returns the number of steps."""
    # A run's second stage must not keep the first one's gradient hooks and curves.
    accelerator.free_memory()
    while accelerator.trackers:
        accelerator.trackers.pop().finish()
    network = task.network.to(accelerator.device)
    optimizer = _optimizer(network, schedule)
    done = checkpoint.restore(network, optimizer)
    parallel, optimizer = accelerator.prepare(network, optimizer)
    steps_an_epoch = len(task.batches(task.train, schedule.batch_size, random.Random(0)))
    steps = schedule.epochs * steps_an_epoch
    if done:
        logger.info("Resuming after step %d of %d", done, steps)
    # TensorBoard hides what an interrupted run logged after its last checkpoint.
    accelerator.init_trackers(checkpoint.path.stem, init_kwargs={"tensorboard": {"purge_step": done + 1}})
    saved = done

    def save_if_finite(value: float, *, due: bool) -> None:
        """Weights are saved only once they have given a finite loss, so the checkpoint is always good."""
        nonlocal saved
        if not math.isfinite(value):
            kept = f"{checkpoint.path} keeps the state after step {saved}" if saved else "nothing was saved"
            raise ScenecapsError(
                f"the loss is not finite at step {done + 1}; {kept}. Try a lower learning_rate"
            )
        if due and done > saved:
            saved = done
            if accelerator.is_main_process:
                checkpoint.save(network, optimizer, done)

    with progress_bar(show=accelerator.is_main_process) as bar:
        progress = bar.add_task("Training", total=steps, completed=done)
        for epoch in range(done // steps_an_epoch, schedule.epochs):
            parallel.train()
            losses = []
            batches = task.batches(task.train, schedule.batch_size, random.Random(f"{schedule.seed}/{epoch}"))
            for batch in batches[done % steps_an_epoch :]:
                rate = schedule.learning_rate * rate_factor(done, steps, schedule)
                for group in optimizer.param_groups:
                    group["lr"] = rate
                # Each step has its own seed, so a resumed run equals an unbroken one.
                loss = batch_loss(task, parallel, batch, f"{schedule.seed}/{epoch}/{done}", accelerator)
                # Gradients are averaged over the processes, but their losses are parts of a sum.
                accelerator.backward(loss * accelerator.num_processes)
                norm = float(accelerator.clip_grad_norm_(parallel.parameters(), schedule.max_gradient_norm))
                losses.append(accelerator.reduce(loss.detach(), "sum").item())
                due = done % schedule.checkpoint_steps == 0 or done % steps_an_epoch == 0
                save_if_finite(losses[-1] + norm, due=due)
                optimizer.step()
                optimizer.zero_grad()
                done += 1
                accelerator.log({"loss": losses[-1], "learning_rate": rate, "gradient_norm": norm}, done)
                bar.update(progress, advance=1, description=f"Epoch {epoch + 1}, loss {losses[-1]:.4f}")
            report = f"Epoch {epoch + 1} of {schedule.epochs}: loss {sum(losses) / len(losses):.4f}"
            if task.validation:
                validation_loss = mean_loss(task, task.validation, schedule, accelerator)
                accelerator.log({"validation/loss": validation_loss}, done)
                report += f", validation loss {validation_loss:.4f}"
            logger.info(report)
    save_if_finite(mean_loss(task, task.train[: schedule.batch_size], schedule, accelerator), due=True)
    return steps


def rate_factor(step: int, steps: int, schedule: Schedule) -> float:
    """A linear warm-up, then the schedule's drops, or else a cosine down to zero."""
    warmup = min(1.0, (step + 1) / max(schedule.warmup_share * steps, 1))
    if schedule.rate_drops:
        return warmup * 0.1 ** sum(step >= share * steps for share in schedule.rate_drops)
    return warmup * (1 + math.cos(math.pi * step / steps)) / 2


def batch_loss(
    task: Task, network: nn.Module, batch: Sequence[Any], seed: str, accelerator: Accelerator
) -> Tensor:
    """This process's part of the loss. The examples' seeds are the same for any number of processes."""
    rng = random.Random(seed)
    seeds = [rng.getrandbits(62) for _ in batch]
    torch.manual_seed(rng.getrandbits(62) + accelerator.process_index)
    # A process with no example of its own repeats one at no weight, since all must join the backward pass.
    weight = int(accelerator.process_index < len(batch))
    mine = slice(accelerator.process_index * weight, None, accelerator.num_processes)
    return weight * task.loss(
        network, batch[mine], seeds[mine], lambda counts: accelerator.reduce(counts * weight, "sum")
    )


@torch.no_grad()
def mean_loss(task: Task, examples: Sequence[Any], schedule: Schedule, accelerator: Accelerator) -> float:
    network = task.network.eval()
    batches = task.batches(examples, schedule.batch_size, random.Random(0))
    losses = [batch_loss(task, network, batch, "validation", accelerator) for batch in batches]
    return accelerator.reduce(torch.stack(losses).mean(), "sum").item()


def _optimizer(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    rate, decay = schedule.learning_rate, schedule.weight_decay
    if schedule.optimizer == "sgd":
        return torch.optim.SGD(network.parameters(), rate, momentum=0.9, weight_decay=decay)
    return torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)

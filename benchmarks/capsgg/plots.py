"""The finished runs as two plots."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.capsgg.probe import STEPS
from benchmarks.capsgg.report import results, variant_of

LAMBDAS = {"0.5": "lambda-0.5", "0.15": "paper", "0.1": "lambda-0.1", "0.05": "lambda-0.05"}
CAPSULES = {"true": "the true predicate", "rival": "the longest false one", "false": "all false ones"}
CHANGES = {
    "move": ("Move both boxes", "share of the photo's width"),
    "scale": ("Shrink both boxes", "factor"),
    "label": ("Swap the object's label", "rank of the new label in likeness"),
    "separate": ("Control: move one box", "share of the photo's width"),
}
MODELS = {"paper": "paper's method", "capsgg": "vrd.toml"}


def plot_scores(out: Path) -> None:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    axes = figure.subplots()
    runs = [results(out, variant_of("vrd", name)) for name in LAMBDAS.values()]
    for number, (group, title) in enumerate(CAPSULES.items()):
        quantiles = [np.mean([seed["lengths"][group] for seed in seeds], axis=0) for seeds in runs]
        boxes = [dict(zip(("whislo", "q1", "med", "q3", "whishi"), row, strict=True)) for row in quantiles]
        axes.bxp(
            boxes,
            np.arange(len(runs)) + 0.25 * (number - 1),
            widths=0.2,
            showfliers=False,
            patch_artist=True,
            boxprops={"facecolor": f"C{number}"},
            medianprops={"color": "black"},
            label=title,
        )
    axes.set_xticks(range(len(runs)), [f"λ {weight}" for weight in LAMBDAS])
    axes.set(ylabel="capsule length", ylim=(0, 1))
    axes.legend(ncols=3, loc="upper center", frameon=False)
    figure.savefig(out / "scores.png", dpi=110)


def plot_equivariance(out: Path) -> None:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    panels = figure.subplots(1, len(CHANGES), sharey=True)
    for axes, (change, (title, unit)) in zip(panels, CHANGES.items(), strict=True):
        for (name, model), style in zip(MODELS.items(), ("-", "--"), strict=True):
            seeds = [seed["equivariance"][change] for seed in results(out, variant_of("vrd", name))]
            for colour, (key, label) in enumerate((("angle", "turn"), ("length", "change of length"))):
                values = np.array([[step[key] for step in steps] for steps in seeds])  # [seeds, steps]
                steps = range(values.shape[1])
                axes.plot(values.mean(0), f"C{colour}o{style}", markersize=3, label=f"{label}, {model}")
                axes.fill_between(steps, values.min(0), values.max(0), color=f"C{colour}", alpha=0.2, lw=0)
        axes.set_xticks(range(len(STEPS[change])), map(str, STEPS[change]))
        axes.set(title=title, xlabel=unit)
    panels[0].set_ylabel("radians, or share of the length")
    panels[0].legend(frameon=False, fontsize="x-small", loc="upper left")
    figure.savefig(out / "equivariance.png", dpi=100)

"""The captioners that are compared: sg2caps-small.toml, with the paper's ideas added one by one."""

from dataclasses import dataclass
from pathlib import Path

from scenecaps.training.recipe import CaptionRecipe, CiderSchedule, Schedule, read_recipe

RECIPES = Path(__file__).parents[2] / "recipes"


@dataclass(frozen=True)
class Variant:
    name: str
    title: str
    boxes: bool
    interactions: bool
    continues: str | None = None  # the variant that it trains further, on CIDEr-D

    def recipe(self, seed: int) -> CaptionRecipe:
        small = read_recipe(RECIPES / "sg2caps-small.toml")
        assert isinstance(small, CaptionRecipe)
        steady = {"epochs": 1, "seed": seed, "rate_drops": [1]}  # plateau.py sets the rate
        changes = {
            "network": {"width": 96, "attention_width": 48},
            "assembly": {"boxes": self.boxes},
            "sampling": {"predict_interactions": self.interactions},
        }
        return small.model_copy(
            update={name: getattr(small, name).model_copy(update=some) for name, some in changes.items()}
            | {
                "training": Schedule(batch_size=64, learning_rate=0.008, weight_decay=0.05, **steady),
                "cider": CiderSchedule(
                    epochs=8, batch_size=32, learning_rate=0.0005, baseline="mean", seed=seed
                ),
            }
        )


VARIANTS = [
    Variant("labels", "labels and relations", boxes=False, interactions=False),
    Variant("boxes", "with boxes", boxes=True, interactions=False),
    Variant("interactions", "with interactions too", boxes=True, interactions=True),
    Variant("cider", "after the second stage", boxes=True, interactions=True, continues="interactions"),
]

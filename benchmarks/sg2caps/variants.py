"""Every captioner that the experiments train."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from scenecaps.training.recipe import CaptionRecipe

RECIPES = Path(__file__).parents[2] / "recipes"


@dataclass(frozen=True)
class Variant:
    title: str
    relations: bool = True
    boxes: bool = False
    interactions: bool = False
    global_feature: bool = False
    cider: bool = False
    text_graphs: bool = False
    paper: str = ""  # its BLEU-1, BLEU-4, ROUGE-L and CIDEr


VARIANTS = {
    "baseline": Variant("baseline", paper="72.0, 29.3, 52.6, 92.6"),
    "no-relations": Variant("baseline without any relation", relations=False),
    "boxes": Variant("with boxes", boxes=True, paper="73.1, 30.3, 53.4, 97.4"),
    "global": Variant("with the global feature", global_feature=True, paper="73.3, 30.7, 53.9, 98.1"),
    "sg2caps": Variant(
        "with boxes and interactions", boxes=True, interactions=True, paper="75.0, 32.0, 54.9, 104.4"
    ),
    "all": Variant(
        "with all three", boxes=True, interactions=True, global_feature=True, paper="75.0, 32.6, 55.0, 106.6"
    ),
    "cider": Variant(
        "with boxes and interactions, after CIDEr training",
        boxes=True,
        interactions=True,
        cider=True,
        paper="-, 33.0, 55.6, 112.3",
    ),
    "text": Variant("trained on text graphs", text_graphs=True),
}
# What the captioner of text graphs is given besides them.
TEXT_INPUTS = {
    "text-relations": Variant("relation graphs", paper="46.7, 7.7, 35.7, 31.5"),
    "text-interactions": Variant(
        "relation and interaction graphs", interactions=True, paper="50.7, 9.1, 37.4, 38.6"
    ),
}
TEXT_ON_TEXT = Variant("text graphs", paper="96.2, 56.7, 68.7, 158.6")


def recipe_of(variant: Variant) -> CaptionRecipe:
    """The paper's recipe at a small size. Its data folder holds the files of graphs.py."""
    table = tomllib.loads((RECIPES / "sg2caps-paper.toml").read_text(encoding="utf-8"))
    source = {"path": "text-train.jsonl" if variant.text_graphs else "train.jsonl"}
    table["data"] = {"train": [source | ({"photos": "."} if variant.global_feature else {})]}
    table["network"] = {"width": 128, "attention_width": 64, "dropout": 0.1}
    table["network"]["global_feature"] = variant.global_feature
    table["training"] = {"epochs": 2, "batch_size": 64, "learning_rate": 0.005, "weight_decay": 0.1}
    table["cider"] |= {"epochs": 2, "batch_size": 16, "learning_rate": 0.0003, "min_references": 5}
    table["cider"] = table["cider"] if variant.cider else None
    table["assembly"] |= {"boxes": variant.boxes, "and_edge": variant.interactions}
    table["assembly"] |= {"relations": variant.relations, "interactions": variant.interactions}
    table["sampling"] = {"drop_boxes": 0, "drop_relations": 0, "drop_photo": 0}
    return CaptionRecipe.model_validate(table)

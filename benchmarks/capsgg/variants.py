"""Every model that the experiments train: a recipe, and what each changes in it."""

from dataclasses import dataclass, field
from typing import Any

from scenecaps.pretrained import hub

SEEDS = (0, 1, 2)


@dataclass(frozen=True)
class Variant:
    dataset: str
    name: str
    title: str
    recipe: str
    changes: dict[str, Any] = field(default_factory=dict)  # by dotted key
    detections: bool | None = None  # on V-COCO's subset: whether it trains on the detector's boxes

    @property
    def key(self) -> str:
        return f"{self.dataset}/{self.name}"

    @property
    def seeds(self) -> tuple[int, ...]:
        return SEEDS[:1] if self.changes.get("network.head") == "frequency" else SEEDS


_FREQUENCY = {"network.head": "frequency", "task": "predcls"}
_LOSSES = [
    ("margin", "margin loss, no groups", {"loss.group_power": 1.0}),
    *((f"lambda-{weight}", f"λ {weight}", {"loss.negative_weight": weight}) for weight in (0.5, 0.1, 0.05)),
]
_CONCATENATED = ("concatenated", "streams concatenated", {"network.concatenate_streams": True})
_STREAMS = [
    ("no-text", "no text stream", {"network.streams": ["visual", "position"]}),
    ("no-position", "no position stream", {"network.streams": ["visual", "text"]}),
    ("visual", "visual stream alone", {"network.streams": ["visual"]}),
]
_PAPER = ("paper", "paper's method: GroupLoss, λ 0.15", {})

# The ablations train with AdamW, which gets further than the paper's SGD in so few steps.
_ADAMW = {
    "training": {"epochs": 8, "batch_size": 16, "learning_rate": 0.002, "weight_decay": 0.05},
}
_WITH_PHOTOS = _ADAMW | {
    "task": "sgcls",
    "network.visual_encoder": hub.VISUAL_ENCODER,
    "network.streams": ["visual", "text", "position"],
    "sampling.max_background_pairs": 32,
}
_SIGLIP = {"network.streams": ["visual", "text", "position"], "network.visual_encoder": hub.IMAGE_ENCODER}
_BUDGETS = {
    "vrd-photos": _WITH_PHOTOS | {"training.epochs": 16, "training.batch_size": 8},
    "vcoco": _WITH_PHOTOS | {"training.epochs": 4},
}
_SUBSET = _BUDGETS["vrd-photos"] | {"training.epochs": 10, "task": "predcls"}

VARIANTS = [
    Variant("vrd", "frequency", "frequency of the label pair", "vrd", _FREQUENCY),
    Variant("vrd", "softmax", "softmax head on the same encoders", "vrd-softmax"),
    Variant("vrd", "capsgg", "CAPSGG, `vrd.toml`", "vrd"),
    Variant("vrd", "siglip", "`vrd.toml` with SigLIP's features where there is a photo", "vrd", _SIGLIP),
    Variant("vrd", "sgd", "paper's method with its SGD, `vrd-paper.toml`", "vrd-paper"),
    *(
        Variant("vrd", name, title, "vrd-paper", _ADAMW | changes)
        for name, title, changes in (_PAPER, *_LOSSES, _CONCATENATED)
    ),
    *(
        Variant(dataset, name, title, "vrd-paper", budget | changes)
        for dataset, budget in _BUDGETS.items()
        for name, title, changes in (
            _PAPER,
            *_STREAMS,
            _CONCATENATED,
            *_LOSSES,
            ("frequency", "frequency of the label pair", _FREQUENCY),
        )
    ),
    Variant("vcoco", "subset-true", "500 photos, trained on true boxes", "vrd-paper", _SUBSET, False),
    Variant(
        "vcoco",
        "subset-detected",
        "500 photos, trained on detections",
        "vrd-paper",
        _SUBSET | {"task": "sgdet"},
        True,
    ),
]

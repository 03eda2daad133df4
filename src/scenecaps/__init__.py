"""Turn a photo into a scene graph, and write its caption from that graph."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Literal

from scenecaps.core.errors import ScenecapsError
from scenecaps.pretrained.quality import QualityName

if TYPE_CHECKING:
    from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag
    from scenecaps.formats.records import read_records
    from scenecaps.library.api import correct, describe_library, search
    from scenecaps.library.checking import check_photos
    from scenecaps.pipeline import Describer
else:

    def __getattr__(name: str) -> object:
        """Pydantic would take most of the time of `--help`."""
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'scenecaps' has no attribute {name!r}")
        return getattr(import_module(_MODULES.get(name, ".core.graph"), __name__), name)


__version__ = "0.2.0"
__all__ = [
    "Relation",
    "SceneGraph",
    "SceneObject",
    "ScenecapsError",
    "Tag",
    "check_photos",
    "correct",
    "describe_library",
    "load",
    "read_records",
    "search",
]
_MODULES = {
    "read_records": ".formats.records",
    "describe_library": ".library.api",
    "correct": ".library.api",
    "search": ".library.api",
    "check_photos": ".library.checking",
}


def load(
    model: str | PathLike[str] | None = None,
    *,
    device: str = "auto",
    detector: str | PathLike[str] | None = None,
    narrator: str | PathLike[str] | None = None,
    beam_size: int | None = None,
    quality: QualityName = "balanced",
    neutral: bool = False,
    detail: Literal["brief", "full"] = "brief",
    words: Iterable[str] = (),
    min_score: float = 0.0,
) -> "Describer":
    """Load the models, and return the `Describer` that runs them.

    The pretrained models are downloaded and loaded when the first photo needs them.

    Args:
        model: a folder that `scenecaps train` wrote. Parts that it lacks come from the shipped model.
        device: a PyTorch device, such as "cuda". "auto" takes a GPU (CUDA or MPS) if the `torch` extra is
            installed and finds one. "cpu" runs in ONNX Runtime, and "cpu:0" in PyTorch.
        detector: the hub name or folder of a Transformers object-detection model. Its detections are kept
            from a score of 0.8, or from 0.4 if the model has no background class.
        narrator: "none", the hub name or folder of a Transformers vision-language model, or the URL of an
            OpenAI-style server, to which photos are then sent. The default is SmolVLM-500M.
        beam_size: how many captions the search keeps; 1 is greedy search.
        quality: trades speed for accuracy. "fast" has no narrator. "precise" and "best" find more small
            objects, which matters if you use the boxes.
        neutral: keep words for a person's gender and age out of graphs and captions.
        detail: "brief" for one sentence, or "full" for as many as say the whole graph.
        words: further things to look for, such as "espresso machine", up to 500. Each takes a fraction of
            a second at the start. A lone verb in -ing, or words that end in a preposition, are taken for a
            predicate, about which the narrator is asked.
        min_score: `describe` leaves out what is less sure than this, from 0 to 1.

    Raises:
        ScenecapsError: a model file is missing, damaged or mismatched, or the device is absent.
    """
    from scenecaps.pipeline import Describer

    return Describer(
        model,
        device=device,
        detector=detector,
        narrator=narrator,
        beam_size=beam_size,
        quality=quality,
        neutral=neutral,
        detail=detail,
        words=words,
        min_score=min_score,
    )

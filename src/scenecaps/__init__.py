"""Turn a photo into a scene graph, and write its caption from that graph."""

from importlib.metadata import version
from os import PathLike
from typing import TYPE_CHECKING

from scenecaps.errors import ScenecapsError
from scenecaps.formats.records import read_records
from scenecaps.graph import Relation, SceneGraph, SceneObject, Tag

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

__version__ = version("scenecaps")
__all__ = ["Relation", "SceneGraph", "SceneObject", "ScenecapsError", "Tag", "load", "read_records"]


def load(
    model: str | PathLike[str] | None = None,
    *,
    device: str = "cpu",
    detector: str | PathLike[str] | None = None,
    beam_size: int | None = None,
) -> "Describer":
    """Load the models.

    Args:
        model: a folder that `scenecaps train` wrote. Parts that it lacks come from the shipped model.
        device: a PyTorch device, such as "cpu" or "cuda".
        detector: the hub name or folder of a Transformers object-detection model.
        beam_size: how many captions the search keeps; 1 is greedy search.

    Raises:
        ScenecapsError: a model file is missing, damaged or mismatched, or the device is absent.
    """
    from scenecaps.pipeline import Describer  # imports torch, which takes seconds

    return Describer(model, device=device, detector=detector, beam_size=beam_size)

"""The trained captioner that a recipe's `start_from` names."""

from pathlib import Path

from safetensors import SafetensorError, safe_open

from scenecaps.formats.common.files import read_json
from scenecaps.models import model_folder
from scenecaps.models.captions.network import Sg2Caps
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.model_folder import StoredPart
from scenecaps.training.recipe import CaptionRecipe

Base = StoredPart[CaptionSettings]
# The vocabularies of the captioner that release c411caa shipped, which had no copy head.
FIRST_RELEASE = Path(__file__).parent / "first_release.json.gz"


def load_base(
    recipe: CaptionRecipe, data_folder: Path, checkpoint: Path
) -> tuple[Base | None, CaptionRecipe]:
    """The model to start from, and the recipe with that model's settings where it has none of its own."""
    if recipe.start_from is None:
        return None, recipe
    if recipe.start_from == "shipped":
        base = _shipped_at_the_start(_shapes(checkpoint))
    else:
        base = model_folder.read_part(data_folder / recipe.start_from, "captions", CaptionSettings)
    sections = {
        name: getattr(base.settings, name).model_copy(
            update=getattr(recipe, name).model_dump(exclude_unset=True)
        )
        for name in ("network", "assembly", "search")
    }
    return base, recipe.model_copy(update=sections)


def _shipped_at_the_start(shapes: dict[str, list[int]]) -> Base:
    """A stopped run may have begun with an earlier release's captioner, as its checkpoint shows."""
    if shapes and "network/pointer.weight" not in shapes:
        return _blank(CaptionSettings.model_validate(read_json(FIRST_RELEASE)), FIRST_RELEASE)
    shipped = model_folder.read_part(model_folder.SHIPPED, "captions", CaptionSettings)
    if not shapes:
        return shipped
    base = _blank(shipped.settings.model_copy(update=_sizes(shapes)), shipped.path)
    base.weights["label_vectors"] = shipped.weights["label_vectors"]
    return base


def stopped_sizes(out: Path) -> dict[str, int]:
    """A run goes on with the joiners and features that it began with."""
    return _sizes(_shapes(out / "checkpoints" / "captions.safetensors"))


def _sizes(shapes: dict[str, list[int]]) -> dict[str, int]:
    if "network/pointer.weight" not in shapes:
        return {}
    joiners, features = shapes["network/decoder.embed_word.0.weight"], shapes["network/embed_features.weight"]
    return {"joiner_count": joiners[0], "feature_count": features[1]}


def _blank(settings: CaptionSettings, path: Path) -> Base:
    """The checkpoint fills its layers."""
    weights = {name: tensor.numpy() for name, tensor in Sg2Caps(settings).state_dict().items()}
    return StoredPart(settings, weights, "", path)


def _shapes(checkpoint: Path) -> dict[str, list[int]]:
    try:
        with safe_open(checkpoint, "pt") as file:
            return {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError):
        return {}  # there is none, or restoring it reports the damage

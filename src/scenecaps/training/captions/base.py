"""The trained captioner that a recipe's `start_from` names."""

from pathlib import Path

from safetensors import SafetensorError, safe_open

from scenecaps.formats.common.files import read_json
from scenecaps.models import model_folder
from scenecaps.models.captions.paper.network import Sg2Caps
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.model_folder import StoredPart
from scenecaps.training.recipe import CaptionRecipe

Base = StoredPart[CaptionSettings]
# The vocabularies of the captioner that release c411caa shipped, which had no copy head.
FIRST_RELEASE = Path(__file__).parent / "paper" / "first_release.json.gz"


def load_base(
    recipe: CaptionRecipe, data_folder: Path, checkpoint: Path
) -> tuple[Base | None, CaptionRecipe]:
    """The model to start from, and the recipe with that model's settings where it has none of its own."""
    if recipe.start_from is None:
        return None, recipe
    if recipe.start_from == "shipped" and _has_learned_labels(checkpoint):
        settings = CaptionSettings.model_validate(read_json(FIRST_RELEASE))
        weights = {name: tensor.numpy() for name, tensor in Sg2Caps(settings).state_dict().items()}
        base = StoredPart(settings, weights, "", FIRST_RELEASE)  # the checkpoint fills it
    else:
        folder = model_folder.SHIPPED if recipe.start_from == "shipped" else data_folder / recipe.start_from
        base = model_folder.read_part(folder, "captions", CaptionSettings)
    sections = {
        name: getattr(base.settings, name).model_copy(
            update=getattr(recipe, name).model_dump(exclude_unset=True)
        )
        for name in ("network", "assembly", "search")
    }
    return base, recipe.model_copy(update=sections)


def _has_learned_labels(checkpoint: Path) -> bool:
    try:
        with safe_open(checkpoint, "pt") as file:
            return "network/pointer.weight" not in file.keys()  # noqa: SIM118
    except (OSError, SafetensorError):
        return False  # there is none, or restoring it reports the damage

"""Training the network with a copy head."""

import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file
from toy_world import COMMON, write

import scenecaps
from scenecaps import SceneGraph
from scenecaps.models import model_folder
from scenecaps.models.captions.network import Sg2Caps
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.training.captions import base

TUNED = f'{COMMON}\npart = "captions"\nstart_from = "shipped"'


def scene(first, second, *references):
    objects = [{"label": label, "score": 0.9} for label in (first, second)]
    return {"objects": objects, "references": list(references)}


def caption(first, second, model="model"):
    return scenecaps.load(model).caption(SceneGraph.from_record(scene(first, second))).caption.text


def test_the_shipped_captioner_learns_what_a_users_captions_tell_and_still_copies(train):
    write([scene("vase", "cup", "A cup."), scene("cup", "vase", "Our cup.")] * 8)
    assert train(TUNED.replace("0.01", "0.002")).status == 0
    assert (caption("vase", "cup"), caption("cup", "vase")) == ("A cup.", "A cup.")
    assert caption("vase", "cup", None) != "A cup."
    assert (
        scenecaps.load("model").caption(SceneGraph.from_record({"objects": ["zither"]})).caption.text
        == "A zither."
    )


@pytest.mark.parametrize("baseline", ["greedy", "mean"])
def test_cider_training_trades_the_likeliest_caption_for_the_best_scoring_one(train, baseline):
    """Every image has "a cup", so it is the likeliest caption and is worth no CIDEr."""
    write(scene("cup", name, "A cup.", "A cup.", f"A {name}.") for name in ("cat", "dog") * 8)
    recipe = TUNED.replace("0.01", "0.002") + "\nassembly.main_first = false"  # or the animal is always told
    assert train(recipe).status == 0
    assert caption("cup", "dog") == "A cup."
    cider = f'cider = {{epochs = 15, batch_size = 8, learning_rate = 0.001, baseline = "{baseline}"}}'
    assert train(f"{recipe}\n{cider}").status == 0
    assert caption("cup", "dog") == "A dog."


def test_a_run_that_was_fine_tuning_the_first_releases_captioner_resumes(train, monkeypatch):
    settings = CaptionSettings.model_validate(base.read_json(base.FIRST_RELEASE))
    assert len(settings.words) > 5000 and not settings.network.copy_head
    small = settings.model_copy(
        update={
            "network": settings.network.model_copy(update={"width": 8, "attention_width": 4}),
            **{
                name: getattr(settings, name)[:3] for name in ("words", "objects", "predicates", "attributes")
            },
        }
    )
    model_folder.save_part(Path("then"), "captions", small, Sg2Caps(small))
    Path("first.json").write_text(small.model_dump_json())
    monkeypatch.setattr(base, "FIRST_RELEASE", Path("first.json"))
    with monkeypatch.context() as then:
        then.setattr(model_folder, "SHIPPED", Path("then"))
        assert train(TUNED.replace("epochs = 12", "epochs = 1")).status == 0
    weights = load_file("model/captions.safetensors")
    Path("model/captions.safetensors").unlink()

    result = train(TUNED.replace("epochs = 12", "epochs = 1"))
    assert "Resuming after step 5" in result.err
    assert all(
        tensor.equal(weights[name]) for name, tensor in load_file("model/captions.safetensors").items()
    )


def test_a_stopped_run_outlives_a_shipped_captioner_with_more_joiners_features_and_labels(train, monkeypatch):
    recipe = TUNED.replace("epochs = 12", "epochs = 1")
    assert train(recipe).status == 0
    weights = load_file("model/captions.safetensors")
    Path("model/captions.safetensors").unlink()
    now = model_folder.read_part(model_folder.SHIPPED, "captions", CaptionSettings).settings
    sizes = {"joiner_count": now.joiner_count + 4, "feature_count": now.feature_count + 2}
    later = now.model_copy(update={"objects": [*now.objects, "zorble"], **sizes})
    shutil.copytree(model_folder.SHIPPED, "later")
    model_folder.save_part(Path("later"), "captions", later, Sg2Caps(later))
    monkeypatch.setattr(model_folder, "SHIPPED", Path("later"))

    assert "Resuming after step 5" in train(recipe).err
    resumed = load_file("model/captions.safetensors")
    assert len(resumed.pop("label_vectors")) == len(weights["label_vectors"]) + 1
    assert all(tensor.equal(weights[name]) for name, tensor in resumed.items())

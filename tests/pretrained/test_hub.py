import os
import subprocess
import sys

import pytest

from scenecaps.core.errors import ModelError
from scenecaps.pretrained import hub, snapshots

REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """An empty cache, in offline mode."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return tmp_path


def test_a_default_model_is_found_only_whole_and_at_its_revision(offline):
    for revision in ("0" * 40, REVISION):
        folder = offline / "models--facebook--detr-resnet-50/snapshots" / revision
        folder.mkdir(parents=True)
        for file in ("config.json", "model.safetensors", "preprocessor_config.json"):
            assert hub.cached_folder(hub.DETECTOR) is None
            (folder / file).touch()
    assert hub.cached_folder(hub.DETECTOR) == folder
    hub.download(hub.DETECTOR)


@pytest.mark.parametrize("fetch", [hub.download, lambda name: snapshots.model_folder(name, print)])
@pytest.mark.parametrize("name", [hub.NARRATOR, "some/model"])
def test_offline_mode_is_named_as_the_cause(offline, caplog, fetch, name):
    caplog.set_level("INFO", "scenecaps")
    with pytest.raises(ModelError, match=f"cannot download {name}: offline mode is on") as error:
        fetch(name)
    assert str(offline) in str(error.value) and not caplog.messages


@pytest.mark.parametrize("switch", ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
def test_the_variable_that_set_it_is_named(tmp_path, switch):
    variables = {"HF_HUB_OFFLINE": "", "TRANSFORMERS_OFFLINE": "", switch: "1", "HF_HUB_CACHE": str(tmp_path)}
    code = "from scenecaps.pretrained import hub; hub.download(hub.DETECTOR)"
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | variables, capture_output=True)
    assert f"unset {switch} for one run" in done.stderr.decode()

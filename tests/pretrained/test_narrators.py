import sys
from types import SimpleNamespace

import pytest

from scenecaps.core import installed
from scenecaps.core.errors import ModelError
from scenecaps.pretrained import hub
from scenecaps.pretrained.address import Address
from scenecaps.pretrained.narrators import load_narrator, shown_name


def test_the_default_needs_no_torch_and_another_model_names_the_extra(monkeypatch):
    monkeypatch.setattr(installed, "find_spec", lambda name: None)
    stand_in = SimpleNamespace(SmolVlm=lambda threads: f"in {threads} threads")
    monkeypatch.setitem(sys.modules, "scenecaps.pretrained.smolvlm", stand_in)
    assert load_narrator(hub.NARRATOR, "cpu", 3) == "in 3 threads"
    with pytest.raises(ModelError, match=r"'some/model' needs the \"torch\" extra"):
        load_narrator("some/model", "cpu")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("some/model", "some/model"),
        ("models/a@b?c", "models/a@b?c"),
        ("http://[::1]:81/v1#qwen/vl:7b@q4", "http://[::1]:81/v1#qwen/vl:7b@q4"),
        ("HTTPS://me:se@cret@host.test/v1?key=secret#llava", "https://host.test/v1#llava"),
        ("http://secret@host.test", "http://host.test"),
    ],
)
def test_shown_name(name, shown):
    assert shown_name(name) == shown


@pytest.mark.parametrize(
    "url",
    [
        "localhost:81",
        "me:secret@host.test:81/v1",
        "ftp://me:secret@host.test",
        "http://me:secret#secret@host.test",
        "http://me:1/secret@host.test",
        "http://me:secret?secret@host.test",
        "http://host.test:port?key=secret@secret",
        "http://host.test:99999",
        "http://host .test",
        "http://host.test/\udcff",
        "http://[::1",
        "http://",
    ],
)
def test_a_mistyped_url_is_explained_without_its_secret(url):
    with pytest.raises(ModelError, match="a narrator's URL is like") as caught:
        Address(url)
    assert str(caught.value).startswith(f"{shown_name(url)}: ")
    assert "secret" not in str(caught.value)
    assert str(caught.value).isprintable()

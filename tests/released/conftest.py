import shutil

import pytest

from .running import HERE, serving


@pytest.fixture
def release(request, tmp_path, monkeypatch):
    """A copy of the folder of each release that `@of` names, which is the working directory."""
    copy = shutil.copytree(HERE / request.param, tmp_path / request.param)
    monkeypatch.chdir(copy)
    return copy


@pytest.fixture(scope="package")
def client():
    with serving() as started:
        yield started

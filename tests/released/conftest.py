import shutil

import pytest

from .running import RELEASES, serving


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path, monkeypatch):
    """A copy of a release's folder, which is the working directory."""
    copy = shutil.copytree(request.param, tmp_path / request.param.name)
    monkeypatch.chdir(copy)
    return copy


@pytest.fixture(scope="package")
def client():
    with serving() as started:
        yield started

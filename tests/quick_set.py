"""Which tests have the marker `models`. The others are the quick set, which CI runs with no model at hand."""

import re
from functools import cache
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
# A test that uses one of these has the marker. On any other that needs it, write it.
FIXTURES = {"browser", "data_folder", "describer", "export_part", "firefox", "isolated"}
# So has every test in these folders, or in a file with such an import. The quick set does not collect them.
FOLDERS = ("released", "training")
HEAVY_IMPORT = re.compile(
    r"(?m)^(import|from) (benchmarks|publishers|scenecaps\.training|torch|transformers)\b"
)
MAX_WORKERS = 4


@cache
def is_heavy(path):
    if any(path.is_relative_to(TESTS / folder) for folder in FOLDERS):
        return True
    return path.match("test_*.py") and bool(HEAVY_IMPORT.search(path.read_text(encoding="utf-8")))


def is_quick_run(config):
    return config.getoption("markexpr") == "not models"


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """The quick set runs side by side, unless `-n` says otherwise."""
    if is_quick_run(config) and config.option.numprocesses is None and not hasattr(config, "workerinput"):
        config.option.numprocesses, config.option.maxprocesses = "auto", MAX_WORKERS
    return (yield)


def pytest_ignore_collect(collection_path, config):
    return (is_quick_run(config) and is_heavy(collection_path)) or None


def pytest_itemcollected(item):
    if is_heavy(item.path) or FIXTURES & set(item.fixturenames) or item.get_closest_marker("slow"):
        item.add_marker("models")

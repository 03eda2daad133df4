import logging
import re
import sys

import pytest

from scenecaps.core.cache_folder import cache_folder
from scenecaps.core.progress import metered, track


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have their own place for caches")
def test_the_cache_is_where_earlier_releases_had_it(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SCENECAPS_CACHE", "")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert cache_folder() == tmp_path / ".cache/scenecaps"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "caches"))
    assert cache_folder() == tmp_path / "caches/scenecaps"
    monkeypatch.setenv("SCENECAPS_CACHE", str(tmp_path / "mine"))
    assert cache_folder() == tmp_path / "mine"


def test_a_log_gets_a_line_a_minute_even_if_photos_are_slow(monkeypatch, caplog):
    now = 0
    monkeypatch.setattr("rich.console.monotonic", lambda: now)
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    with caplog.at_level(logging.INFO, "scenecaps"):
        for _ in metered(range(5), 5):
            now += 50
    assert caplog.messages == [
        "2 of 5 photos, 0.02 a second, 0:02:30 left",
        "4 of 5 photos, 0.02 a second, 0:00:50 left",
    ]


@pytest.mark.parametrize("counted", [lambda items: metered(items, 3), lambda items: track(items, "Photos")])
def test_a_bar_leaves_piped_results_alone(monkeypatch, capsys, counted):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    for letter in counted("abc"):
        print(letter)
    out, err = capsys.readouterr()
    assert out == "a\nb\nc\n" and re.search("Photos.*3/3", err)

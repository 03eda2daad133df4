"""Writing on shares, on Windows, beside an editor, and for another owner."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scenecaps.core.errors import Busy, ScenecapsError
from scenecaps.formats.common.writing import locked, replacing

WITHOUT_LOCKS = """
import errno, fcntl, os, pathlib, sys
def refuse(*_): raise OSError(errno.ENOLCK, "no locks")
fcntl.flock = refuse
from scenecaps.formats.common.writing import locked
with locked(pathlib.Path(sys.argv[1])): os._exit(9)
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    return tmp_path / "a.txt"


def refusing(number):
    def refuse(*_, **__):
        raise OSError(number, os.strerror(number))

    return refuse


def write(file, **options):
    with replacing(file, **options) as scratch:
        scratch.write_text("new")


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_share_without_locks_or_modes_is_written_by_one_command_at_a_time(file, monkeypatch, number):
    assert subprocess.run([sys.executable, "-c", WITHOUT_LOCKS, file]).returncode == 9
    for name in ("fcntl.flock", "os.chmod", "os.chown", "os.fsync"):
        monkeypatch.setattr(name, refusing(number))
    with locked(file), pytest.raises(Busy):
        write(file)
    write(file)
    assert (file.read_text(), list(file.parent.iterdir())) == ("new", [file])


def test_a_file_that_is_open_elsewhere_for_a_moment_is_replaced(file, monkeypatch):
    answers = [refusing(errno.EACCES), refusing(errno.EACCES), Path.replace]
    monkeypatch.setattr(Path, "replace", lambda *paths: answers.pop(0)(*paths))
    write(file)
    assert file.read_text() == "new"


def test_only_other_content_counts_as_another_programs_change(file):
    with locked(file) as writer:
        writer.append(b"er")
        os.utime(file, (5, 5))
        file.chmod(0o640)
        writer.append(b"!")
        status = file.stat()
        file.write_text("mine!!")
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns - 1))
        with pytest.raises(ScenecapsError, match="another program"), writer.replacing() as scratch:
            scratch.write_text("new")
    assert file.read_text() == "mine!!"


def test_a_private_file_is_never_open_to_others_and_nor_is_one_made_like_it(file):
    file.chmod(0o400)
    for path, like, mode in ((file, None, 0o400), (file.with_name("b.txt"), file, 0o600)):
        with replacing(path, like=like) as scratch:
            scratch.write_text("new")
            assert scratch.stat().st_mode & 0o77 == 0
        assert path.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("may_give_away", [True, False])
def test_a_sidecar_stays_its_owners(file, monkeypatch, may_give_away):
    if os.geteuid():
        pytest.skip("only root can make another user's file")
    os.chown(file, 4711, 4712)
    if not may_give_away:
        monkeypatch.setattr("os.chown", refusing(errno.EPERM))
    write(file, one_of_many=True)
    assert (file.read_text(), file.stat().st_uid, file.stat().st_gid) == ("new", 4711, 4712)

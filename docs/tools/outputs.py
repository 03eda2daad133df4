"""Run the guides' examples, and write what they print into the pages.

In a `console` block, a line that starts with "$ " is a command, and the other lines are its output.
A `text` block right after a `python` block is that code's output.
"""

import io
import re
import shutil
import subprocess
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import skimage.data
from PIL import Image

from scenecaps.example import EXAMPLE

DOCS = Path(__file__).resolve().parents[1]
# The other pages' examples need the public data sets.
NAMES = ("usage", "libraries", "search", "sidecars", "check", "records", "formats", "python", "text-graphs")
GUIDES = [DOCS / f"{name}.md" for name in NAMES]
CONSOLE = re.compile(r"(?<=^```console\n).*?(?=^```)", re.MULTILINE | re.DOTALL)
PYTHON = re.compile(r"^(```python\n([^`]*)```\n\n```text\n)[^`]*", re.MULTILINE)


def write_photos(folder: Path) -> None:
    """The files that the guides take for given."""
    (folder / "photos").mkdir()
    for name in ("photo.jpg", "photos/coffee.jpg"):
        shutil.copy(EXAMPLE, folder / name)
    for name in ("cat", "rocket"):
        Image.fromarray(getattr(skimage.data, name)()).save(folder / f"photos/{name}.jpg", quality=92)


def commands_in(block: str) -> list[tuple[str, str]]:
    """Each command, with the output that the page shows."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def output_of(command: str) -> str:
    ended = subprocess.run(
        f"PYTHONUNBUFFERED=1 {command}", shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = ended.stdout.decode()
    if ended.returncode != (3 if "FLAGGED" in output else 0):
        raise RuntimeError(f"{command} ended with status {ended.returncode}:\n{output}")
    return output


def renewed(text: str) -> str:
    names: dict[str, object] = {}

    def console(block: re.Match[str]) -> str:
        return "".join(f"$ {command}\n{output_of(command)}" for command, _ in commands_in(block[0]))

    def python(block: re.Match[str]) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            exec(block[2], names)
        return block[1] + printed.getvalue()

    with TemporaryDirectory() as folder, chdir(folder):
        write_photos(Path(folder))
        return PYTHON.sub(python, CONSOLE.sub(console, text))


def renew(page: Path) -> None:
    page.write_text(renewed(page.read_text(encoding="utf-8")), encoding="utf-8")

"""The examples of the manual: today's, and those that the last release came with."""

import re
from pathlib import Path
from textwrap import dedent

from .running import HERE

REPOSITORY = HERE.parents[1]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```|^\n((?: {4}[^\n]+\n)+)", re.DOTALL | re.MULTILINE)


def blocks_in(text):
    """Each block's language and code. An indented block holds commands."""
    return tuple(
        ("sh", dedent(indented)) if indented else (language, fenced)
        for language, fenced, indented in _BLOCK.findall(text)
    )


def of_manual(checkout):
    pages = [checkout / "README.md", *sorted(checkout.glob("docs/*.md"))]
    return {page.stem: blocks_in(page.read_text(encoding="utf-8")) for page in pages}


def store(checkout):
    """In the working directory, a file for each page that has examples."""
    Path("examples").mkdir()
    for page, blocks in of_manual(checkout).items():
        if blocks:
            text = "\n".join(f"```{language}\n{code}```\n" for language, code in blocks)
            Path(f"examples/{page}.txt").write_text(text, encoding="utf-8")


def every_version():
    """The blocks of each "PAGE of today" and "PAGE of RELEASE". A page that has not changed stands once."""
    versions = {f"{page} of today": blocks for page, blocks in of_manual(REPOSITORY).items() if blocks}
    for file in sorted(HERE.glob("*/examples/*.txt")):
        if (blocks := blocks_in(file.read_text(encoding="utf-8"))) not in versions.values():
            versions[f"{file.stem} of {file.parents[1].name}"] = blocks
    return versions

"""A MkDocs hook that puts the README, and every other file that a page links to, into the site.

Links are written as they work in the repository. A link to a missing file is left as it is, for MkDocs to
report.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

REPOSITORY = Path(__file__).resolve().parents[2]
DOCS, README = REPOSITORY / "docs", REPOSITORY / "README.md"
CODE_OR_LINK = re.compile(r"^```.*?^```|`[^`\n]*`|(?<=\]\()(?P<path>[^)#:\s]+)(?=[)#])", re.M | re.S)


def place_in_site(source: Path) -> str:
    if source == README:
        return "index.md"
    if source.is_relative_to(DOCS) and not source.is_relative_to(DOCS / "tools"):
        return source.relative_to(DOCS).as_posix()
    # Browsers show a .txt file where they would download a .toml, and many servers hide a folder like .ci.
    place = f"repository/{source.relative_to(REPOSITORY).as_posix()}".replace("/.", "/")
    return place if source.suffix == ".md" else f"{place}.txt"


def relinked(page: Path) -> tuple[str, list[Path]]:
    """The page's text with the site's links, and the files that it links to."""
    targets, folder = [], posixpath.dirname(place_in_site(page)) or "."

    def replace(found: re.Match[str]) -> str:
        if not found["path"]:
            # GitHub needs a bar escaped in a table's code, and Python-Markdown would show the backslash.
            return found[0] if found[0].startswith("```") else found[0].replace(r"\|", "|")
        target = (page.parent / found["path"]).resolve()
        if not target.exists():
            return found[0]
        targets.append(target)
        return posixpath.relpath(place_in_site(target), folder)

    return CODE_OR_LINK.sub(replace, page.read_text(encoding="utf-8")), targets


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting, done = [README, *DOCS.glob("*.md")], set()
    while waiting:
        if (source := waiting.pop()) in done:
            continue
        done.add(source)
        if source.suffix == ".md":
            content, targets = relinked(source)
            waiting += targets
        elif source.is_dir():
            content = "\n".join(sorted(one.name for one in source.glob("[!_.]*")))
        else:
            content = source.read_bytes()
        place = place_in_site(source)
        if old := files.get_file_from_path(place):
            files.remove(old)
        inclusion = InclusionLevel.INCLUDED if old else InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, place, content=content, inclusion=inclusion))
    return files

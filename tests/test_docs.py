"""The manual's relative links, anchors and source paths resolve."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

REPOSITORY = Path(__file__).parents[1]
README = REPOSITORY / "README.md"
GUIDES = [REPOSITORY / "CHANGELOG.md", *sorted((REPOSITORY / "docs").glob("*.md"))]

every_page = pytest.mark.parametrize("page", [README, *GUIDES], ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them: a repeated heading gets a number."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w\- ]", "", text.strip().lower()).replace(" ", "-") for text in headings)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def relative_links(page):
    """Each link as written, with its file and its anchor."""
    for link in re.findall(r"\]\(([^)\s]+)[^)]*\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        url = urlsplit(link)
        if not url.scheme:
            yield link, (page.parent / unquote(url.path) if url.path else page).resolve(), url.fragment


def broken_links(page):
    return [
        link
        for link, target, anchor in relative_links(page)
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target))
    ]


@every_page
def test_links_and_anchors_resolve(page):
    assert broken_links(page) == []


@every_page
def test_source_paths_exist(page):
    text = page.read_text(encoding="utf-8")
    paths = re.findall(r"(?<![\w/.-])(?:src|tests|recipes|benchmarks|docs|\.ci)/[\w/.-]*\w", text)
    modules = [name.replace(".", "/") for name in re.findall(r"\bbenchmarks\.\w+", text)]
    missing = [
        path
        for path in (*paths, *modules)
        if not (REPOSITORY / path).exists() and not (REPOSITORY / f"{path}.py").exists()
    ]
    assert missing == []


def test_the_readme_links_to_every_page():
    linked = {target for _, target, _ in relative_links(README)}
    assert [page.name for page in GUIDES if page.resolve() not in linked] == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The paper's `top`\n## Use\n## Use\n```sh\n# comment\n[code](gone.md)\n```\n"
        "[a](#the-papers-top) [b](page.md#use-1) [c](https://example.org/x) `[d](gone.md)`\n"
        "[e](#comment) [f](page.md#use-2) ![g](gone.png)\n"
    )
    assert broken_links(page) == ["#comment", "page.md#use-2", "gone.png"]

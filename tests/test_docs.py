"""The manual's links resolve, in the repository and in the built site, and its guides' commands run.

tests/released/test_examples.py runs the blocks that show no output.
"""

import os
import re
import subprocess
import sys
import sysconfig
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from lxml import html

import scenecaps
from docs.tools import outputs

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


def opening(output):
    """The start of the first line, without scores: what does not depend on the narrator or the CPU."""
    return re.sub(r"\d\.\d\d", "", output).strip().partition("\n")[0].partition("  ")[0]


@pytest.mark.models
@pytest.mark.parametrize(
    "page",
    [page for page in outputs.GUIDES if outputs.CONSOLE.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.name,
)
def test_a_guides_commands_print_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    outputs.write_photos(tmp_path)
    for block in outputs.CONSOLE.findall(page.read_text(encoding="utf-8")):
        for command, shown in outputs.commands_in(block):
            assert opening(outputs.output_of(command)) == opening(shown), command


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Each built page, by its file."""
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    subprocess.run(build, cwd=REPOSITORY, check=True)
    return {file: html.parse(file) for file in folder.rglob("*.html") if file.name != "404.html"}


@pytest.mark.models
def test_the_site_has_all_that_it_links_to_and_loads_nothing_from_elsewhere(site):
    for file, page in site.items():
        for element, _, link, _ in page.getroot().iterlinks():
            if (url := urlsplit(link)).netloc:
                assert element.tag == "a", (file.name, link)
            else:
                assert (file.parent / unquote(url.path)).exists(), (file.name, link)


@pytest.mark.models
def test_the_references_have_every_option_and_public_name(site, run):
    pages = {file.stem: page for file, page in site.items()}
    assert {f"scenecaps.{name}" for name in scenecaps.__all__} <= set(
        pages["python-reference"].xpath("//@id")
    )
    commands = re.findall(r"^  ([a-z]+)  ", run("--help").out, re.MULTILINE)
    assert "describe" in commands
    for command in commands:
        flags = set(re.findall(r"^  (--[\w-]+)", run(command, "--help").out, re.MULTILINE)) - {"--help"}
        table = pages["commands"].xpath(f"string(//h2[starts-with(., '{command}')]/following::table[1])")
        assert table and flags <= set(re.findall(r"--[\w-]+", table)), command

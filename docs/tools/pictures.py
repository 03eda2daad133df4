"""Take the guides' pictures again, from the real page in Chromium."""

import re
import shutil
import subprocess
from base64 import b64encode
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from outputs import DOCS, output_of, write_photos
from playwright.sync_api import Page, expect, sync_playwright

IMAGES = DOCS / "images"
OLD, NEW = "spoon", "teaspoon"  # the correction that the README and docs/page.md tell of
STRIP = """
<body style="margin: 0; font: 20px sans-serif; color: #1c2430">
<div id="strip" style="display: inline-grid; grid: auto auto / repeat(4, auto); gap: 14px 22px; padding: 18px;
                       place-items: center; background: white; white-space: nowrap">
  <img src="{photo}" style="grid-row: span 2; height: 300px">
  <img src="{graph}" style="height: 290px">
  <div style="grid-row: span 2; text-align: center">You change<br><b>{old}</b> to<br><b>{new}</b>
    <div style="font-size: 48px">→</div></div>
  <img src="{new_graph}" style="height: 290px">
  <div>{caption}</div><div>{new_caption}</div>
</div>
"""


@contextmanager
def serving(*options: str) -> Iterator[str]:
    """The address of `scenecaps serve`."""
    command = ["scenecaps", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            server.terminate()


def shot(page: Page, selector: str) -> str:
    return f"data:image/png;base64,{b64encode(page.locator(selector).screenshot()).decode()}"


def take_correction(page: Page) -> None:
    caption = page.locator("#caption")
    page.get_by_role("button", name="Try the example").click()
    expect(page.locator("#graph")).to_contain_text("cup")
    if OLD not in caption.inner_text():
        raise SystemExit(f"The caption has no {OLD}: choose another correction here and in the guides.")
    page.mouse.move(0, 0)
    parts = {"photo": shot(page, "#photo"), "graph": shot(page, "#graph"), "caption": caption.inner_text()}

    caption.get_by_text(OLD, exact=True).click()
    page.get_by_label("Label", exact=True).fill(NEW)
    page.keyboard.press("Enter")
    expect(caption).to_contain_text(NEW)
    page.mouse.move(0, 0)
    page.screenshot(path=IMAGES / "page.png", full_page=True, scale="css")
    parts |= {"new_graph": shot(page, "#graph"), "new_caption": caption.inner_text()}

    strip = page.context.new_page()
    strip.set_content(STRIP.format(old=OLD, new=NEW, **parts))
    strip.locator("#strip").screenshot(path=IMAGES / "correction.png", scale="css")


def take_library(page: Page) -> None:
    page.set_viewport_size({"width": 1100, "height": 440})
    expect(page.locator("#grid img")).to_have_count(3)
    page.wait_for_load_state("networkidle")
    page.screenshot(path=IMAGES / "library.png", scale="css")


def take_all() -> None:
    expect.set_options(timeout=300_000)
    with TemporaryDirectory() as folder, chdir(folder), sync_playwright() as playwright:
        write_photos(Path(folder))
        output_of("scenecaps describe photos --out library.jsonl --draw drawings")
        shutil.copy("drawings/coffee.graph.png", IMAGES / "example.png")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = browser.new_context(viewport={"width": 1280, "height": 720}, device_scale_factor=2)
        for take, options in ((take_correction, ()), (take_library, ("--library", "library.jsonl"))):
            with serving(*options) as address:
                page = context.new_page()
                page.goto(address)
                take(page)

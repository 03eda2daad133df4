"""What a person does on the page."""

import io
import re
from pathlib import Path


def node(page, label):
    return page.locator(".node").filter(has_text=re.compile(f"^{label}"))


def type_into(field, text):
    field.fill(text)
    field.press("Enter")


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def drop(page, *files):
    page.locator("#files").set_input_files(
        [{"name": name, "mimeType": "x/y", "buffer": data} for name, data in files]
    )


def downloaded(page, button, then=lambda: None):
    if page.context.browser.browser_type.name == "firefox":  # a stock one tells Playwright of no download
        page.evaluate(
            "() => { window.given = new Promise((give) => (URL.createObjectURL = give));"
            " HTMLAnchorElement.prototype.click = () => {}; }"
        )
        page.get_by_role("button", name=button).click()
        then()
        return io.BytesIO(bytes(page.evaluate("async () => [...await (await given).bytes()]")))
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
        then()
    return io.BytesIO(Path(download.value.path()).read_bytes())

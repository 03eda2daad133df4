import hashlib
import json
import os
import threading
from contextlib import ExitStack
from functools import cache

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from scenecaps.example import EXAMPLE
from scenecaps.library.shelf import Library
from scenecaps.pipeline import Describer
from scenecaps.web.server import create_app, listen

PATIENCE = float(os.environ.get("SCENECAPS_TEST_PATIENCE", 30)) * 1000
expect.set_options(timeout=PATIENCE)
CHROMIUM = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-gpu"]


@pytest.fixture
def serve(describer):
    """Starts a real server on loopback, and gives a client of it."""
    with ExitStack() as stack:

        def start(**options):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            config = uvicorn.Config(
                create_app(describer, **options), log_config=None, timeout_graceful_shutdown=1
            )
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return stack.enter_context(httpx.Client(base_url=address, timeout=120, trust_env=False))

        yield start


@pytest.fixture
def library(tmp_path):
    """A person riding a horse, an error record, and a cat on a bed."""

    def line(name, subject, predicate, object_):
        (tmp_path / name).write_bytes(content := EXAMPLE.read_bytes() + name.encode())
        boxes = ([100, 20, 300, 200], [50, 150, 500, 380])
        record = {
            "image": {"path": str(tmp_path / name), "width": 600, "height": 400}
            | {"digest": hashlib.sha256(content).hexdigest()},
            "objects": [
                {"label": one, "box": box} for one, box in zip((subject, object_), boxes, strict=True)
            ],
            "relations": [{"subject": 0, "predicate": predicate, "object": 1}],
            "caption": f"A {subject} {predicate} a {object_}.",
            "album": "mine",
        }
        return json.dumps(record)

    lines = [
        line("a.jpg", "person", "riding", "horse"),
        '{"error": "damaged"}',
        line("<b>.jpg", "cat", "on", "bed"),
    ]
    (tmp_path / "library.jsonl").write_text("\n".join(lines) + "\n")
    return Library(tmp_path / "library.jsonl")


@pytest.fixture(scope="module")
def browser(program):
    """SCENECAPS_TEST_BROWSER may name Firefox's program."""
    with sync_playwright() as playwright:
        if firefox := os.environ.get("SCENECAPS_TEST_BROWSER"):
            offline = {"network.dns.disabled": True, "network.proxy.type": 0}
            offline["browser.sessionhistory.max_total_viewers"] = (
                0  # Playwright misses a page's return from that cache
            )
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=program(firefox), firefox_user_prefs=offline
            )
        else:
            yield playwright.chromium.launch(executable_path=program("chromium"), args=CHROMIUM)


@pytest.fixture
def visit(browser, serve, describer, describe_once, monkeypatch):
    """Opens the page of a new server, whose models see each photo once in all the tests."""
    errors = []
    monkeypatch.setattr(Describer, "describe", lambda _, photo: describe_once(photo).model_copy(deep=True))
    with ExitStack() as stack:

        def open_page(device=None, **options):
            page = stack.enter_context(
                browser.new_context(ignore_https_errors=True, **device or {})
            ).new_page()
            page.set_default_timeout(PATIENCE)
            page.on("pageerror", lambda error: errors.append(error))
            page.on(
                "console", lambda message: "Content Security" in message.text and errors.append(message.text)
            )
            page.goto(str(serve(**options).base_url))
            return page

        yield open_page
    assert errors == []


@pytest.fixture(scope="session")
def describe_once(describer):
    return cache(describer.describe)


@pytest.fixture
def page(visit):
    """With the example open."""
    page = visit()
    page.get_by_role("button", name="Try the example").click()
    expect(page.locator("#caption")).to_contain_text("cup")
    return page

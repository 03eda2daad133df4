import hashlib
import json
import os
import shutil
import threading
from contextlib import ExitStack

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from scenecaps import SceneGraph
from scenecaps.example import EXAMPLE
from scenecaps.library.library import Library
from scenecaps.perception.perceiver import Perceiver
from scenecaps.web.server import create_app, listen

PATIENCE = float(os.environ.get("SCENECAPS_TEST_PATIENCE", 30)) * 1000
expect.set_options(timeout=PATIENCE)
CHROMIUM = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-gpu"]
SEEN = {
    "objects": [
        {"label": label, "category": label, "box": box, "score": score, "seen_by": ["detector"]}
        for label, box, score in (
            ("cup", [172, 18, 410, 300], 0.98),
            ("spoon", [324, 66, 425, 326], 0.9),
            ("dining table", [0, 0, 600, 400], 0.85),
        )
    ],
    "relations": [{"subject": 0, "predicate": "on", "object": 2, "score": 0.9, "seen_by": ["relations"]}],
}


@pytest.fixture
def patience():
    """In seconds."""
    return PATIENCE / 1000


@pytest.fixture
def fixed_graph(monkeypatch):
    """Every photo shows SEEN, whatever the weights would say. Reading it and captioning it stay real."""
    monkeypatch.setattr(
        Perceiver, "graphs", lambda _, photos, choices: [SceneGraph.from_record(SEEN) for _ in photos]
    )


@pytest.fixture
def serve(describer):
    """Starts a real server on loopback, and gives a client that has opened the printed address, `entry`."""
    with ExitStack() as stack:

        def start(**options):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            app = create_app(describer, **options)
            config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1)
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            client = stack.enter_context(httpx.Client(base_url=address, timeout=120, trust_env=False))
            client.entry = address
            if app.state.access and app.state.access.is_made:
                client.entry += f"/?token={app.state.access.token}"
                client.get(client.entry)
            return client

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
            "caption": {"text": f"A {subject} {predicate} a {object_}.", "source": "rules"},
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
            # The shell has no tabs or toolbars to start, which halves a test's cost.
            chromium = shutil.which("chromium-headless-shell") or program("chromium")
            yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM)


@pytest.fixture
def visit(browser, serve, fixed_graph):
    """Opens the page of a new server."""
    errors = []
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
            page.goto(serve(**options).entry)
            return page

        yield open_page
    assert errors == []


@pytest.fixture
def page(visit):
    """With the example open."""
    page = visit()
    page.get_by_role("button", name="Try the example").click()
    expect(page.locator("#caption")).to_contain_text("cup")
    return page

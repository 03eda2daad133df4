import json
import shutil
import threading
from contextlib import ExitStack

import httpx
import pytest
import uvicorn

from scenecaps.example import EXAMPLE
from scenecaps.library.search.library import Library
from scenecaps.web.server import create_app, listen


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
        shutil.copy(EXAMPLE, tmp_path / name)
        boxes = ([100, 20, 300, 200], [50, 150, 500, 380])
        record = {
            "image": {"path": str(tmp_path / name), "width": 600, "height": 400},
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

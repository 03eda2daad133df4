import io
import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import httpx
import pytest

from scenecaps import SceneGraph, read_records
from scenecaps.example import EXAMPLE
from scenecaps.formats.common.writing import locked
from scenecaps.photos.pixels import open_photo
from scenecaps.pipeline import Describer
from scenecaps.web import guard

PHOTO = ("coffee.jpg", EXAMPLE.read_bytes())
TOKEN = "a-token-for-tests"


def test_the_answers_equal_the_commands(serve, run):
    client = serve()
    Path(PHOTO[0]).write_bytes(PHOTO[1])
    described = client.post("/api/describe", files={"photo": PHOTO})
    assert described.text == run("describe", PHOTO[0], "--json").out.strip()
    record = described.json()
    record["objects"][0]["label"] = "bowl"
    Path("edited.json").write_text(text := json.dumps(record))
    assert (
        client.post("/api/caption", content=text).text == run("caption", "edited.json", "--json").out.strip()
    )
    related = run("relate", "edited.json", "--json").out.strip()
    assert client.post("/api/relate", files={"photo": PHOTO}, data={"record": text}).text == related
    assert client.post("/api/relate", files={"photo": PHOTO, "record": text.encode("utf-16")}).text == related
    assert client.get("/api/health").json()["model"] == record["model"]
    assert set(client.get("/openapi.json").json()["paths"]) == {
        f"/api/{name}" for name in ("describe", "caption", "relate", "check", "health")
    }


def test_a_text_is_checked_against_an_upload(serve, monkeypatch):
    def check(_, photo, text):
        size = open_photo(photo, 100).size
        return SceneGraph.from_record({"objects": [], "caption": text, "review": [str(size)]})

    monkeypatch.setattr(Describer, "check", check, raising=False)
    post = partial(serve().post, "/api/check")
    record = post(files={"photo": PHOTO}, data={"text": "A café."}).json()
    assert (record["image"]["path"], record["caption"]["text"]) == ("coffee.jpg", "A café.")
    assert record["review"] == ["(600, 400)"]
    bad = post(files={"photo": ("notes.jpg", b"text")}, data={"text": "A dog."}), post(files={"photo": PHOTO})
    causes = [(one.status_code, one.json()["detail"].partition(":")[0]) for one in bad]
    assert causes == [(422, "notes.jpg"), (422, "text")]


def test_a_path_in_a_request_is_never_opened(serve):
    client, record = serve(), {"image": {"path": str(EXAMPLE)}, "objects": [{"box": [10, 10, 300, 300]}]}
    refused = client.post("/api/relate", data={"record": json.dumps(record)})
    assert (refused.status_code, "needs the photo" in refused.json()["detail"]) == (422, True)
    record["objects"][0]["label"] = "cup"
    assert client.post("/api/relate", data={"record": json.dumps(record)}).json()["image"] == record["image"]


@pytest.mark.parametrize(
    ("route", "request_", "cause"),
    [
        ("describe", {}, "photo: field required"),
        ("describe", {"data": {"photo": "photo.jpg"}}, "photo: a file is needed"),
        ("describe", {"files": {"photo": ("notes.jpg", b"text")}}, "notes.jpg: "),
        ("describe", {"files": {"photo": ("half.jpg", PHOTO[1][:3000])}}, "half.jpg: "),
        ("caption", {"content": b""}, "one record, not 0"),
        ("caption", {"content": b'{"objects": ['}, "the record: "),
        ("caption", {"content": b"\x80abc"}, "UTF-8"),
        ("caption", {"content": b"[" * 100_000}, "the record"),
        ("caption", {"json": {"objects": [{"label": ""}]}}, "label"),
        ("caption", {"json": {"objects": ["dog"] * 501}}, "the limit is 500"),
    ],
)
def test_bad_input_gets_its_cause(serve, route, request_, cause):
    answer = serve().post(f"/api/{route}", **request_)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 5000000\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n200000\r\n" + b" " * (guard.MAX_RECORD + 1),
    ],
    ids=["stated", "streamed"],
)
def test_a_large_body_is_refused_before_it_has_all_come(serve, rest):
    with socket.create_connection(("127.0.0.1", serve().base_url.port), timeout=30) as connection:
        connection.sendall(b"POST /api/caption HTTP/1.1\r\nHost: localhost\r\n" + rest)
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_client_that_leaves_in_the_middle_of_its_body_logs_no_error(serve, caplog):
    client = serve()
    for route in (b"caption", b"describe"):
        with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as connection:
            connection.sendall(
                b"POST /api/%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\nExpect: 100-continue\r\n"
                b"Content-Type: multipart/form-data; boundary=x\r\n\r\n" % route
            )
            assert b" 100 " in connection.recv(99)  # the route is reading
            connection.sendall(b"--x")
        assert client.post("/api/caption", json={"objects": ["dog"]}).status_code == 200
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


def test_other_sites_are_refused(serve):
    client = serve()
    for headers, status in [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Origin": str(client.base_url)}, 200),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert client.get("/api/health", headers=headers).status_code == status, headers


def test_past_the_queue_comes_a_503_while_health_and_captions_still_answer(serve, fixed_graph, monkeypatch):
    started, release, describe = threading.Event(), threading.Event(), Describer.describe

    def slowly(self, photo):
        started.set()
        release.wait(60)
        return describe(self, photo)

    monkeypatch.setattr(guard, "MAX_WAITING", 1)
    monkeypatch.setattr(Describer, "describe", slowly)
    client = serve()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(client.post, "/api/describe", files={"photo": PHOTO})
        assert started.wait(60)
        second = client.post("/api/describe", files={"photo": PHOTO})
        others = [client.get("/api/health"), client.post("/api/caption", json={"objects": ["dog"]})]
        release.set()
    assert (second.status_code, second.headers["Retry-After"]) == (503, "2")
    assert [answer.status_code for answer in (first.result(), *others)] == [200] * 3


def test_work_whose_client_has_left_stops(serve, monkeypatch):
    outcomes, stopped, caption = [], threading.Event(), Describer.caption
    deadline = time.monotonic() + 60

    def endlessly(self, graph, **options):
        outcomes.append(graph.objects[0].label)
        try:
            while graph.objects[0].label == "cat" and time.monotonic() < deadline:
                caption(self, graph, **options)
        except CancelledError:
            stopped.set()
            raise
        return caption(self, graph, **options)

    monkeypatch.setattr(Describer, "caption", endlessly)
    client = serve()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(client.post, "/api/caption", json={"objects": ["cat"]}, timeout=1)
        while not outcomes and not running.done():
            stopped.wait(0.01)
        with pytest.raises(httpx.TimeoutException):
            client.post("/api/caption", json={"objects": ["queued"]}, timeout=0.2)
    assert client.post("/api/caption", json={"objects": ["dog"]}).status_code == 200
    assert stopped.is_set() and outcomes == ["cat", "dog"]


def entry(client, number):
    return client.get(f"/page/library/{client.get('/page/library').json()['hits'][number]['key']}").json()


def saving(client, opened, **changes):
    record, headers = opened["record"] | changes, {"If-Match": opened["version"]}
    return client.put(f"/page/library/{opened['key']}", json=record, headers=headers).status_code


def test_saving_changes_one_line_and_cannot_choose_the_photo(serve, library):
    library.path.write_bytes(before := b"\xef\xbb\xbf" + library.path.read_bytes().replace(b"\n", b"\r\n"))
    client = serve(library=library)
    opened = entry(client, 1)
    saves = [
        saving(client, opened, image={"path": "other.jpg"}, setting=[word])
        for word in ("night", "night", "day")
    ]
    assert saves == [200, 200, 412]
    after = library.path.read_bytes()
    assert after.split(b"\r\n")[:2] == before.split(b"\r\n")[:2] and after.endswith(b"}\r\n")
    *_, saved = read_records(library.path)
    assert (saved.image.path, saved.setting[0].label, saved.album) == (
        opened["record"]["image"]["path"],
        "night",
        "mine",
    )
    assert [hit["key"] for hit in client.get("/page/library?q=night").json()["hits"]] == [opened["key"]]
    assert client.get(f"/page/library/{opened['key']}/photo").content.startswith(PHOTO[1])
    assert {
        client.get(f"/page/library/{key}/photo").status_code for key in ("-1", "2", "1-2", "f" * 40 + "-1")
    } == {404}


def test_a_save_waits_its_turn_and_undoes_no_other_programs_change(serve, library):
    client = serve(library=library)
    opened = entry(client, 0)
    with locked(library.path):
        assert saving(client, opened, setting=["night"]) == 409
    library.path.write_text(changed := library.path.read_text().replace("horse", "pony"))
    assert (saving(client, opened), library.path.read_text()) == (412, changed)


def test_records_reach_the_page_with_a_persons_parts_marked(serve, fixed_graph, library):
    client = serve(library=library)
    record = client.post("/api/describe", files={"photo": PHOTO}).json()
    record["objects"][0]["label"], record["caption"]["text"] = "bowl", "Typed over."
    library.path.write_text(text := json.dumps(record))
    bundle = client.post("/page/bundle", files={"record": text.encode(), "photo": PHOTO}).content
    opened = [
        client.post("/page/unpack", files={"file": one}).json()["items"][0] for one in (text.encode(), bundle)
    ]
    for found in (one["record"] for one in (entry(client, 0), *opened)):
        assert ["score" in item for item in found["objects"][:2]] == [False, True]
        assert (found["caption"]["source"], found["as_described"]) == ("person", record["as_described"])


def test_a_zip_that_unpacks_past_the_limit_is_refused(serve):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a.jsonl", bytes(guard.MAX_UPLOAD + 1))
    answer = serve().post("/page/unpack", files={"file": ("a.zip", file.getvalue())})
    assert (answer.status_code, "a.zip: too large when unpacked" in answer.text) == (422, True)


def test_the_command_refuses_an_open_address_without_a_token_and_a_port_in_use(run):
    refused = run("serve", "--host", "0.0.0.0")
    assert (refused.status, "--token" in refused.err) == (2, True)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run("serve", "--port", taken.getsockname()[1]).assert_refused("cannot listen", "in use")


def test_the_command_serves_at_the_address_that_it_prints_until_ctrl_c(describer, library):
    describer.warm_up()
    with subprocess.Popen(
        [sys.executable, "-m", "scenecaps", "serve", "--port", "0", "--library", library.path],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            found = (re.search(r"http://127\.0\.0\.1:\d+/\S*", line) for line in process.stderr)
            page = httpx.get(next(filter(None, found))[0], timeout=60, trust_env=False, follow_redirects=True)
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert "<title>scenecaps</title>" in page.text


def test_the_detail_and_a_persons_caption(serve, fixed_graph):
    client = serve()
    record = {"objects": ["dog"], "caption": {"text": "Our Rex.", "source": "person"}}

    queries = ("", "?rewrite=true", "?rewrite=true&detail=full")
    captions = [client.post(f"/api/caption{query}", json=record).json()["caption"] for query in queries]
    assert [(one["text"], one.get("detail")) for one in captions] == [
        ("Our Rex.", None),
        ("A dog.", None),
        ("A dog.", "full"),
    ]
    assert client.post("/api/caption?detail=long", json=record).status_code == 422
    related = client.post("/api/relate", data={"record": json.dumps(record), "rewrite": "true"}).json()
    assert related["caption"]["text"].startswith("A dog")
    described = client.post(
        "/api/describe", files={"photo": EXAMPLE.read_bytes()}, data={"detail": "full"}
    ).json()
    assert {one["object"] for one in described["caption"]["mentions"]} == {
        one["id"] for one in described["objects"]
    }
    assert described["caption"]["detail"] == "full"


def test_own_words_and_the_least_score_are_fields(serve):
    client = serve()

    def labels(**fields):
        answer = client.post("/api/describe", files={"photo": EXAMPLE.read_bytes()}, data=fields)
        return [item["label"] for item in answer.json()["objects"]]

    assert "espresso cup" in labels(words="forklift\r\nEspresso Cup\r\n")
    assert "cup" in labels()
    assert labels(min_score="1") == []
    assert client.post("/api/describe?min_score=2", files={"photo": PHOTO}).status_code == 422

"""Reaching a server that has a token: directly, from another address, and through a proxy with TLS."""

import json
import mimetypes
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from pages import node, type_into
from playwright.sync_api import expect

TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path {folder}; proxy_temp_path {folder};
  fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate {folder}/cert.pem; ssl_certificate_key {folder}/key.pem;
    location /photos/ {{
      proxy_pass {server}/;
      proxy_set_header X-Forwarded-Proto $scheme;
      {host}
    }}
  }}
}}
"""
# It runs in a network namespace of its own, whose only other address is this documentation one.
FROM_ANOTHER_ADDRESS = """
import httpx, json, re, subprocess, sys
command = [sys.executable, "-m", "scenecaps", "serve", "--host", "192.0.2.1", "--port", "0"]
command += ["--token", sys.argv[1]]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
    try:
        address = next(filter(None, (re.search(r"http://192.0.2.1:\\d+", line) for line in server.stderr)))[0]
        client = httpx.Client(base_url=address, headers={"Origin": address}, trust_env=False, timeout=60)
        ask = lambda **more: client.post("/api/caption", json={"objects": ["dog"]}, **more).status_code
        before, login = ask(), client.get(f"/?token={sys.argv[1]}").status_code
        print([before, login, ask(), ask(headers={"Origin": "null"})])
    finally:
        server.kill()
"""


def test_a_token_opens_the_api_by_header_and_the_pages_by_link(serve):
    client = serve(token=TOKEN, local=False)
    assert {client.get(path).status_code for path in ("/", "/api/health", "/?token=wrong", "/main.js")} == {
        401
    }
    spec = client.get("/openapi.json", headers=BEARER).json()
    ((name, scheme),) = spec["components"]["securitySchemes"].items()
    assert (scheme["scheme"], spec["paths"]["/api/describe"]["post"]["security"]) == ("bearer", [{name: []}])
    for path in ("/", "/docs/"):
        client.cookies.clear()
        page = client.get(f"{path}?token={TOKEN}", follow_redirects=True)
        assert (page.status_code, page.url.path, page.url.query) == (200, path, b"")


def test_a_library_is_closed_without_the_printed_token_and_the_api_is_open(serve, library):
    client, other = serve(library=library), serve(library=library)
    key, cookie = client.get("/page/library").json()["hits"][0]["key"], next(iter(client.cookies.values()))
    client.cookies.clear()
    paths = ["", "/state", "/records", "/lookup", f"/{key}", f"/{key}/photo", f"/{key}/thumbnail"]
    asked = [(method, f"/page/library{path}") for method in ("GET", "POST", "PUT") for path in paths]
    assert {client.request(*one).status_code for one in asked} == {401}
    assert "address that it printed" in client.get("/", headers={"Accept": "text/html"}).text
    assert client.get("/", params={"token": other.entry}).status_code == 401
    assert client.post("/api/caption", json={"objects": ["dog"]}).status_code == 200
    assert client.get("/docs/").status_code == 200
    assert client.get("/api/health", headers={"Host": "site.example"}).status_code == 403
    assert client.get("/", params={"token": client.entry}, follow_redirects=True).status_code == 200
    assert client.get("/page/library", headers={"Origin": str(other.base_url)}).status_code == 403
    assert cookie not in client.entry and set(client.cookies).isdisjoint(other.cookies)


def test_scripts_have_their_type_whatever_the_system_says(serve, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("a.js")[0] == "text/plain"
    assert serve().get("/main.js").headers["content-type"].startswith("text/javascript")


def test_a_browser_is_asked_for_the_token_and_holds_one_for_each_server(visit, serve):
    page = visit(token=TOKEN)
    first = page.url
    type_into(page.get_by_label("Token"), "wrong")
    expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
    type_into(page.get_by_label("Token"), TOKEN)
    expect(page.get_by_role("button", name="Try the example")).to_be_visible()
    second = serve(token="another-token-for-tests").base_url
    page.goto(f"{second}/?token=another-token-for-tests")
    page.goto(f"{first}docs/")
    expect(page.locator("pre").first).to_contain_text("Authorization: Bearer")
    cookies = page.context.cookies()
    assert len({cookie["name"] for cookie in cookies}) == 2 and TOKEN not in json.dumps(cookies)


@pytest.mark.parametrize(
    "host", ["proxy_set_header Host photos.example;", ""], ids=["a name", "nginx's default"]
)
def test_the_page_works_in_a_folder_of_a_proxy_with_tls(visit, library, program, tmp_path, host):
    page = visit(token=TOKEN, library=library)
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    certificate += " -keyout key.pem -out cert.pem"
    subprocess.run([program("openssl"), *certificate.split()], cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = Path(tmp_path, "nginx.conf")
    settings.write_text(NGINX.format(folder=tmp_path, port=port, server=page.url.rstrip("/"), host=host))
    with subprocess.Popen([program("nginx"), "-e", "stderr", "-c", settings]) as proxy:
        try:
            while proxy.poll() is None and not Path(tmp_path, "pid").exists():
                time.sleep(0.02)
            page.goto(f"https://127.0.0.1:{port}/photos/")
            type_into(page.get_by_label("Token"), TOKEN)
            page.locator("#grid button").first.click()
            node(page, "horse").press("Delete")
            page.get_by_role("button", name="Save").click()
            expect(page.locator("#state")).to_have_text("Saved")
            assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
        finally:
            proxy.terminate()


def test_a_server_on_another_address_than_loopback(isolated, program, describer):
    describer.warm_up()
    with_address = ["sh", "-c", f'{program("ip")} address add 192.0.2.1 dev lo && exec "$@"', "sh"]
    command = [*isolated, *with_address, sys.executable, "-c", FROM_ANOTHER_ADDRESS, TOKEN]
    assert subprocess.check_output(command, text=True, timeout=300).strip() == "[401, 303, 200, 403]"

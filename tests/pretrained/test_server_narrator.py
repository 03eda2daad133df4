import base64
import io
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import pytest
from chat_servers import ChatServer, completion, token
from PIL import Image

from scenecaps.core.errors import ModelError
from scenecaps.pretrained.chat import LONG_SIDE, REPLY_TOKENS, THINKING_TOKENS
from scenecaps.pretrained.endpoint import KEY_VARIABLE, TIMEOUT_VARIABLE
from scenecaps.pretrained.narration import PROMPT, Sentence
from scenecaps.pretrained.narrators import load_narrator

PHOTO = Image.new("RGB", (40, 30), "red")
OK = b"HTTP/1.1 200 OK\r\n"


@pytest.fixture
def serve(request, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.delenv(TIMEOUT_VARIABLE, raising=False)

    def start(*arguments, **options):
        server = ChatServer(*arguments, **options)
        request.addfinalizer(server.stop)
        return server

    return start


def look(url, photo=PHOTO):
    return load_narrator(url, "cpu").look(photo)


def failure(url):
    with pytest.raises(ModelError) as caught:
        look(url).sentences()
    message = str(caught.value)
    assert message.isprintable() and len(message) < 400
    return message


def test_the_likeliest_sentence_and_four_seeded_samples(serve):
    server = serve(lambda asked: completion("Caption: Dog {temperature} {seed}. More.".format(**asked.json)))
    narration = look(server.url)
    expected = [Sentence(f"Dog {one}.") for one in ("0 1", "1 1", "1 2", "1 3", "1 4")]
    assert narration.sentences() == narration.sentences() == expected
    assert [chat.get("min_p") for chat in server.chats] == [None, *[0.05] * 4]
    assert server.chats[0]["messages"][0]["content"][1] == {"type": "text", "text": PROMPT}
    assert narration.weigh("A cat.") == Sentence("A cat.")
    assert narration.agreement(["A dog?", "A cat?"]) is None
    assert len(server.chats) == 6


def test_chances_of_tokens_that_split_a_character(serve):
    chances = [token(" Caf", 0.5), token("?", 0.5, bytes=[0xC3]), token("?", 0.5, bytes=[0xA9]), token("", 1)]
    sentence = look(serve(lambda asked: completion("Café", chances)).url).sentences()[0]
    assert sentence == ("Café", ((0, 3, 0.5), (3, 4, 0.25)))


@pytest.mark.parametrize("logprob", [None, 1e9, float("nan"), "high"])
def test_unusable_chances_cost_no_sentence(serve, logprob):
    server = serve(lambda asked: completion("Dog", [{"token": "Dog", "logprob": logprob}]))
    assert look(server.url).sentences()[0] == Sentence("Dog")


def test_agreement_is_yes_against_no(serve):
    def chat(asked):
        is_dog = "dog" in asked.json["messages"][0]["content"][1]["text"]
        likely = [token(" Yes", 0.2), token("yes", 0.1)] * is_dog + [token("No", 0.1), token("Not", 0.5)]
        return completion("Not", [token("Not", 0.5, top_logprobs=likely)])

    server = serve(chat)
    assert look(server.url).agreement(["A dog?", "A cat?"]) == pytest.approx([0.75, 0])
    assert server.chats[0]["messages"][0]["content"][1]["text"] == "A dog? Answer yes or no."


def test_only_a_small_copy_of_the_pixels_is_sent(serve):
    exif, file = Image.Exif(), io.BytesIO()
    exif[315] = "private"
    marks = dict.fromkeys(("comment", "xmp", "icc_profile"), b"private")
    Image.new("RGB", (3000, 1500), "blue").save(file, "JPEG", exif=exif, **marks)
    server, photo = serve(), Image.open(file)
    look(server.url, photo).sentences()
    kind, data = server.chats[0]["messages"][0]["content"][0]["image_url"]["url"].split(",")
    sent = Image.open(io.BytesIO(jpeg := base64.b64decode(data)))
    assert (kind, sent.size) == ("data:image/jpeg;base64", (LONG_SIDE, LONG_SIDE // 2))
    assert sent.getpixel((9, 9)) == pytest.approx((0, 0, 255), abs=3)
    assert b"private" not in jpeg
    assert photo.size == (3000, 1500)


@pytest.mark.parametrize(
    ("path", "route"),
    [
        ("", "/v1/{}"),
        ("/v1/", "/v1/{}"),
        ("/my café", "/my%20caf%C3%A9/v1/{}"),
        ("/v1beta/openai?key=a%20b", "/v1beta/openai/{}?key=a%20b"),
        ("/api/chat/completions", "/api/{}"),
    ],
)
def test_routes(serve, path, route):
    server = serve()
    look(server.url + path).sentences()
    assert {asked.path for asked in server.requests} == {*map(route.format, ("models", "chat/completions"))}


def test_choosing_the_model(serve):
    one, two = serve(), serve(models=["b", "a/vl:7b"])
    assert failure(two.url).endswith("end the URL with #MODEL, for one of a/vl:7b, b")
    assert failure(serve(models=[]).url).endswith("has no model")
    look(one.url).sentences()
    look(f"{two.url}#a/vl:7b").sentences()
    assert [{chat["model"] for chat in server.chats} for server in (one, two)] == [{"seer"}, {"a/vl:7b"}]


def test_a_server_with_no_list_needs_the_models_name(serve):
    server = serve()
    server.listing = lambda asked: asked.answer(404, b"not found")
    assert failure(server.url).endswith("answered 404")
    assert look(f"{server.url}#seer").sentences()


def test_keys_are_sent_and_never_shown(serve, monkeypatch):
    server = serve()
    server.listing = lambda asked: asked.answer(
        401, {"error": f"{asked.path} {asked.headers['Authorization']}"}
    )
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-host")
    assert failure(server.url).endswith(f"answered 401 (/v1/models None); a key goes in {KEY_VARIABLE}")
    monkeypatch.setenv(KEY_VARIABLE, "secret\n")
    assert "(/v1/models Bearer ***)" in failure(server.url)
    message = failure(server.url.replace("//", "//me:secret%21@") + "?key=secret")
    assert message.startswith(f"the narrator {server.url} answered 401 (/v1/models?*** Basic ***)")
    sent = [asked.headers["Authorization"] for asked in server.requests]
    assert sent == [None, "Bearer secret", "Basic " + base64.b64encode(b"me:secret!").decode()]


@pytest.mark.parametrize(
    ("variable", "value"),
    [(KEY_VARIABLE, "sec\nret"), *((TIMEOUT_VARIABLE, value) for value in ("soon", "0", "nan", "inf"))],
)
def test_a_bad_setting_is_named(serve, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    assert failure(serve().url).startswith(f"{variable}: ")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(serve, status):
    elsewhere = serve()
    server = serve(lambda asked: asked.answer(status, b"", Location=elsewhere.url + asked.path))
    assert "redirects elsewhere" in failure(server.url)
    assert not elsewhere.requests


def test_no_proxy_is_used(serve, monkeypatch):
    server, proxy = serve(), serve()
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy.url)
    assert look(server.url).sentences()
    assert not proxy.requests


def test_https_needs_a_trusted_certificate(serve, program, tmp_path, monkeypatch):
    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *making.split(), *names.split()], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    server = serve(tls=tls)
    assert "certificate verify failed" in failure(server.url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate"))
    assert look(server.url).sentences()


@pytest.mark.parametrize(
    ("field", "kept"), [("reasoning_effort", "min_p"), ("min_p", "logprobs"), ("logprobs", "seed")]
)
def test_a_refused_field_is_left_out(serve, field, kept):
    server = serve(lambda asked: asked.answer(400, {}) if field in asked.json else completion("A dog."))
    assert len(look(server.url).sentences()) == 5
    assert kept in server.chats[-1]


def test_a_model_that_must_think_gets_room_for_it(serve):
    def chat(asked):
        is_short = asked.json["max_tokens"] == REPLY_TOKENS
        return completion("<think>Hm.", finish="length") if is_short else completion("Hm.</think>A dog.")

    server = serve(chat)
    assert look(server.url).sentences() == [Sentence("A dog.")] * 5
    assert [chat["max_tokens"] for chat in server.chats] == [REPLY_TOKENS, *[THINKING_TOKENS] * 5]


def test_an_empty_sample_is_left_out(serve):
    server = serve(lambda asked: completion("" if asked.json["seed"] == 3 else "A dog."))
    assert look(server.url).sentences() == [Sentence("A dog.")] * 4


FAILURES = [
    ("answered 500 (no mmproj)", lambda asked: asked.answer(500, {"error": {"message": "no\nmmproj"}})),
    ("answered 400 (no images)", lambda asked: asked.answer(400, {"message": "no images"})),
    ("answered 429 (\\x1b[2Jxxx", lambda asked: asked.answer(429, {"detail": "\x1b[2J" + "x" * 9999})),
    ("answered 502", lambda asked: asked.answer(502, b"<html>\xff</html>")),
    ("(no such route)", lambda asked: {"error": "no such route"}),
    ("no OpenAI-style answer", lambda asked: asked.answer(200, b"<html></html>")),
    ("no OpenAI-style answer", lambda asked: asked.answer(200, b"[" * 100_000)),
    ("no OpenAI-style answer", lambda asked: {"choices": []}),
    ("no OpenAI-style answer", lambda asked: completion(7)),
    ("no OpenAI-style answer", lambda asked: asked.repeat(OK + b"Content-Length: 1\r\n\r\n{", b"", 0.01)),
    ("gave no sentence", lambda asked: completion(None)),
    ("gave no sentence", lambda asked: completion("I cannot help with that.")),
    ("gave no sentence", lambda asked: completion("<think>Hm", finish="length")),
    ("broke off", lambda asked: None),
    ("broke off", lambda asked: asked.repeat(b"SSH-2.0\r\n", b"", 0.01)),
    ("broke off", lambda asked: asked.repeat(OK, b"Header: more\r\n")),
    ("more than 8 MB", lambda asked: asked.repeat(OK + b"\r\n", b" " * 2**16)),
    (
        "more than 8 MB",
        lambda asked: asked.repeat(OK + b"Transfer-Encoding: chunked\r\n\r\nfffffffff\r\n", b" " * 2**16),
    ),
]


@pytest.mark.parametrize(("words", "chat"), FAILURES, ids=[words for words, _ in FAILURES])
def test_a_failure_is_one_line_and_the_next_photo_is_served(serve, words, chat):
    server = serve(chat)
    narrator = load_narrator(server.url, "cpu")
    with pytest.raises(ModelError) as caught:
        narrator.look(PHOTO).sentences()
    message = str(caught.value)
    assert message.startswith(f"the narrator {server.url} ") and words in message
    assert message.isprintable() and len(message) < 400
    server.chat = lambda asked: completion("A dog.")
    assert narrator.look(PHOTO).sentences()


def test_a_port_with_no_server():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert "cannot be reached" in failure(f"http://127.0.0.1:{reserved.getsockname()[1]}")


@pytest.mark.parametrize(
    "chat",
    [
        pytest.param(lambda asked: asked.stall(), id="silent"),
        pytest.param(lambda asked: asked.repeat(OK + b"Header: ", b"x", 0.01), id="trickling headers"),
        pytest.param(lambda asked: asked.repeat(OK + b"\r\n", b" ", 0.01), id="trickling body"),
    ],
)
def test_a_stalling_server_is_hung_up_on(serve, monkeypatch, chat):
    monkeypatch.setenv(TIMEOUT_VARIABLE, "0.5")
    server = serve(chat)
    assert "took over 0.5 s" in failure(server.url)
    assert not server.chats or server.hung_up.wait(60)


def test_the_limit_is_for_all_of_a_photos_requests(serve, monkeypatch):
    monkeypatch.setenv(TIMEOUT_VARIABLE, "0.5")
    server = serve(lambda asked: asked.server.closing.wait(0.2) or completion("A dog."))
    assert "took over 0.5 s" in failure(server.url)


def test_photos_from_several_threads_take_turns(serve):
    server = serve()
    narrator = load_narrator(server.url, "cpu")
    photos = [Image.new("RGB", (9, 9), colour) for colour in ("red", "green", "blue")]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda photo: narrator.look(photo).sentences(), photos))
    sent = [chat["messages"] for chat in server.chats]
    assert sent == [first for first in sent[::5] for _ in range(5)]


@pytest.mark.parametrize("work", ["tell(0)", "list(map_ahead(tell, range(9), 2))"])
def test_ctrl_c_ends_the_wait(serve, monkeypatch, work):
    monkeypatch.setenv(TIMEOUT_VARIABLE, "9999")
    is_waiting = threading.Event()
    server = serve(lambda asked: is_waiting.set() or asked.stall())
    script = f"""
import signal
from PIL import Image
from scenecaps.core.threads import map_ahead
from scenecaps.pretrained.narrators import load_narrator
signal.signal(signal.SIGINT, signal.default_int_handler)
narrator = load_narrator("{server.url}", "cpu")
tell = lambda _: narrator.look(Image.new("RGB", (9, 9))).sentences()
{work}
"""
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        try:
            assert is_waiting.wait(60)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()
    assert len(server.chats) == 1


@pytest.mark.slow
def test_a_real_server():
    """One that gives chances, such as `llama-server --model M.gguf --mmproj P.gguf`."""
    url = os.environ.get("SCENECAPS_TEST_NARRATOR") or pytest.skip("set SCENECAPS_TEST_NARRATOR to its URL")
    narrator = load_narrator(url, "cpu")
    photo = Image.open(files("scenecaps.example") / "coffee.jpg")
    narration = narrator.look(photo)
    sentences = narration.sentences()
    texts = [sentence.text for sentence in sentences]
    assert len(texts) == 5 and len(set(texts)) > 1
    assert "cup" in texts[0] or "coffee" in texts[0]
    for text, tokens in sentences:
        assert "".join(text[start:end] for start, end, _ in tokens) == text
        assert 0 < min(token.chance for token in tokens) < 0.9
    cup, horse = narration.agreement(["Is there a cup?", "Is there a horse?"])
    assert cup > 0.5 > horse
    assert [sentence.text for sentence in narrator.look(photo).sentences()] == texts

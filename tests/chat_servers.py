"""Stand-ins for an OpenAI-style server, on loopback."""

import json
import math
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, chances=None, finish="stop"):
    logprobs = chances and {"content": chances}
    return {"choices": [{"message": {"content": content}, "finish_reason": finish, "logprobs": logprobs}]}


def token(text, chance, **more):
    return {"token": text, "logprob": math.log(chance), **more}


class Request(BaseHTTPRequestHandler):
    def do_GET(self):
        self.json = None
        self._handle(self.server.listing)

    def do_POST(self):
        self.json = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._handle(self.server.chat)

    def _handle(self, behaviour):
        """A behaviour returns JSON, or answers for itself."""
        self.server.requests.append(self)
        with suppress(ConnectionError):
            if (answer := behaviour(self)) is not None:
                self.answer(200, answer)

    def answer(self, status, body, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def stall(self):
        self.rfile.read(1)
        self.server.hung_up.set()

    def repeat(self, opening, part, pause=0):
        self.wfile.write(opening)
        with suppress(ConnectionError):
            while not self.server.closing.wait(pause):
                self.wfile.write(part)
        self.server.hung_up.set()

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    def __init__(self, chat=lambda request: completion("A dog runs."), models=("seer",), tls=None):
        super().__init__(("127.0.0.1", 0), Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.chat, self.listing = chat, lambda request: {"data": [{"id": name} for name in models] or None}
        self.requests, self.hung_up, self.closing = [], threading.Event(), threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def chats(self):
        return [request.json for request in self.requests if request.json]

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

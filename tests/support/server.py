"""An HTTP server on loopback, driven by one function."""

import json
import socket
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

RESET, SILENCE = "reset", "silence"


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: bytes
    started: float = field(default_factory=time.time)
    ended: float = 0

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    """`answer(request)` gives a Response, a bare body, RESET or SILENCE. `faults` are used up first."""

    daemon_threads = True

    def __init__(self, answer=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer = answer or self.answer
        self.url, self.requests, self.faults = f"http://127.0.0.1:{self.server_port}", [], []
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        if not self.stopped.is_set():
            self.stopped.set()
            self.shutdown()
            self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        request = Request(url.path, dict(parse_qsl(url.query)), dict(self.headers), self.rfile.read(length))
        self.server.requests.append(request)
        fault = self.server.faults.pop(0) if self.server.faults else None
        reply = fault or self.server.answer(request)
        request.ended = time.time()
        if reply == SILENCE:
            self.server.stopped.wait(30)
        elif reply == RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        else:
            with suppress(ConnectionError):
                self._send(reply if isinstance(reply, Response) else Response(reply))

    do_POST = do_GET

    def _send(self, reply):
        body = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met

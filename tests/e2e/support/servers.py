"""Loopback servers: one that serves files and can misbehave, and ones that do not answer."""

import base64
import contextlib
import http.server
import socket
import ssl
import subprocess
import threading
import urllib.parse


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def reply(self, status, body=b"", headers=None, stop_after=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:stop_after])
        self.close_connection = stop_after is not None

    def serve(self, stop_after=None, honour_range=True):
        body = self.server.files.get(self.file_path)
        if body is None:
            return self.reply(404)
        headers = {"Content-Type": "text/html"} if self.file_path.endswith(("/", ".html")) else {}
        asked = self.headers.get("Range")
        if not asked or not honour_range:
            return self.reply(200, body, headers, stop_after)
        start = int(asked.removeprefix("bytes=").split("-")[0])
        if start >= len(body):
            return self.reply(416)
        headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        return self.reply(206, body[start:], headers, stop_after)

    def do_GET(self):
        # A proxy is sent whole addresses, so this server can be one too.
        self.file_path = urllib.parse.unquote(urllib.parse.urlsplit(self.path).path)
        self.server.requests.append((self.file_path, self.headers.get("Range")))
        login = self.server.login
        if (
            login
            and self.headers.get("Authorization") != "Basic " + base64.b64encode(login).decode()
        ):
            return self.reply(401, headers={"WWW-Authenticate": 'Basic realm="test"'})
        return self.server.behaviours.get(self.file_path, Handler.serve)(self)

    do_HEAD = do_GET

    def do_CONNECT(self):
        self.server.requests.append((self.path, None))
        self.reply(403)


class FileServer(http.server.ThreadingHTTPServer):
    """Serves `files` by path, unless `behaviours` has a function of the handler for that path."""

    def __init__(self, certificate=None, key=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = {}
        self.behaviours = {}
        self.requests = []
        self.login = None
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def add(self, path, body):
        self.files[path] = body
        return self.url + urllib.parse.quote(path)

    def paths(self):
        return [path for path, _ in self.requests]


def self_signed(folder):
    """A certificate for loopback, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(request, check=True, capture_output=True)
    return certificate, key


def in_turn(*behaviours):
    """One behaviour for each request, and the last for all that follow."""
    pending = list(behaviours)
    return lambda handler: (pending.pop(0) if len(pending) > 1 else pending[0])(handler)


@contextlib.contextmanager
def dead_port(listening):
    """The address of a port that refuses connections, or that takes them and never answers."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        yield f"http://127.0.0.1:{port.getsockname()[1]}"

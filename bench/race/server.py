"""The loopback server that every tool downloads from."""

import http.server
import pathlib
import threading
import time
import urllib.parse

CHUNK = 256 << 10


class Server(http.server.ThreadingHTTPServer):
    """Serves a folder. With `rate` set, all connections together get that many bytes a second."""

    request_queue_size = 128

    def __init__(self, folder: pathlib.Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.rate: float | None = None
        self._link = threading.Lock()
        self._free_at = 0.0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def wait_for_link(self, size: int) -> None:
        if self.rate is None:
            return
        with self._link:
            # A thread that wakes late may catch up a little, as a router's buffer lets it.
            self._free_at = max(self._free_at, time.monotonic() - 0.02) + size / self.rate
            due = self._free_at
        time.sleep(max(0.0, due - time.monotonic()))


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def send_head(self) -> pathlib.Path | None:
        file = self.server.folder / urllib.parse.unquote(self.path).lstrip("/")
        file = file / "index.html" if file.is_dir() else file
        found = file.is_file()
        self.send_response(200 if found else 404)
        if file.suffix == ".html":
            self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(file.stat().st_size if found else 0))
        self.end_headers()
        return file if found else None

    def do_HEAD(self) -> None:
        self.send_head()

    def do_GET(self) -> None:
        if file := self.send_head():
            size = file.stat().st_size
            step = CHUNK if self.server.rate else max(size, 1)
            with file.open("rb") as content:
                for offset in range(0, size, step):
                    self.server.wait_for_link(min(step, size - offset))
                    self.connection.sendfile(content, offset, step)

    def log_message(self, format: str, *args: object) -> None:
        pass

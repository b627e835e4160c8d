"""How fast gpusetup takes a bundle from a stock nginx on loopback, by the number of clients."""

import hashlib
import json
import os
import pathlib
import socket
import statistics
import subprocess
import sys
import tempfile
import time

SIZE = 256 << 20
FILES = 4
RUNS = 3
NGINX = """daemon off; user root; pid {0}/pid; events {{}}
http {{ access_log off; sendfile on; server {{ listen 127.0.0.1:{1}; root {0}/mirror; }} }}"""


def make_bundle(gpusetup: str, folder: pathlib.Path) -> None:
    files = []
    for index in range(FILES):
        content = os.urandom(SIZE)
        (folder / f"{index}.tar").write_bytes(content)
        files.append({"url": f"{index}.tar", "sha256": hashlib.sha256(content).hexdigest()})
    (folder / "lab.yaml").write_text(json.dumps({"files": files}))
    command = [gpusetup, "-q", "--home", "home", "bundle", "lab.yaml", "mirror"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def seconds_for(gpusetup: str, folder: pathlib.Path, url: str, clients: int) -> float:
    """`bundle` downloads, hashes and flushes as `apply` does, and unpacks nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        start = time.monotonic()
        processes = [
            subprocess.Popen(
                [
                    gpusetup,
                    "-q",
                    "--home",
                    f"home{index}",
                    "--offline",
                    "--mirror",
                    url,
                    "bundle",
                    str(folder / "mirror/lab.yaml"),
                    f"copy{index}",
                ],
                cwd=scratch,
                stdout=subprocess.DEVNULL,
            )
            for index in range(clients)
        ]
        if any([process.wait() for process in processes]):
            sys.exit("a client failed")
        return time.monotonic() - start


def main(gpusetup: str) -> None:
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as free:
        folder, port = pathlib.Path(name), free.getsockname()[1]
        free.close()
        make_bundle(gpusetup, folder)
        (folder / "conf").write_text(NGINX.format(folder, port))
        with subprocess.Popen(["/usr/sbin/nginx", "-e", "stderr", "-c", f"{folder}/conf"]) as nginx:
            try:
                while nginx.poll() is None and not (folder / "pid").exists():
                    time.sleep(0.01)
                for clients in (1, 4):
                    url = f"http://127.0.0.1:{port}"
                    times = [seconds_for(gpusetup, folder, url, clients) for _ in range(RUNS)]
                    rate = clients * FILES * SIZE / statistics.median(times) / 1e6
                    print(f"{clients} at once: {rate:.0f} MB/s in all")
            finally:
                nginx.terminate()


main(sys.argv[1])

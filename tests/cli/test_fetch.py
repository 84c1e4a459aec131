"""Downloads, from a server on loopback that holds Debian's copy of Fashion-MNIST."""

import gzip
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import COMMAND, ENVIRONMENT, execute, optonn

FILES = Path("/usr/share/datasets/fashion-mnist")
DIRECT = {"no_proxy": "127.0.0.1", "OPTONN_DATA": ""}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, fault, name = self.path.split("/")
        content, faulty = (FILES / name).read_bytes(), "train-labels" in name
        if faulty and fault == "missing":
            return self.send_error(404)
        if faulty and fault in ("altered", "rezipped"):
            content = gzip.compress(gzip.decompress(content) + b"x" * (fault == "altered"), 1)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:-9] if faulty and fault in ("cut", "silent") else content)
        if faulty and fault == "silent":
            self.server.stalled.set()
            self.rfile.read()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as started:
        started.stalled = threading.Event()
        threading.Thread(target=started.serve_forever, daemon=True).start()
        yield started
        started.shutdown()


def fetch(server, fault):
    return (
        "data",
        "fetch",
        "fashion-mnist",
        f"--mirror=http://127.0.0.1:{server.server_port}/{fault}",
    )


def test_a_fetched_set_is_found_and_not_fetched_again(server, tmp_path):
    env = {**DIRECT, "XDG_CACHE_HOME": str(tmp_path)}
    assert optonn(*fetch(server, "rezipped"), env=env)["downloaded"]
    assert optonn("data", "info", "fashion-mnist", env=env)["source"].startswith(str(tmp_path))
    assert not optonn(*fetch(server, "missing"), env=env)["downloaded"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("missing", "404"),
        ("altered", "checksum"),
        ("cut", "9 bytes"),
        pytest.param("silent", "too slow", marks=pytest.mark.heavy),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, fault, message):
    done = execute(*fetch(server, fault), "--out", tmp_path / "set", env=DIRECT)
    assert done.returncode == 1 and message in done.stderr and "train-labels" in done.stderr
    assert not list(tmp_path.iterdir())


def test_ctrl_c_leaves_nothing(server, tmp_path):
    command = [COMMAND, *fetch(server, "silent"), "--out", tmp_path / "set"]
    with subprocess.Popen(command, env={**ENVIRONMENT, **DIRECT}) as process:
        assert server.stalled.wait(60)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130 and not list(tmp_path.iterdir())

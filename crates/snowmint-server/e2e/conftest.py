import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def _run(*command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=900, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@dataclass
class Server:
    """Has `default`, the segment namespace `orders`, and `big`, a counter from 2^53 + 1."""

    address: str
    resp_port: int
    certificate: Path
    secret = "test-secret-for-everything"
    orders_secret = "test-secret-for-orders"


@contextmanager
def serving(folder, *flags):
    snowmint = [os.environ["SNOWMINT"], "--store", f"sqlite://{folder}/ids.db"]
    _run(*snowmint, "create", "orders", "--kind", "segment")
    _run(*snowmint, "create", "big", "--kind", "counter", "--start", str(2**53 + 1))
    listen = ["--listen", "127.0.0.1:0", "--resp-listen", "127.0.0.1:0"]
    command = [*snowmint, "serve", *listen, "--tokens", HERE / "tokens.toml", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            http, resp = (int(process.stdout.readline().rsplit(":")[-1]) for _ in range(2))
            yield Server(f"127.0.0.1:{http}", resp, folder / "cert.pem")
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.fixture(scope="session")
def run():
    """Runs a command that must succeed, and returns its output."""
    return _run


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path) as server:
        yield server


@pytest.fixture
def tickets(server, tmp_path):
    """The name of a serial on `server`, whose first text in scope `a` is 票-a-001."""
    snowmint = [os.environ["SNOWMINT"], "--store", f"sqlite://{tmp_path}/ids.db"]
    _run(*snowmint, "create", "tickets", "--kind", "serial", "--pattern", "票-{scope}-{n:3}")
    return "tickets"


@pytest.fixture
def tls_server(tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    name = ["-addext", "subjectAltName=IP:127.0.0.1"]
    _run(*request.split(), *name, "-out", certificate, "-keyout", key)
    with serving(tmp_path, "--tls-cert", certificate, "--tls-key", key) as server:
        yield server

"""The tests need `SNOWMINT`, and the administrator's URL of each database. `check.sh` sets them."""

import os
import subprocess
import sys
import textwrap
import uuid

import pytest

import snowmint


@pytest.fixture
def file_url(tmp_path):
    return f"sqlite://{tmp_path}/ids.db"


@pytest.fixture
def mint(file_url):
    with snowmint.Mint(file_url, max_wait="1m") as mint:
        yield mint


@pytest.fixture
def server(file_url):
    command = [os.environ["SNOWMINT"], "serve", "--store", file_url, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().split()[-1]
        process.terminate()


@pytest.fixture
def store_url(request):
    """A new store of the kind that the test's parameter names."""
    name = f"ids_{uuid.uuid4().hex}"
    create = f"CREATE DATABASE {name}"
    match request.param:
        case "postgres":
            url = os.environ["SNOWMINT_TEST_POSTGRES"]
            subprocess.run(["psql", "-q", f"{url}/postgres", "-c", create], check=True)
        case "mariadb":
            url = os.environ["SNOWMINT_TEST_MARIADB"]
            login = ["--no-defaults", "-h", "127.0.0.1", "-P", url.rsplit(":")[-1], "-u", "root"]
            subprocess.run(["mariadb", *login, "-e", create], check=True)
        case "remote":
            return request.getfixturevalue("server")
        case _:
            return request.getfixturevalue("file_url")
    return f"{url}/{name}"


@pytest.fixture
def python(tmp_path):
    """Runs Python in a folder of its own, and returns what it printed."""

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def save(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text))

    return write

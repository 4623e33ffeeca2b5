"""Both clients, against real servers. `check.sh` sets SNOWMINT and CLASSPATH, and runs this."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import pytest

import id_client

SECRET = "a-secret-of-enough-length"
PROGRAMS = {"python": [sys.executable, id_client.__file__], "java": ["java", "IdClient"]}
# Above 2^53, where a float would round.
START = 2**60


class Site:
    """Two servers on one store, with the counter `invoices`."""

    def __init__(self, folder):
        self.store = f"--store=sqlite://{folder}/ids.db"
        self.tokens = folder / "tokens.toml"
        self.tokens.write_text(
            f"[[token]]\nname='app'\nsecret='{SECRET}'\nnamespaces=['*']\nscopes=['draw']"
        )
        self.processes = []

    def start(self):
        self.run("create", "invoices", "--kind=counter", f"--start={START}")
        self.servers, self.urls = zip(self.serve(), self.serve(), strict=True)

    def run(self, *arguments):
        return subprocess.check_output([os.environ["SNOWMINT"], *arguments, self.store])

    def spawn(self, command, **options):
        self.processes.append(subprocess.Popen(command, stdout=PIPE, text=True, **options))
        return self.processes[-1]

    def serve(self, address="127.0.0.1:0"):
        options = [self.store, f"--listen={address}", f"--tokens={self.tokens}"]
        server = self.spawn([os.environ["SNOWMINT"], "serve", *options])
        return server, server.stdout.readline().split()[-1]

    def client(self, language, namespace, token=SECRET):
        """A function that asks a running client for some IDs, and gives them or the error."""
        command = [*PROGRAMS[language], namespace, *self.urls]
        client = self.spawn(command, stdin=PIPE, env={**os.environ, "ID_TOKEN": token})

        def take(count):
            print(count, file=client.stdin, flush=True)
            line = client.stdout.readline()
            return line if line.startswith("error:") else [int(word) for word in line.split()]

        return take

    def wait_until_reserved(self, count):
        for _ in range(600):
            status = json.loads(self.run("status", "invoices", "--json"))["namespaces"][0]
            if int(status["next_unreserved"]) == START + count:
                return
            time.sleep(0.1)
        pytest.fail(f"{count} IDs were never reserved")


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    try:
        site.start()
        yield site
    finally:
        for process in site.processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize("language", PROGRAMS)
@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_failed_server_goes_unnoticed(site, language, fault):
    take = site.client(language, "default")
    before = take(2500)
    site.servers[0].send_signal(fault)
    assert len(set(before + take(5000))) == 7500


@pytest.mark.parametrize("language", PROGRAMS)
def test_the_batch_ahead_outlasts_the_servers_and_service_resumes(site, language):
    take = site.client(language, "invoices")
    assert take(1) == [START]
    site.wait_until_reserved(2000)
    for server in site.servers:
        server.terminate()
        server.wait()
    assert take(1999) == list(range(START + 1, START + 2000))
    error = take(1)
    assert all(url in error for url in site.urls)

    site.serve(site.urls[1].removeprefix("http://"))
    assert take(1) == [START + 2000]


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_refusal_is_passed_on_without_asking_another_server(site, language):
    error = site.client(language, "invoices?count=1")(1)
    assert "invalid-input" in error and site.urls[1] not in error
    error = site.client(language, "invoices", token="a-wrong-secret")(1)
    assert "unauthenticated" in error and "a-wrong-secret" not in error


def test_python_threads_share_a_client(site):
    ids = id_client.IdClient(site.urls, "default", SECRET, batch=50)
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(lambda _: ids.next_id(), range(2000)))) == 2000


def test_a_forked_python_child_does_not_repeat_its_parent(site):
    ids = id_client.IdClient(site.urls, "invoices", SECRET)
    assert ids.next_id() == START
    site.wait_until_reserved(2000)
    if (child := os.fork()) == 0:
        is_fresh = False
        try:
            is_fresh = ids.next_id() == START + 2000
        finally:
            os._exit(0 if is_fresh else 1)
    assert os.waitpid(child, 0)[1] == 0
    assert ids.next_id() == START + 1

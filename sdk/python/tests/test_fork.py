"""Forked children, by hand and under the servers and queues that make them."""

import os
import socket
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

FORKS = Path(__file__).with_name("forks.py")
APPLICATION = """
    import os, snowmint

    mint = snowmint.Mint("sqlite://ids.db", max_wait="1m")
    mint.create("orders", kind="segment")
    generators = [mint.generator("default"), mint.generator("orders")]
    for generator in generators:
        generator.next_id()

    def draw(*_):
        ids = [generator.next_id() for generator in generators for _ in range(50)]
        return " ".join(map(str, [os.getpid(), *ids]))
"""


def assert_unique(replies, processes):
    pids, ids = zip(*(reply.split(" ", 1) for reply in replies), strict=True)
    assert len(set(" ".join(ids).split())) == 100 * len(replies)
    assert len(set(pids)) >= processes


@contextmanager
def running(folder, *arguments, **options):
    with subprocess.Popen([sys.executable, "-m", *arguments], cwd=folder, **options) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.mark.parametrize("store_url", ["sqlite", "postgres", "mariadb", "remote"], indirect=True)
def test_children_open_again_while_the_parent_draws(python, store_url):
    assert "no repeat" in python(FORKS, store_url, 16)


def test_children_of_a_client_use_no_batch_of_the_parents(python, server):
    assert "no repeat" in python(FORKS, server, 16, "client")


def test_child_that_never_draws_takes_no_worker_and_releases_none(python, save):
    save("app.py", APPLICATION)
    program = """if True:
        import os, sys
        from app import mint, generators
        if os.fork() == 0:
            sys.exit()
        assert os.wait()[1] == 0
        print([slot["is_live"] for slot in mint.status("default")["slots"]])
    """
    assert python("-c", program) == "[True]\n"


def test_store_in_memory_is_refused_to_a_child(python):
    program = """if True:
        import os, snowmint
        events = snowmint.Mint("memory:").generator("default")
        events.next_id()
        if os.fork() == 0:
            try:
                events.next_id()
            except snowmint.SnowmintError as refusal:
                print(refusal.code)
        else:
            os.wait()
    """
    assert python("-c", program) == "forked\n"


def test_multiprocessing(python, save):
    save("app.py", APPLICATION)
    program = """if True:
        import multiprocessing, app
        pool = multiprocessing.get_context("fork").Pool(3, maxtasksperchild=1)
        print(*pool.map(app.draw, range(9), 1), app.draw(), sep="\\n")
        pool.close()
        pool.join()
        assert sum(bool(it["holder"]) for it in app.mint.status("default")["slots"]) == 1
    """
    assert_unique(python("-c", program).splitlines(), 10)


def test_gunicorn_with_preload(tmp_path, save):
    wsgi = """
    def application(environ, start_response):
        start_response("200 OK", [])
        return [draw().encode()]
    """
    save("app.py", APPLICATION + wsgi)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        flags = f"--preload --workers 3 --max-requests 4 --bind fd://{descriptor}".split()
        with running(tmp_path, "gunicorn", *flags, "app", pass_fds=[descriptor]):
            replies = ThreadPoolExecutor(4).map(lambda _: opener.open(url, timeout=60), range(24))
            assert_unique([reply.read().decode() for reply in replies], 6)


def test_celery(tmp_path, save, python):
    tasks = """
    import celery

    broker = "sqla+sqlite:///queue.db"
    queue = celery.Celery("app", broker=broker)

    @queue.task
    def note(number):
        with open(f"{number}.part", "w") as file:
            file.write(draw())
        os.rename(file.name, f"{number}.ids")
    """
    save("app.py", APPLICATION + tasks)
    python("-c", "import app; [app.note.delay(number) for number in range(8)]")
    flags = [
        "--concurrency",
        "2",
        "--max-tasks-per-child",
        "2",
        "--without-mingle",
        "--without-gossip",
    ]
    environment = {**os.environ, "C_FORCE_ROOT": "1"}
    with running(tmp_path, "celery", "--app", "app.queue", "worker", *flags, env=environment):
        deadline = time.monotonic() + 120
        while len(files := list(tmp_path.glob("*.ids"))) < 8:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert_unique([file.read_text() for file in files], 4)

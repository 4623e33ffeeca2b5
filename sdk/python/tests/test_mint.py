"""What only the embedded library has."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from datetime import timedelta

import pytest

from snowmint import Mint, SnowmintError


def test_nothing_is_opened_before_a_call_and_a_failure_is_tried_again(tmp_path):
    folder = tmp_path / "later"
    events = Mint(f"sqlite://{folder}/ids.db").generator("default")
    assert not folder.exists()
    folder.write_text("in the way")
    with pytest.raises(SnowmintError, match="store-refused"):
        events.next_id()
    folder.unlink()
    assert events.next_id() > 0


def test_relative_path_is_that_of_its_making(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Mint("sqlite://ids.db") as mint:
        monkeypatch.chdir(tmp_path.parent)
        assert mint.health()["store"]["address"] == f"sqlite://{tmp_path}/ids.db"


def test_applications_own_sqlite_file_is_refused(tmp_path, mint):
    with closing(sqlite3.connect(tmp_path / "ids.db")) as database:
        database.execute("CREATE TABLE orders (id)")
    with pytest.raises(SnowmintError, match="`orders`.*a file of its own"):
        mint.health()


def test_settings_apply_and_a_typo_is_refused():
    own = {"events": {"worker": 7}}
    with Mint("memory:", worker=3, max_wait=timedelta(seconds=9), namespaces=own) as mint:
        mint.create("events")
        ids = {name: mint.generator(name).next_id() for name in ("default", "events")}
        assert [mint.decode(name, id).fields["worker"] for name, id in ids.items()] == [3, 7]
    with pytest.raises(SnowmintError, match="max-wiat.* is not a setting"):
        Mint("memory:", max_wiat="1s").health()


def test_routing_and_advancing(mint):
    mint.create("orders", kind="segment")
    assert mint.advance("orders", 1000) == []
    routed = mint.routed("orders", 8, "1,5")
    ids = [routed.next_id(), *routed.next_ids(9)]
    assert min(ids) > 1000
    assert {id % 8 for id in ids} == {1, 5}


def test_events_reach_logging(caplog):
    with Mint("memory:", datacenter=1) as mint:
        mint.generator("default").next_id()
    assert "has no effect" in caplog.text
    assert ("snowmint", "WARNING") in {(it.name, it.levelname) for it in caplog.records}


def test_waiting_call_lets_other_threads_run_and_obeys_ctrl_c(mint, tmp_path):
    mint.create("tickets", kind="counter")
    tickets = mint.generator("tickets")
    first = tickets.next_id()
    lock = "import sqlite3; c = sqlite3.connect('ids.db'); c.execute('BEGIN IMMEDIATE'); input('.')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", lock], cwd=tmp_path, **pipes) as locker:
        locker.stdout.read(1)
        # This thread can run only while the call has released the GIL.
        timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
        # A test that runs in the background starts with the signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            tickets.next_id()
    assert tickets.next_id() > first


def test_exit_releases_the_workers(python, file_url):
    python(
        "-c", f"import snowmint; g = snowmint.Mint({file_url!r}).generator('default'); g.next_id()"
    )
    command = [os.environ["SNOWMINT"], "status", "default", "--json", "--store", file_url]
    [slot] = json.loads(subprocess.check_output(command))["namespaces"][0]["slots"]
    assert slot["holder"] is None

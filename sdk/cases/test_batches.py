"""What a client holds ahead, and in which order it hands IDs out."""

import threading
import time
from contextlib import closing

import pytest

from rig import PATIENCE, Driver, eventually


def test_batches_follow_demand(client, server, proxy):
    client.open(proxy)
    assert client.ids("next", "orders", 1) == [1]
    proxy.settle()
    assert server.draw("orders") == 2
    assert client.ids("next", "orders", 50_000) == list(range(3, 50_003))
    assert len(proxy.exchanges) < 100


def test_next_batch_is_asked_for_before_the_last_runs_out(client, proxy):
    client.open(proxy)
    client.ids("next", "orders", 2000)
    proxy.settle()
    held, asked = proxy.ids_passed() - 2000, len(proxy.exchanges)
    assert held > 3
    client.ids("next", "orders", held - 1)
    eventually(lambda: len(proxy.exchanges) > asked)


def test_ids_rise_when_some_replies_are_slow(client, proxy):
    proxy.before_reply = lambda number: time.sleep(0.1 * (number % 2))
    client.open(proxy)
    assert client.ids("next", "orders", 20_000) == list(range(1, 20_001))


@pytest.mark.parametrize("name", ["default", "orders", "tickets"])
def test_callers_at_once_get_rising_ids_of_their_own(client, server, name):
    client.open(server)
    count = 20 if name == "tickets" else 3000
    for command in ["next", "batch"] * 4:
        client.ask("start", command, name, count)
    drawn = [client.ids("join") for _ in range(8)]
    assert all(ids == sorted(ids) for ids in drawn)
    assert len(set().union(*drawn)) == 8 * count


def test_batch_may_be_larger_than_one_request(client, server):
    client.open(server)
    assert client.ids("batch", "orders", 150_000) == list(range(1, 150_001))
    assert client.ask("serials", "bills", "a", 1500) == [f"B/a/{n:04}" for n in range(1, 1501)]
    assert client.refusal("batch", "orders", -1).code == "invalid-input"


def test_snowflake_id_is_at_most_a_second_old(client, proxy):
    client.open(proxy)
    last = client.ids("next", "default", 2000)[-1]
    proxy.settle()
    paused_ms = time.time() * 1000
    time.sleep(1.05)
    [fresh] = client.ids("next", "default", 1)
    assert fresh > last
    assert client.ids("decode", "default", fresh)[0] > paused_ms


def test_nothing_is_held_of_a_counter_or_a_serial(client, server):
    client.open(server)
    for first in range(1, 64, 21):
        assert client.ids("next", "tickets", 20) == list(range(first, first + 20))
        assert server.draw("tickets") == first + 20
    for number in range(1, 20, 2):
        assert client.ask("serials", "bills", "a:1", 1) == [f"B/a:1/{number:04}"]
        assert server.call("GET", "/v1/ids/bills?scope=a:1")["ids"] == [f"B/a:1/{number + 1:04}"]


@pytest.mark.parametrize("command", [("next", "tickets", 1), ("serials", "bills", "a", 1)])
def test_callers_who_wait_together_share_a_request(client, proxy, command):
    proxy.before_reply = lambda _: time.sleep(0.2)
    client.open(proxy)
    for _ in range(20):
        client.ask("start", *command)
    assert len({client.ask("join")[0] for _ in range(20)}) == 20
    assert len(proxy.exchanges) <= 10


def test_counter_gives_nobody_an_id_from_before_the_call(client, server, proxy):
    may_reply = threading.Event()
    proxy.before_reply = lambda _: may_reply.wait(PATIENCE)
    client.open(proxy)
    client.ask("start", "next", "tickets", 1)
    eventually(lambda: proxy.exchanges and proxy.exchanges[0].status)
    assert server.draw("tickets") == 2
    client.ask("start", "next", "tickets", 1)
    may_reply.set()
    assert [client.ids("join"), client.ids("join")] == [[1], [3]]


def test_request_that_is_out_keeps_no_process_alive(driver_command, server, proxy):
    with closing(Driver(driver_command)) as client:
        client.open(proxy, timeout_ms=3_600_000)
        client.ids("next", "orders", 2000)
        proxy.settle()
        held, asked = proxy.ids_passed() - 2000, len(proxy.exchanges)
        server.freeze()
        client.ids("next", "orders", held - 1)
        eventually(lambda: len(proxy.exchanges) > asked)
        client.process.stdin.close()
        assert client.process.wait(PATIENCE) == 0

"""Servers that are killed, frozen, rate-limited or refusing."""

import sqlite3
import subprocess
import time
from contextlib import closing
from itertools import pairwise

import pytest

from rig import LIMITED, ORDERS_ONLY, Proxy, Server, eventually


@pytest.mark.parametrize("name", ["default", "orders", "tickets"])
def test_killed_server_fails_no_call(client, server, other, name):
    client.open(server, other)
    count = 30 if name == "tickets" else 20_000
    before = client.ids("next", name, count)
    client.ask("start", "next", name, count)
    server.close()
    ids = before + client.ids("join") + client.ids("next", name, 6 * count)
    assert len(set(ids)) == 8 * count


def test_frozen_server_is_left_for_good(client, server, proxy, other):
    other.draw("tickets")
    client.open(proxy, other, timeout_ms=10_000)
    assert client.ids("next", "tickets", 1) == [2]
    server.freeze()
    assert client.ids("next", "tickets", 5) == [3, 4, 5, 6, 7]
    assert len(proxy.exchanges) == 2


def canned(status, body=b"<html/>", headers=b""):
    return b"HTTP/1.1 %d -\r\n%sContent-Length: %d\r\n\r\n%s" % (status, headers, len(body), body)


EMPTY = canned(200, b'{"kind":"segment","runs":[],"texts":[]}')


@pytest.mark.parametrize("reply", [canned(200), canned(404), canned(502), EMPTY])
def test_reply_that_is_not_snowmints_is_passed_over(client, server, keep, reply):
    client.open(keep(Proxy(server, canned=reply)), server)
    assert client.ids("next", "orders", 1) == [1]


def test_old_snowflake_ids_serve_while_no_server_answers(client, server, proxy):
    client.open(proxy)
    last = client.ids("next", "default", 2000)[-1]
    proxy.settle()
    held = proxy.ids_passed() - 2000
    server.close()
    time.sleep(1.05)
    ids = [last, *client.ids("next", "default", held)]
    assert all(earlier < later for earlier, later in pairwise(ids))


def test_old_snowflake_ids_serve_no_more_once_a_server_is_back(client, proxy):
    client.open(proxy)
    client.ids("next", "default", 2000)
    proxy.settle()
    held, proxy.canned = proxy.ids_passed() - 2000, canned(502)
    client.ids("next", "default", held - 1)
    eventually(lambda: proxy.exchanges[-1].status == 502)
    # So that a try which was waiting out its pause has been made.
    time.sleep(0.2)
    proxy.settle()
    proxy.canned, back_ms = None, time.time() * 1000
    time.sleep(1.05)
    [fresh] = client.ids("next", "default", 1)
    assert client.ids("decode", "default", fresh)[0] > back_ms


def test_retry_after_is_obeyed(client, proxy):
    client.open(proxy, token=LIMITED)
    assert client.ids("batch", "tickets", 20) + client.ids("batch", "tickets", 20) == [
        *range(1, 41)
    ]
    pauses = [b.asked_at - a.passed_at for a, b in pairwise(proxy.exchanges) if a.status == 429]
    assert pauses
    assert min(pauses) > 0.99


def test_deadline_gives_the_servers_code(client, server, keep):
    body = b'{"code":"clock-behind","detail":"the clock is \\"2h\\" behind \\u00e9"}'
    refusing, gone = keep(Proxy(server, canned(503, body, b"Retry-After: 60\r\n"))), Proxy(server)
    gone.close()
    client.open(refusing, gone, timeout_ms=2000)
    refusal = client.refusal("next", "orders", 1)
    assert str(refusal) == 'the clock is "2h" behind é [clock-behind]'
    assert len(refusing.exchanges) == 1

    client.open(gone, timeout_ms=300)
    for command in [("next", "orders", 1), ("serials", "bills", "a", 1), ("decode", "default", 1)]:
        assert client.refusal(*command).code == "unreachable"


def test_call_outlasts_an_outage_of_the_store(client, server, tmp_path, keep):
    proxy = keep(Proxy(keep(Server(tmp_path, "--max-wait", "200ms"))))
    client.open(proxy)
    [first] = client.ids("next", "tickets", 1)
    asked = len(proxy.exchanges)
    with closing(sqlite3.connect(tmp_path / "ids.db")) as store:
        store.execute("BEGIN IMMEDIATE")
        client.ask("start", "next", "tickets", 1)
        eventually(lambda: any(it.status == 503 for it in proxy.exchanges[asked:]))
    assert client.ids("join")[0] > first


def test_final_refusal_is_not_tried_again(client, server, proxy):
    server.create("gone", kind="segment")
    server.call("POST", "/v1/namespaces/gone/retire")
    for token, command, code in [
        ("a-secret-that-is-wrong", ("next", "orders", 1), "unauthenticated"),
        (ORDERS_ONLY, ("next", "tickets", 1), "forbidden"),
        (LIMITED, ("next", "absent", 1), "unknown-namespace"),
        (LIMITED, ("next", "gone", 1), "retired"),
        (LIMITED, ("next", "bills", 1), "invalid-input"),
        (LIMITED, ("serials", "orders", "", 1), "invalid-input"),
        (LIMITED, ("serials", "bills", "a&count=9", 1), "invalid-input"),
    ]:
        asked = len(proxy.exchanges)
        client.open(proxy, proxy, token=token)
        refusal = client.refusal(*command)
        assert (refusal.code, len(proxy.exchanges)) == (code, asked + 1)
        assert token not in str(refusal)


def test_bad_input_reaches_no_server(client, proxy):
    for url, token in [
        ("", ""),
        ("localhost:7669", ""),
        (proxy.url.replace("//", "//marlin@"), ""),
        (proxy.url, "“marlin”"),
    ]:
        refusal = client.refusal("open", url, token, 1000, "")
        assert refusal.code == "invalid-input"
        assert "marlin" not in str(refusal)
    client.open(proxy.url + "/")
    for name in ["", "..", "a/b", "orders?count=9", "é"]:
        assert client.refusal("next", name, 1).code == "invalid-input"
    assert not proxy.exchanges
    assert client.ids("next", "orders", 1) == [1]


def test_tls_trusts_only_the_given_authority(client, server, tmp_path, keep):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    openssl = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ids"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*openssl.split(), *files], check=True, capture_output=True)
    secure = keep(Server(tmp_path, "--tls-cert", certificate, "--tls-key", key))
    client.open(secure, authority=certificate)
    assert client.ids("next", "tickets", 2) == [1, 2]
    client.open(secure, timeout_ms=500)
    assert client.refusal("next", "tickets", 1).code == "unreachable"
    client.open(secure.url.replace("127.0.0.1", "localhost"), timeout_ms=500, authority=certificate)
    assert client.refusal("next", "tickets", 1).code == "unreachable"

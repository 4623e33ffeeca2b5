"""IDs and texts arrive exactly, and as the vectors have them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from rig import Server

VECTORS = Path(__file__).parent.parent / "vectors"


def vectors(name):
    return json.loads((VECTORS / f"{name}.json").read_text("utf-8"))


def test_ids_are_exact_up_to_the_last(client, server):
    client.open(server)
    for start in [2**53 - 5, 2**63 - 100]:
        server.create(f"from{start}", kind="segment", start=str(start))
        assert client.ids("next", f"from{start}", 100) == list(range(start, start + 100))
    assert client.refusal("next", f"from{start}", 1).code == "exhausted"


def test_ids_that_lie_apart_keep_their_worker(client, server):
    server.create("apart", layout="sonyflake", worker_range="7-7")
    client.open(server)
    ids = client.ids("next", "apart", 1000)
    assert ids == sorted(set(ids))
    assert {it % 2**16 for it in ids} == {7}


def test_snowflake_id_is_decoded(client, server):
    client.open(server)
    snowflake = 2**40 + 1 << 22 | 5 << 12 | 9
    assert client.ids("decode", "default", snowflake) == [1_767_225_600_000 + 2**40 + 1, 5, 9]
    assert client.refusal("decode", "orders", 1).code == "invalid-input"


def test_public_ids_match_the_vectors(client, server, tmp_path, keep):
    given = vectors("public-ids")
    server.close()
    secret = json.dumps({"key": given["store_key"], "fingerprint": given["fingerprint"]})
    with closing(sqlite3.connect(tmp_path / "ids.db")) as store, store:
        store.execute("UPDATE snowmint_records SET body = ? WHERE name = 'secret'", [secret])
    server = keep(Server(tmp_path))
    client.open(server)
    for namespace in given["namespaces"]:
        name = namespace["name"]
        server.create(name, kind="segment")
        server.call("PATCH", f"/v1/namespaces/{name}", {"public": namespace["prefix"]})
        for pair in namespace["ids"]:
            assert client.ask("to-public", name, pair["id"]) == [pair["public"]]
            assert client.ask("from-public", name, pair["public"].upper()) == [pair["id"]]
        # A command is one line.
        refused = [it["text"] for it in namespace.get("refused", []) if it["text"].isprintable()]
        for text in [*refused, "../encode/1", '"']:
            assert client.refusal("from-public", name, text).code == "invalid-input"


def test_serial_numbers_match_the_vectors(client, server):
    given = vectors("serials")
    client.open(server)
    for index, it in enumerate(given["texts"]):
        server.create(f"s{index}", kind="serial", pattern=it["pattern"], zone=it["zone"])
        parts = [it["scope"] or "", it["period"] or "", it["number"]]
        assert client.ask("decode-serial", f"s{index}", it["text"]) == parts
        [text] = client.ask("serials", f"s{index}", parts[0], 1)
        assert client.ask("decode-serial", f"s{index}", text)[::2] == [parts[0], "1"]
    for index, it in enumerate(given["refused_texts"]):
        server.create(f"r{index}", kind="serial", pattern=it["pattern"])
        assert client.refusal("decode-serial", f"r{index}", it["text"]).code == "invalid-input"

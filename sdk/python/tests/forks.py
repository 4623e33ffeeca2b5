"""Forks again and again while threads draw, and fails on a repeat, a hang or a crash.

    python forks.py URL FORKS [client]

Every fourth fork is made from C, without Python's hooks.
"""

import ctypes
import os
import signal
import sys
import threading
import time
import traceback
from array import array
from contextlib import ExitStack

import snowmint

KINDS = ("snowflake", "segment", "counter")
AT_ONCE, EACH = 4, 3


def draw_on(generator, drawn, turn, stop):
    while not stop.is_set():
        with turn:
            drawn.extend([generator.next_id() for _ in range(20)])
        time.sleep(0.001)


def be_child(source, generators, pipe):
    signal.alarm(120)
    try:
        os.write(pipe, array("q", [it.next_id() for it in generators for _ in range(EACH)]))
        source.close()
        os._exit(0)
    except snowmint.SnowmintError:
        traceback.print_exc()
        os._exit(1)


def main(url, forks, as_client=None):
    source = snowmint.Client(url, timeout=60) if as_client else snowmint.Mint(url, max_wait="1m")
    for kind in KINDS:
        source.create(kind, kind=kind)
    generators = [source.generator(kind) for kind in KINDS]
    drawn, stop = [array("q", [it.next_id()]) for it in generators], threading.Event()
    turns = [threading.Lock() for _ in KINDS]
    parts = zip(generators, drawn, turns, strict=True)
    threads = [threading.Thread(target=draw_on, args=[*it, stop], daemon=True) for it in parts]
    for thread in threads:
        thread.start()

    (reading, writing), began = os.pipe(), time.monotonic()
    for number in range(int(forks) + AT_ONCE):
        if number < int(forks) and (os.fork() if number % 4 else fork_from_c(turns)) == 0:
            be_child(source, generators, writing)
        if number >= AT_ONCE:
            assert (status := os.wait()[1]) == 0, f"a child ended with status {status}"
            ids = array("q", os.read(reading, 8 * EACH * len(KINDS)))
            for index, of_kind in enumerate(drawn):
                of_kind.extend(ids[index * EACH :][:EACH])

    assert all(thread.is_alive() for thread in threads)
    stop.set()
    for thread, ids in zip(threads, drawn, strict=True):
        thread.join()
        assert len(set(ids)) == len(ids), "an ID came twice"
    rate = int(forks) / (time.monotonic() - began)
    print(f"{forks} forks, {rate:.0f} a second, {sum(map(len, drawn))} IDs, no repeat")


def fork_from_c(turns):
    """Without its hooks, Python itself hangs in a child if another thread wanted the GIL."""
    with ExitStack() as stack:
        for turn in turns:
            stack.enter_context(turn)
        time.sleep(0.01)
        return ctypes.PyDLL(None).fork()


main(*sys.argv[1:])

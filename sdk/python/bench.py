"""The time of one call beside its peers', as the median of alternating rounds.

pip install ./sdk/python uuid-utils snowflake-id && python sdk/python/bench.py
"""

import statistics
import tempfile
import timeit
import uuid

import snowflake
import uuid_utils

import snowmint

CALLS, ROUNDS = 200_000, 15

with tempfile.TemporaryDirectory() as folder, snowmint.Mint(f"sqlite://{folder}/ids.db") as mint:
    mint.create("segment", kind="segment")
    # So many IDs a tick that the layout's cap is not what is measured.
    mint.create("wide", layout="time:41,worker:2,sequence:20")
    names = {
        "segment": mint.generator("segment"),
        "wide": mint.generator("wide"),
        "flakes": snowflake.SnowflakeGenerator(1),
        "uuid_utils": uuid_utils,
        "uuid": uuid,
    }
    calls = ["segment.next_id()", "wide.next_id()", "uuid_utils.uuid7()", "next(flakes)"]
    times: dict[str, list[float]] = {call: [] for call in [*calls, "uuid.uuid4()"]}
    for _ in range(ROUNDS):
        for call, rounds in times.items():
            rounds.append(timeit.timeit(call, globals=names, number=CALLS) / CALLS * 1e9)
    for call, rounds in times.items():
        print(f"{call:20} {statistics.median(rounds):6.0f} ns")

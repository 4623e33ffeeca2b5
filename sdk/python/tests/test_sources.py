"""What a Mint and a Client both offer, blocking and in asyncio."""

import asyncio
import pickle
from datetime import datetime, timedelta, timezone

import pytest

from snowmint import Client, SerialParts, SnowmintError


@pytest.fixture(params=["mint", "client"])
def source(request):
    if request.param == "mint":
        yield request.getfixturevalue("mint")
    else:
        with Client(request.getfixturevalue("server"), timeout=60) as client:
            yield client


def code_of(call, *arguments, **options):
    with pytest.raises(SnowmintError) as caught:
        call(*arguments, **options)
    return pickle.loads(pickle.dumps(caught.value)).code


def test_each_kind_is_created_and_drawn_from(source):
    assert source.create("orders", kind="segment", start=2**60, public="ord")
    assert not source.create("orders", kind="segment", start=2**60)
    source.create("bills", kind="serial", pattern="发票{scope}-{n:3}")
    orders, bills, public = (
        source.generator("orders"),
        source.serials("bills"),
        source.public_ids("orders"),
    )

    assert [orders.next_id(), *orders.next_ids(2), *orders.next_ids(0)] == [
        2**60,
        2**60 + 1,
        2**60 + 2,
    ]
    assert source.generator("orders").next_id() == 2**60 + 3
    assert [bills.next("a"), *bills.batch(2, "b")] == ["发票a-001", "发票b-001", "发票b-002"]
    assert source.decode_serial("bills", "发票b-002") == SerialParts("b", None, 2)
    assert public.decode(public.encode(2**60).upper()) == 2**60
    assert source.status("orders")["namespace"]["definition"]["public"] == "ord"


def test_id_lies_within_the_bounds_of_its_time(source):
    id = source.generator("default").next_id()
    parts = source.decode("default", id)
    assert abs(parts.time - datetime.now(timezone.utc)) < timedelta(minutes=5)
    local = parts.time.astimezone(timezone(timedelta(hours=8)))
    bounds = source.bounds("default", local, local + timedelta(milliseconds=1))
    assert (bounds.lowest, bounds.highest) == (id >> 22 << 22, id | 2**22 - 1)
    assert parts.fields["sequence"] == id % 4096


def test_refusals_have_their_code(source):
    naive = datetime(2026, 6, 1)
    assert code_of(source.generator("absent").next_id) == "unknown-namespace"
    assert code_of(source.create, "default", kind="segment") == "conflict"
    for call, *arguments in [
        (source.generator("default").next_ids, -1),
        (source.generator("default").next_ids, 10**30),
        (source.decode, "default", 2**63),
        (source.decode, "default", 1e18),
        (source.bounds, "default", naive, naive),
        (source.serials("default").next,),
        (lambda: source.create("typo", stepp=1),),
    ]:
        assert code_of(call, *arguments) == "invalid-input"
    events = source.generator("default")
    events.next_ids(5000)
    source.close()
    assert code_of(events.next_id) == "closed"


def test_tasks_share_a_counter_and_may_be_cancelled(source):
    async def main():
        await source.create_async("tickets", kind="counter", public="t")
        await source.create_async("bills", kind="serial", pattern="{n:3}")
        tickets, public = source.generator("tickets"), source.public_ids("tickets")
        ids = await asyncio.gather(*(tickets.next_id_async() for _ in range(300)))
        assert sorted(ids) == list(range(1, 301))

        cancelled = asyncio.create_task(tickets.next_id_async())
        await asyncio.sleep(0)
        cancelled.cancel()
        assert await tickets.next_id_async() in (301, 302)
        assert await public.decode_async(await public.encode_async(7)) == 7
        assert await source.serials("bills").next_async() == "001"
        await source.close_async()

    asyncio.run(main())

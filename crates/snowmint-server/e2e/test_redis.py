import pytest
import redis


def connect(server, **options):
    return redis.Redis("127.0.0.1", server.resp_port, **{"password": server.secret, **options})


@pytest.fixture(params=[2, 3], ids=["RESP2", "RESP3"])
def client(server, request):
    with connect(server, protocol=request.param, client_name="test") as client:
        yield client


def test_redis_py_increments(client):
    assert client.ping()
    assert [client.incr("orders"), client.incrby("orders", 10)] == [1, 11]
    assert client.incr("big") == 2**53 + 1
    assert client.incr("default") < client.incr("default")


@pytest.mark.parametrize("transaction", [True, False])
def test_redis_py_pipelines(client, transaction):
    pipeline = client.pipeline(transaction=transaction)
    for _ in range(20_000):
        pipeline.incr("big")
    assert pipeline.execute() == list(range(2**53 + 1, 2**53 + 20_001))


def test_redis_py_takes_serial_numbers(client, tickets):
    key = f"{tickets}/a"
    assert client.execute_command("SERIAL.NEXT", key).decode() == "票-a-001"
    assert client.pipeline().incr(key).incr(key).incr(f"{tickets}/b").execute() == [2, 3, 1]


def test_redis_py_raises_a_refusal_and_carries_on(client):
    with pytest.raises(redis.ResponseError, match="unknown-namespace"):
        client.incr("absent")
    with pytest.raises(redis.ResponseError, match="only issues IDs"):
        client.set("orders", 0)
    assert client.incr("orders") == 1


@pytest.mark.parametrize("protocol", [2, 3])
def test_redis_py_tells_access_errors_apart(server, protocol):
    for password in [None, "wrong"]:
        with pytest.raises(redis.AuthenticationError):
            connect(server, protocol=protocol, password=password, retry=None).incr("orders")
    with pytest.raises(redis.exceptions.NoPermissionError):
        connect(server, protocol=protocol, password=server.orders_secret).incr("big")


def test_redis_py_increments_over_tls(tls_server):
    with connect(tls_server, ssl=True, ssl_ca_certs=str(tls_server.certificate)) as client:
        assert client.incr("orders") == 1

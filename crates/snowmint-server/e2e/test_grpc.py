import json
import sys
from pathlib import Path

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

sys.path.append(str(Path(__file__).parents[1] / "proto"))
messages, services = grpc.protos_and_services("snowmint/v1/snowmint.proto")
DIRECT = [("grpc.enable_http_proxy", 0)]


def bearer(secret):
    return [("authorization", f"Bearer {secret}")]


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address, DIRECT) as channel:
        yield channel


def test_grpcio_draws_and_decodes(server, channel):
    stub, token = services.SnowmintStub(channel), bearer(server.secret)
    assert stub.NextId(messages.NextIdRequest(name="big"), metadata=token).id == 2**53 + 1

    ids = stub.NextIds(messages.NextIdsRequest(name="default", count=100_000), metadata=token).ids
    assert list(ids) == sorted(set(ids)) and len(ids) == 100_000

    parts = stub.Decode(messages.DecodeRequest(name="default", id=176181250), metadata=token)
    assert (parts.unix_ms, dict(parts.fields)) == (1767225600042, {"worker": 5, "sequence": 2})


@pytest.mark.parametrize(
    ("secret", "name", "status", "code"),
    [
        ("wrong", "orders", grpc.StatusCode.UNAUTHENTICATED, "unauthenticated"),
        ("test-secret-for-orders", "big", grpc.StatusCode.PERMISSION_DENIED, "forbidden"),
        ("test-secret-for-everything", "absent", grpc.StatusCode.NOT_FOUND, "unknown-namespace"),
        ("test-secret-for-everything", "é\n", grpc.StatusCode.INVALID_ARGUMENT, "invalid-input"),
    ],
)
def test_grpcio_raises_a_refusal(channel, secret, name, status, code):
    stub = services.SnowmintStub(channel)
    with pytest.raises(grpc.RpcError) as refusal:
        stub.NextId(messages.NextIdRequest(name=name), metadata=bearer(secret))
    assert refusal.value.code() == status
    assert ("snowmint-code", code) in refusal.value.trailing_metadata()


def test_grpcio_watches_health(channel):
    watch = HealthStub(channel).Watch(HealthCheckRequest(service="snowmint.v1.Snowmint"))
    assert next(watch).status == HealthCheckResponse.SERVING


def test_grpcio_draws_over_tls(tls_server):
    credentials = grpc.ssl_channel_credentials(tls_server.certificate.read_bytes())
    with grpc.secure_channel(tls_server.address, credentials, DIRECT) as channel:
        request, token = messages.NextIdRequest(name="orders"), bearer(tls_server.orders_secret)
        assert services.SnowmintStub(channel).NextId(request, metadata=token).id == 1


def test_grpcurl_needs_only_reflection(run, server):
    grpcurl = ["grpcurl", "-plaintext", "-H", f"authorization: Bearer {server.secret}"]
    listed = run(*grpcurl, server.address, "list").split()
    assert {"snowmint.v1.Snowmint", "grpc.health.v1.Health"} <= set(listed)
    assert "JS_STRING" in run(*grpcurl, server.address, "describe", "snowmint.v1.NextIdResponse")

    request = ["-d", '{"name": "big", "count": 1}']
    reply = run(*grpcurl, *request, server.address, "snowmint.v1.Snowmint/NextIds")
    assert json.loads(reply) == {"ids": ["9007199254740993"]}


def test_grpcio_takes_serial_numbers(server, channel, tickets):
    request = messages.NextSerialsRequest(name=tickets, scope="a", count=2)
    reply = services.SnowmintStub(channel).NextSerials(request, metadata=bearer(server.secret))
    assert list(reply.serials) == ["票-a-001", "票-a-002"]

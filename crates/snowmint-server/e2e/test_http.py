import json
from pathlib import Path

import pytest

DEPLOY = Path(__file__).parents[3] / "deploy"


@pytest.fixture
def curl(run):
    def fetch(server, *arguments):
        token = ["--oauth2-bearer", server.secret]
        return run("curl", "--silent", "--show-error", "--noproxy", "*", *token, *arguments)

    return fetch


@pytest.mark.parametrize("version", ["--http1.0", "--http1.1", "--http2-prior-knowledge"])
def test_curl_gets_ids_in_each_version_of_http(curl, server, version):
    url = f"http://{server.address}/v1/ids/orders?count=2"
    assert json.loads(curl(server, version, url)) == {"ids": ["1", "2"]}
    assert curl(server, version, "-X", "POST", "-H", "Accept: text/plain", url) == "3\n4\n"


@pytest.mark.parametrize("version", ["1.1", "2"])
def test_curl_gets_a_large_batch_over_tls(curl, tls_server, version):
    url = f"https://{tls_server.address}/v1/ids/orders?count=100000"
    options = [f"--http{version}", "--cacert", tls_server.certificate, "-w", "%{http_version}"]
    *ids, spoken = curl(tls_server, *options, "-H", "Accept: text/plain", url).split("\n")
    assert ids == [str(id) for id in range(1, 100_001)]
    assert spoken == version


def test_curl_creates_a_namespace_without_naming_a_content_type(curl, server):
    body = '{"kind": "counter", "start": 500}'
    curl(server, "--fail", "-X", "PUT", "-d", body, f"http://{server.address}/v1/namespaces/new")
    assert curl(server, f"http://{server.address}/v1/ids/new") == '{"ids":["500"]}'


def test_promtool_accepts_the_metrics(run, curl, server):
    for name in ["orders", "big", "absent"]:
        curl(server, f"http://{server.address}/v1/ids/{name}")
    page = curl(server, f"http://{server.address}/metrics")
    assert 'snowmint_ids_in_hand{name="orders"}' in page
    run("promtool", "check", "metrics", input=page)


def test_promtool_accepts_the_alert_rules_and_sees_them_fire(run):
    assert "SUCCESS" in run("promtool", "check", "rules", DEPLOY / "alerts.yml")
    assert "SUCCESS" in run("promtool", "test", "rules", Path(__file__).parent / "alerts.yml")

"""Real replies against the OpenAPI document, parts of which are written by hand."""

import json
import time
import urllib.request

import jsonschema

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def closed(schema):
    """The document lets replies gain fields. Here, one that it does not describe is a fault."""
    if "properties" in schema:
        schema["additionalProperties"] = False
    return schema


class Api:
    def __init__(self, server):
        self.server = server
        self.document = json.load(self.send("get", "/openapi.json"), object_hook=closed)

    def send(self, method, path, body=None):
        url = f"http://{self.server.address}{path}"
        headers = {"Authorization": f"Bearer {self.server.secret}"}
        data = body and json.dumps(body).encode()
        return DIRECT.open(urllib.request.Request(url, data, headers, method=method.upper()))

    def check(self, method, route, query="", body=None, **parts):
        response = self.send(method, route.format(**parts) + query, body)
        described = self.document["paths"][route][method]["responses"][str(response.status)]
        schema = described["content"]["application/json"]["schema"]
        reply = json.load(response)
        jsonschema.validate(reply, schema | {"components": self.document["components"]})
        return reply


def test_replies_have_the_fields_that_the_document_describes_and_no_others(server):
    api = Api(server)
    # Its end is near, which is an event.
    ending = {"layout": "time:34,worker:10,sequence:12", "epoch": str(int(time.time()) - 60)}
    for name, options in [
        ("ending", ending | {"fallback": True}),
        ("ranges", {"kind": "segment"}),
        ("strict", {"kind": "counter"}),
    ]:
        api.check("put", "/v1/namespaces/{name}", body=options, name=name)
        api.check("get", "/v1/ids/{name}", name=name)
        api.check("post", "/v1/namespaces/{name}/advance", body={"past": "1"}, name=name)
        assert api.check("get", "/v1/namespaces/{name}", name=name)["namespace"]["floor"]

    assert api.check("get", "/v1/decode/{name}/{id}", name="ending", id=1023 << 12)["fallback"]
    api.check("get", "/v1/bounds/{name}", "?from=2026-03-01&to=2026-04-01", name="default")
    for query in ["", "?order=strict"]:
        api.check("get", "/v1/plan", query)
    for route in ["/v1/layouts", "/v1/namespaces", "/v1/store", "/readyz"]:
        api.check("get", route)
    assert api.check("get", "/v1/node")["events"]


def test_replies_about_a_recovery_are_as_the_document_describes(server):
    api = Api(server)
    api.check("patch", "/v1/namespaces/{name}", body={"failover_gap": "500"}, name="orders")
    api.check("post", "/v1/store/recover")
    store = api.check("patch", "/v1/store", body={"failover_policy": "refuse"})
    assert store["generation"]["cause"]
    api.check("get", "/v1/ids/{name}", name="orders")
    assert api.check("get", "/v1/namespaces/{name}", name="orders")["skipped"]

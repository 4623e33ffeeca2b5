from pathlib import Path

import pytest

HERE = Path(__file__).parent
# One ID, a block of ten, two in a pipeline, two in a transaction, a large one, and a refusal.
EXPECTED = ["1", "11", "12", "13", "14", "15", "9007199254740993", "[unknown-namespace]"]


@pytest.mark.parametrize("protocol", ["2", "3"])
def test_go_redis(run, server, protocol):
    assert run("gofmt", "-l", ".", cwd=HERE / "go") == ""
    run("go", "vet", cwd=HERE / "go")
    arguments = [str(server.resp_port), server.secret, protocol]
    assert run("go", "run", ".", *arguments, cwd=HERE / "go").split() == EXPECTED


@pytest.mark.parametrize("protocol", ["2", "3"])
def test_jedis(run, server, tmp_path, protocol):
    jars = f"-DoutputDirectory={tmp_path}"
    run("mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", jars, cwd=HERE / "java")
    path = ["--class-path", f"{tmp_path}:{tmp_path}/*"]
    run("javac", "-Xlint:all", "-Werror", *path, "-d", tmp_path, HERE / "java/Draw.java")
    arguments = [str(server.resp_port), server.secret, protocol]
    assert run("java", *path, "Draw", *arguments).split() == EXPECTED


# Retiring comes apart, or it would leave the other operations only a retired namespace.
@pytest.mark.parametrize("choice", ["--exclude-operation-id", "--include-operation-id"])
def test_schemathesis_finds_no_fault(run, server, tmp_path, choice):
    options = [choice, "retire", "--seed", "1", "--max-examples", "40"]
    # Whether shards, layouts and times make sense together is more than a schema can say.
    options += ["--exclude-checks", "positive_data_acceptance"]
    options += ["--header", f"Authorization: Bearer {server.secret}"]
    document = f"http://{server.address}/openapi.json"
    print(run("schemathesis", "run", document, *options, cwd=tmp_path))

"""Real servers, a proxy that watches and delays them, and a client's driver."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import suppress
from dataclasses import dataclass

SECRET = "secret-for-everything"
LIMITED = "secret-for-twenty-a-second"
ORDERS_ONLY = "secret-for-orders-alone"
TOKENS = f"""
token = [
  {{ name = "all", secret = "{SECRET}", namespaces = ["*"], scopes = ["draw", "admin"] }},
  {{ name = "limited", secret = "{LIMITED}", namespaces = ["*"], scopes = ["draw"], rate = 20 }},
  {{ name = "orders", secret = "{ORDERS_ONLY}", namespaces = ["orders"], scopes = ["draw"] }},
]
"""
PATIENCE = 60


def eventually(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Server:
    """`snowmint serve`, on the SQLite store in `folder`."""

    def __init__(self, folder, *flags):
        (folder / "tokens.toml").write_text(TOKENS)
        command = [os.environ["SNOWMINT"], "serve", "--store", f"sqlite://{folder}/ids.db"]
        command += ["--listen", "127.0.0.1:0", "--tokens", folder / "tokens.toml", *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().split()[-1]
        self.port = int(self.url.rsplit(":")[-1])

    def call(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {SECRET}"}
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)

    def create(self, name, **options):
        self.call("PUT", f"/v1/namespaces/{name}", options)

    def draw(self, name):
        return int(self.call("GET", f"/v1/ids/{name}")["ids"][0])

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        # Its other threads run on until the one that got the signal is scheduled.
        os.waitpid(self.process.pid, os.WUNTRACED)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@dataclass
class Exchange:
    asked_at: float
    status: int = 0
    body: bytes = b""
    passed_at: float | None = None


class Proxy:
    """Forwards each request to a server, unless it has a `canned` reply."""

    def __init__(self, server, canned=None):
        self.exchanges = []
        #: Called with an exchange's number, between the server's reply and its passing on.
        self.before_reply = lambda number: None
        self._server, self.canned = server, canned
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def ids_passed(self):
        batches = [json.loads(it.body) for it in self.exchanges if it.passed_at]
        return sum(run["count"] for batch in batches for run in batch["runs"])

    def settle(self):
        """Waits until the client has stopped asking."""
        seen = None
        while seen != len(self.exchanges):
            seen = len(self.exchanges)
            eventually(lambda: all(it.passed_at for it in self.exchanges))
            time.sleep(0.1)

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._forward, args=[client], daemon=True).start()

    def _forward(self, client):
        address = ("127.0.0.1", self._server.port)
        with suppress(OSError), client, socket.create_connection(address) as server:
            requests, replies = client.makefile("rb"), server.makefile("rb")
            while request := _message(requests):
                self.exchanges.append(exchange := Exchange(time.monotonic()))
                number = len(self.exchanges)
                if not (reply := self.canned):
                    server.sendall(request)
                    if not (reply := _message(replies)):
                        break
                exchange.status, exchange.body = int(reply[9:12]), reply.split(b"\r\n\r\n", 1)[1]
                self.before_reply(number)
                exchange.passed_at = time.monotonic()
                client.sendall(reply)
            client.shutdown(socket.SHUT_RDWR)


def _message(stream):
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        if not (line := stream.readline()):
            return None
        head += line
    length = re.search(rb"content-length: *(\d+)", head, re.IGNORECASE)
    return head + stream.read(int(length[1]) if length else 0)


class Refusal(Exception):
    def __init__(self, code, message):
        super().__init__(f"{message} [{code}]")
        self.code = code


class Driver:
    """A program that uses one language's client, and obeys the commands in `sdk/README.md`."""

    def __init__(self, command):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            shlex.split(command), stdin=pipe, stdout=pipe, encoding="utf-8"
        )

    def ask(self, *words):
        print(*words, sep="\t", file=self.process.stdin, flush=True)
        watchdog = threading.Timer(2 * PATIENCE, self.process.kill)
        watchdog.start()
        outcome, *reply = self.process.stdout.readline().removesuffix("\n").split("\t")
        watchdog.cancel()
        if outcome == "error":
            raise Refusal(reply[0], " ".join(reply[1:]))
        assert outcome == "ok"
        return reply

    def open(self, *servers, token=SECRET, timeout_ms=PATIENCE * 1000, authority=""):
        urls = ",".join(getattr(server, "url", server) for server in servers)
        self.ask("open", urls, token, timeout_ms, authority)

    def ids(self, *words):
        return [int(word) for word in self.ask(*words)]

    def refusal(self, *words):
        try:
            reply = self.ask(*words)
        except Refusal as refusal:
            return refusal
        raise AssertionError(f"{words} gave {reply}")

    def close(self):
        self.process.kill()
        self.process.wait()

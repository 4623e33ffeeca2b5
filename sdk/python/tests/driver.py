"""Lets the shared cases drive the client. `sdk/README.md` has the commands."""

import asyncio
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor

import snowmint


def call(client, command, name, *words):
    match command:
        case "next":
            generator = client.generator(name)
            return [generator.next_id() for _ in range(int(words[0]))]
        case "batch":
            return asyncio.run(client.generator(name).next_ids_async(int(words[0])))
        case "serials":
            return client.serials(name).batch(int(words[1]), words[0])
        case "to-public":
            return [client.public_ids(name).encode(int(words[0]))]
        case "from-public":
            return [client.public_ids(name).decode(words[0])]
        case "decode":
            parts = client.decode(name, int(words[0]))
            unix_ms = round(parts.time.timestamp() * 1000)
            return [unix_ms, parts.fields["worker"], parts.fields["sequence"]]
        case "decode-serial":
            parts = client.decode_serial(name, words[0])
            return [parts.scope or "", parts.period or "", parts.number]


def main():
    client, started, threads = None, [], ThreadPoolExecutor(32)
    for line in sys.stdin:
        try:
            match line.removesuffix("\n").split("\t"):
                case ["open", urls, token, timeout_ms, authority]:
                    context = ssl.create_default_context(cafile=authority) if authority else None
                    timeout = int(timeout_ms) / 1000
                    client = snowmint.Client(
                        urls, token=token, timeout=timeout, ssl_context=context
                    )
                    answer = []
                case ["start", *words]:
                    started.append(threads.submit(call, client, *words))
                    answer = []
                case ["join"]:
                    answer = started.pop(0).result()
                case words:
                    answer = call(client, *words)
            print("ok", *answer, sep="\t", flush=True)
        except snowmint.SnowmintError as refusal:
            print("error", refusal.code, refusal.message, sep="\t", flush=True)


main()

// Lets the shared cases drive this client. sdk/README.md has the commands.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Client, SnowmintError } from "snowmint";

type Word = string | number | bigint | undefined;

let client: Client;
const started: Promise<string>[] = [];

async function call([command, name = "", word = "", ...rest]: string[]): Promise<Word[]> {
  switch (command) {
    case "open": {
      const ca = rest[1] ? readFileSync(rest[1]) : undefined;
      client = new Client(name.split(","), { token: word, timeoutMs: Number(rest[0]), ca });
      return [];
    }
    case "next": {
      const generator = client.generator(name);
      const ids = [];
      while (ids.length < Number(word)) {
        ids.push(await generator.nextId());
      }
      return ids;
    }
    case "batch":
      return client.generator(name).nextIds(Number(word));
    case "serials":
      return client.serials(name).batch(word, Number(rest[0]));
    case "to-public":
      return [await client.publicIds(name).encode(BigInt(word))];
    case "from-public":
      return [await client.publicIds(name).decode(word)];
    case "decode": {
      const { time, fields } = await client.decode(name, BigInt(word));
      return [time.getTime(), fields.worker, fields.sequence];
    }
    case "decode-serial": {
      const { scope, period, number } = await client.decodeSerial(name, word);
      return [scope, period, number];
    }
    default:
      throw new Error(`there is no command ${command}`);
  }
}

async function answer(words: string[]): Promise<string> {
  if (words[0] === "start") {
    started.push(answer(words.slice(1)));
    return "ok";
  }
  if (words[0] === "join") {
    return started.shift()!;
  }
  try {
    return ["ok", ...(await call(words))].join("\t");
  } catch (error) {
    if (error instanceof SnowmintError) {
      return `error\t${error.code}\t${error.message}`;
    }
    throw error;
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(await answer(line.split("\t")));
}

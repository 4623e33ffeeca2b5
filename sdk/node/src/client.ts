import type { ClientOptions, Decoded, IdGenerator, PublicIds, SerialParts, Serials } from "./api.js";
import { checkedId, checkedName, checkedText } from "./input.js";
import { readDecoded, readFirstId, readPublicId, readSerialParts } from "./replies.js";
import { scopesOf } from "./scopes.js";
import { Servers } from "./servers.js";
import { Supply } from "./supply.js";
import { Tries } from "./tries.js";

/**
 * Gets IDs from Snowmint servers, in batches that follow demand. Make one and share it.
 *
 * ```js
 * const client = new Client(["https://ids-1:7669", "https://ids-2:7669"], { token });
 * const id = await client.generator("orders").nextId();
 * ```
 */
export class Client {
  readonly #servers: Servers;
  readonly #generators = new Map<string, IdGenerator>();
  readonly #serials = new Map<string, Serials>();

  /** Takes servers that share one store, and contacts none yet. The first is used until it fails. */
  constructor(urls: string | readonly string[], options: ClientOptions = {}) {
    this.#servers = new Servers(urls, options);
  }

  /** Gives the generator of a Snowflake, segment or counter namespace: the same one each time. */
  generator(name: string): IdGenerator {
    return remembered(this.#generators, name, () => {
      const supply = new Supply(this.#servers, new Tries(this.#servers), route("batches", name));
      return {
        nextId: () => supply.nextId(),
        nextIdString: async () => String(await supply.nextId()),
        nextIds: (count) => supply.next<bigint>(count),
      };
    });
  }

  /** Gives the numbers of a serial namespace. */
  serials(name: string): Serials {
    return remembered(this.#serials, name, () => scopesOf(this.#servers, route("batches", name)));
  }

  /** Gives the converter of a namespace that has a public prefix. */
  publicIds(name: string): PublicIds {
    const path = route("public", name);
    return {
      encode: async (id) => await this.#ask(`${path}/encode/${checkedId(id)}`, readPublicId),
      decode: async (text) => {
        // In a body, since proxies tidy the `/` and `..` of a path.
        const body = JSON.stringify({ public_ids: [checkedText("a public ID", text)] });
        return await this.#ask(`${path}/decode`, readFirstId, body);
      },
    };
  }

  /** Takes a Snowflake ID apart. */
  async decode(name: string, id: bigint | string): Promise<Decoded> {
    return await this.#ask(`${route("decode", name)}/${checkedId(id)}`, readDecoded);
  }

  /** Takes a serial number apart. */
  async decodeSerial(name: string, text: string): Promise<SerialParts> {
    const query = new URLSearchParams({ text: checkedText("a serial number", text) }).toString();
    return await this.#ask(`${route("serials", name)}/decode?${query}`, readSerialParts);
  }

  /** Ends its connections, and fails waiting and later calls as `closed`. Exiting needs no close. */
  close(): void {
    this.#servers.close();
  }

  #ask<T>(path: string, read: (json: unknown) => T, body?: string): Promise<T> {
    return new Tries(this.#servers).untilDeadline({ path, body, isAwaited: true }, read);
  }
}

function route(family: string, name: string): string {
  return `/v1/${family}/${checkedName(name)}`;
}

function remembered<T>(known: Map<string, T>, name: string, make: () => T): T {
  let it = known.get(name);
  if (it === undefined) {
    known.set(name, (it = make()));
  }
  return it;
}

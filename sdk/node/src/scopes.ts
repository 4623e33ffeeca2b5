import type { Serials } from "./api.js";
import { checkedText } from "./input.js";
import type { Servers } from "./servers.js";
import { Supply } from "./supply.js";
import { Tries } from "./tries.js";

/** The scopes of one serial namespace. Each has a supply only while someone waits in it. */
export function scopesOf(servers: Servers, path: string): Serials {
  const tries = new Tries(servers);
  const inUse = new Map<string, Supply>();

  async function batch(scope: string, count: number): Promise<string[]> {
    checkedText("a scope", scope);
    const supply = inUse.get(scope) ?? new Supply(servers, tries, path, scope);
    inUse.set(scope, supply);
    try {
      return await supply.next<string>(count);
    } finally {
      if (!supply.hasWaiters && inUse.get(scope) === supply) {
        inUse.delete(scope);
      }
    }
  }

  return { batch, next: async (scope = "") => (await batch(scope, 1))[0]! };
}

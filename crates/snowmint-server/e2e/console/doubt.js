// What one server's console shows when it has no tokens, recovers, freezes and dies.

import assert from "node:assert/strict";
import { test } from "node:test";

import { serve } from "../server.js";
import { open } from "./browser.js";

export function testDoubt(site) {
  test("a server without tokens offers everything, and shows what a recovery skipped", async (t) => {
    const server = await serve(t);
    const { sees, go, text, hurry } = await open(t, server, "", { secret: "" });
    await sees("#caller", "No tokens");
    await sees("#failover", /Protected.*Generation0Policyskip/);
    await server.call("POST", "/v1/store/recover");
    await server.call("PATCH", "/v1/store", { failover_policy: "trust" });
    await server.call("GET", "/v1/ids/big");
    await hurry();
    await sees("#failover", /Trusted.*Generation1, since.*recover was run.*Policytrust/i);
    await go("namespaces/big");
    await sees("#definition", "Last skipped9007199254740993 to 9007199255740992");
    assert.doesNotMatch(await text("#drawing pre"), /Authorization/);
  });

  test("a server that is frozen or dead is not shown as answering, and its figures are marked old", async (t) => {
    const { page, sees, facts, text, hurry } = await open(t, site, "", { hasOwnClock: true });
    async function claimsNothing() {
      await sees("#readiness", "No contact");
      for (const part of ["#namespaces", "#nodes", "#failover"]) await sees(part, /Old: as of \d\d:\d\d:\d\d UTC/);
      await sees("#tiles", "No node has answered");
      assert.deepEqual(new Set(Object.values(await facts("#tiles"))), new Set(["Unknown"]));
      assert.doesNotMatch(await text("body"), /Answering|Ready|Live(?! nodes)|Protected|On 1 node|Idle/);
    }
    async function isWell() {
      await sees("#readiness", /Ready|Degraded/);
      await sees("#tiles", /StoreAnswering.*Live nodes1/);
      await sees("#namespaces tr", /default.*On 1 node/);
      await sees("#failover", "Protected");
    }
    await isWell();
    const [node] = site.nodes;
    node.child.kill("SIGSTOP");
    await page.clock.fastForward(13_000);
    await claimsNothing();
    node.child.kill("SIGCONT");
    await isWell();
    await node.stop("SIGKILL");
    await hurry();
    await claimsNothing();
    await sees("#banner", "The server does not answer.");
  });
}

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { SECRET } from "../server.js";
import { open } from "./browser.js";

export function testNamespacePage(site) {
  test("a namespace has an address, at which its whole definition stands exactly", async (t) => {
    const layout = "time:31,worker:10,sequence:12";
    await site.create("shop:slow", { layout, tick: "1500ms", epoch: "2020-01-01T00:00:00.123Z", worker_range: "8-15" });
    const sizes = { start: "9007199254740993", step: "9007199254740995", max_step: "9007199254740997" };
    await site.create("wide", { kind: "segment", ...sizes, failover_gap: "77", public: "wd" });
    const { page, sees, facts, go } = await open(t, site, "#namespaces/shop:slow");
    await sees("#definition", "Tick");
    assert.equal(await page.title(), "shop:slow · Snowmint");
    assert.deepEqual(await facts("#definition"), {
      Kind: "snowflake",
      Layout: layout,
      Tick: "1,500 ms",
      Epoch: "2020-01-01 00:00:00.123 UTC",
      "Lasts until": "2122-01-28 16:51:12.123 UTC",
      "Worker range": "8-15",
      "Fallback worker": "No",
      "Reuses workers": "Yes",
      "Public IDs": "None",
      "Fits JavaScript": "Yes",
      Retired: "No",
    });

    await go("namespaces/wide");
    await sees("#definition", "First ID");
    assert.deepEqual(await facts("#definition"), {
      Kind: "segment",
      "First ID": "9007199254740993",
      Step: "9,007,199,254,740,995",
      "Max step": "9,007,199,254,740,997",
      "Next unreserved": "9007199254740993",
      "Numbers left": "9,214,364,837,600,034,815",
      "Fail-over gap": "77",
      "Public IDs": "wd_…",
      "Fits JavaScript": "No",
      Retired: "No",
    });

    await go("namespaces/default");
    await sees("#slots", `${site.nodes.length} of 1,024 used`);
    await sees("#slots tr", (await site.call("GET", "/v1/node")).node);
    assert.equal(await page.locator(".slots i").count(), 1024);
    await go("namespaces/typo");
    await sees("#page [role=alert]", "typo");
    assert.equal(await page.locator("#page button:visible").count(), 0);
  });

  test("an ID is drawn, and the snippet that is copied draws the next without holding the secret", async (t) => {
    await site.create("parcels", { kind: "counter", start: "9007199254740993", public: "pcl" });
    await site.create("tickets", { kind: "serial", pattern: "T-{scope}-{n:3}" });
    const { page, sees, click, fill, go, text, complains } = await open(t, site, "#namespaces/parcels");
    async function runCopied() {
      await click("Copy the snippet");
      await sees("#drawing", "Copied");
      const script = await page.evaluate(() => navigator.clipboard.readText());
      const env = { PATH: process.env.PATH, IDS_TOKEN: SECRET };
      return execFileSync("sh", ["-c", script], { env, stdio: "pipe" }).toString().trim();
    }
    await click("Draw an ID");
    await sees("output", "9007199254740993");
    assert.equal(await runCopied(), "9007199254740994");
    await fill({ "As a public ID": true });
    assert.equal((await site.call("GET", `/v1/public/parcels/decode/${await runCopied()}`)).id, "9007199254740995");
    await click("Draw an ID");
    await sees("output", "pcl_");
    await page.locator("#drawing").getByRole("link", { name: "Decode" }).click();
    await sees("#decoded h2", "9007199254740996");

    await go("namespaces/tickets");
    await fill({ Scope: "desk'1" });
    await click("Draw an ID");
    await complains("Scope", "1 to 64 letters");
    await fill({ Scope: "desk1" });
    await click("Draw an ID");
    await sees("output", "T-desk1-001");
    assert.equal(await runCopied(), "T-desk1-002");
    for (const language of ["Java", "Python", "Node", "Go", "Rust"]) {
      await click(language);
      const snippet = await text("#drawing pre");
      assert.match(snippet, /serials\("tickets"\)\??\.next\((ctx, )?"desk1"\)/i);
      assert.ok(snippet.includes(`"${site.url}`) && snippet.includes("IDS_TOKEN"), snippet);
      assert.ok(!(snippet + page.url()).includes(SECRET));
    }
  });
}

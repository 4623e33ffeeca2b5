import assert from "node:assert/strict";
import { test } from "node:test";

import { serve } from "../server.js";
import { newPage, open } from "./browser.js";

const MARKUP = "<img src=x><b>bold</b>";

export function testSafety(site) {
  test("what people and nodes wrote stays text, and nothing comes from elsewhere", async (t) => {
    await site.create("marked", { kind: "serial", pattern: `${MARKUP}{n:3}` });
    await site.create("broken", { kind: "counter" });
    site.sql(`UPDATE snowmint_records SET body = '{"${MARKUP}":1,' || substr(body, 2) WHERE name = 'namespaces/broken'`);
    t.after(() => site.sql("DELETE FROM snowmint_records WHERE name = 'namespaces/broken'"));
    const { node } = await site.call("GET", "/v1/node");
    const origins = new Set();
    async function prepare(page) {
      page.on("request", (request) => origins.add(new URL(request.url()).origin));
      await page.route(/v1\/(node|fleet|namespaces\/default)/, async (route) => {
        const reply = JSON.parse((await (await route.fetch()).text()).replaceAll(node, MARKUP));
        reply.events?.push({ unix_ms: 0, kind: "slot-lost", namespace: null, message: MARKUP });
        await route.fulfill({ json: reply });
      });
    }
    const { page, sees, go, click } = await open(t, site, "", { prepare });
    async function showsAsText(...places) {
      for (const place of places) await sees(place, MARKUP);
      assert.equal(await page.locator("main img, b").count(), 0);
    }
    await sees("#namespaces tr", /broken.*Unreadable/);
    await showsAsText("[data-key=broken]", "[data-key=marked]", "#nodes td", "#events p");
    await go("namespaces/broken");
    await showsAsText("#page .note");
    await go("namespaces/default");
    await showsAsText("#slots td");
    await go("namespaces/marked");
    await click("Draw an ID");
    await showsAsText("#definition", "output");
    await page.locator("#drawing").getByRole("link", { name: "Decode" }).click();
    await showsAsText("#decoded h2");
    await go(`overview?search=${encodeURIComponent(MARKUP)}`);
    await showsAsText("#namespaces [role=status]");
    assert.deepEqual([...origins], [site.url]);
  });

  test("a page of another origin, or of a rebound name, cannot retire a namespace", async (t) => {
    const page = await newPage(t);
    const { url, call } = await serve(t);
    const rebound = url.replace("127.0.0.1", "site.test");
    const neighbour = url.replace("127.0.0.1", "localhost");
    for (const [from, to] of [[rebound, rebound], [neighbour, url]]) {
      await page.goto(`${from}/healthz`);
      const target = `${to}/v1/namespaces/orders/retire`;
      const response = page.waitForResponse(target);
      await page.evaluate((action) => {
        const form = Object.assign(document.createElement("form"), { action, method: "POST" });
        document.body.appendChild(form).submit();
      }, target);
      assert.equal((await response).status(), 403);
      await page.waitForURL(target);
    }
    assert.equal((await call("GET", "/v1/namespaces/orders")).namespace.is_retired, false);
  });
}

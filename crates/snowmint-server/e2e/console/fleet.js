// One story, in order: two nodes at work, a database outage, a crash, and then no node at all.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { eventually, open } from "./browser.js";

const SOME = /^[\d.,]*[1-9][\d.,]*K?$/;

/** Draws from each node until the test ends. */
function keepDrawing(t, site) {
  let isOver = false;
  const loops = site.nodes.map(async ({ call }) => {
    for (; !isOver; await sleep(200)) await call("GET", "/v1/ids/orders?count=20");
  });
  t.after(() => ((isOver = true), Promise.all(loops)));
}

/** Waits for what the page shows, and has it ask often meanwhile. */
const soon = ({ page, hurry }, selector, hasText, count = 1) =>
  eventually(async () => {
    if ((await page.locator(selector, { hasText }).count()) >= count) return true;
    await hurry();
    await sleep(400);
  });

export function testFleet(site) {
  test("behind a balancer, the rate and the reserve are those of both nodes, and are drawn", async (t) => {
    keepDrawing(t, site);
    const tab = await open(t, site, "#namespaces/orders");
    await soon(tab, "#nodes td[data-title='IDs a second']", SOME, 2);
    await tab.sees("#charts figure:first-child .figure", SOME);
    await tab.sees("#charts figure:last-child .figure", /\d.* IDs/);
    await tab.sees("#page .title", "On 2 nodes");
    assert.equal(await tab.page.locator("#charts svg:has(polyline)").count(), 2);
    await tab.click("Retire");
    await tab.sees("dialog", "It is in use on 2 nodes");
    await tab.go("overview");
    await tab.sees("#tiles .figure", SOME);
    await tab.sees("[data-key=orders] .rate", SOME);
    await tab.sees("#tiles", "Live nodes2");
  });

  test("through a store outage nothing is invented, and what nodes hold is still shown and drawn", async (t) => {
    const tab = await open(t, site, "#overview?search=orders");
    const { sees, facts, text, click, fill } = tab;
    const detail = await open(t, site, "#namespaces/orders");
    await sees("#namespaces tr", /orders.*On 2 nodes/);
    await detail.sees("#definition", "segment");
    await site.stopDatabase();
    await Promise.all([tab.hurry(), detail.hurry()]);
    await click("New namespace");
    await fill({ Name: "midway" });
    await click("Create");
    const newcomer = await open(t, site);

    await sees("#tiles", "StoreFailing");
    await sees("#banner", "No word from the store since");
    await sees("#namespaces", "Old: as of");
    await sees("[data-key=orders]", /Unknown≥ [\d.,K]+ IDs/);
    const { "IDs a second": rate, "Live nodes": live } = await facts("#tiles");
    assert.deepEqual([rate, live], ["Unknown", "Unknown"]);
    assert.doesNotMatch(await text("#nodes"), /Live|Silent/);
    await sees("dialog", "The outcome is unknown.");
    await newcomer.sees("#namespaces", /The list cannot be read.*orders.*[\dK] IDs/);
    await detail.sees("#definition", "Old: as of");
    await detail.sees("#nodes tr", /IDs.*Answers/);
    await detail.click("Draw an ID");
    await detail.sees("output", /^\d+$/);

    await site.startDatabase();
    await soon(tab, "#tiles", /StoreAnswering.*Live nodes2/);
    await soon(tab, "#events", "store-recovered");
    await soon(tab, "#banner:empty", "");
    await click("Create");
    await sees("#notice", /midway (was created|already exists)/);
  });

  test("a node that crashed shows as silent, and with none left the balancer's reply is no answer", async (t) => {
    const tab = await open(t, site);
    await tab.sees("#tiles", "Live nodes2");
    const [crashed, last] = site.nodes;
    const { node } = await crashed.call("GET", "/v1/node");
    await crashed.stop("SIGKILL");
    // In place of waiting until it counts as silent.
    site.sql(`UPDATE snowmint_records SET written_ms = written_ms - 60000 WHERE name LIKE 'nodes/%' AND body LIKE '%${node}%'`);
    await soon(tab, "#nodes tr", new RegExp(`${node}.*Unknown.*Silent for 1 min`));
    await tab.sees("#tiles", "Live nodes11 silent");

    await last.stop("SIGKILL");
    await soon(tab, "#banner", /No contact since.*status 502/);
    await soon(tab, "#tiles", /IDs a secondUnknown.*StoreUnknown.*Live nodesUnknown/);
  });
}

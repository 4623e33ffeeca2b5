import assert from "node:assert/strict";
import { test } from "node:test";

import { open } from "./browser.js";

/** Runs in the page. Gives the words that stand on two lines. */
function brokenWords() {
  const broken = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    for (const { 0: word, index } of texts.currentNode.data.matchAll(/\w+/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + word.length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(word);
    }
  }
  return broken;
}

export function testLooks(site) {
  test("at phone width every page fits, and no word is broken", async (t) => {
    const name = "fulfilment.warehouse_transfers.international:reconciliation";
    await site.create(name, { layout: "twitter", public: "transfer" });
    const prepare = (page) => page.setViewportSize({ width: 360, height: 740 });
    const { page, sees, go, click, fill } = await open(t, site, "", { prepare });
    async function fits(selector, text) {
      await sees(selector, text);
      assert.deepEqual(await page.evaluate(brokenWords), [], selector);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, selector);
    }
    await sees("#nodes", "pid");
    await fits("#namespaces", name);
    await click("New namespace");
    await fits("dialog", "Worker range");
    await go(`namespaces/${name}`);
    await fill({ "As a public ID": true });
    await click("Draw an ID");
    await sees("output", "transfer_");
    await fits("#slots", "Slots");
    await click("Retire");
    await fits("dialog", "for good");
    await go("decoder?id=1541815603606036480");
    await fits("#decoded", "twitter");
    await go("planner");
    await fits("#plan", "What it promises");

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(await background(), "rgb(244, 246, 247)");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await background(), "rgb(13, 19, 21)");
  });
}

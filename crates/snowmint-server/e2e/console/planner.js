import assert from "node:assert/strict";
import { test } from "node:test";

import { open } from "./browser.js";

export function testPlanner(site) {
  test("the planner reasons with the figures given, creates its plan, and survives Back", async (t) => {
    const { page, sees, fill, field, click, complains, text } = await open(t, site, "#planner");
    await sees("#plan pre", "--layout standard");
    await fill({ Nodes: "300", "IDs a second, each": "1e7" });
    await sees("#plan:not([inert])", "10,000,000");
    await sees("#plan dd", "341 nodes");
    await sees("#plan .note", "worker-count = 3");

    await fill({ Years: "2,000" });
    await complains("Years", "Choose from 1 to 1,000.");
    await field("Order across nodes").selectOption("time");
    await fill({ Years: "30", Nodes: "1,000,000", "Fit a JavaScript number": true });
    await sees("#planner .note", /no 53 bits/i);
    assert.equal(await text("#plan"), "");

    await fill({ Nodes: "37", "IDs a second, each": "1,234" });
    await sees("#plan:not([inert])", /37.*1,234/);
    const layout = await text("#plan h2 code");
    await click("Create this namespace");
    await fill({ Name: "planned" });
    await click("Create");
    await sees("#definition", new RegExp(`${layout}.*Fits JavaScriptYes`));
    await page.goBack();
    await sees("#plan", /37.*1,234/);
    assert.equal(await field("IDs a second, each").inputValue(), "1,234");
    assert.ok(await field("Fit a JavaScript number").isChecked());
  });
}

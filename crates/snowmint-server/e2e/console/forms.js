import assert from "node:assert/strict";
import { test } from "node:test";

import { open } from "./browser.js";

export function testForms(site) {
  test("a namespace is created by keyboard alone, with its numbers as they were typed", async (t) => {
    const { page, sees, button, field, tabTo, facts } = await open(t, site);
    await tabTo(button("New namespace"));
    await page.keyboard.press("Enter");
    await page.keyboard.type("carts");
    await page.keyboard.press("Tab");
    await page.keyboard.press("ArrowDown");
    for (const number of ["1,000", "9007199254740993", "1e17"]) {
      await page.keyboard.press("Tab");
      await page.keyboard.insertText(number);
    }
    await sees("dialog", "That is 100,000,000,000,000,000.");
    await tabTo(field("Fail-over gap"));
    await page.keyboard.type("1e6\n");
    await sees("#notice", "carts was created.");
    await sees("#definition", "First ID");
    const shown = await facts("#definition");
    assert.deepEqual(
      ["First ID", "Step", "Max step", "Fail-over gap"].map((name) => shown[name]),
      ["1000", "9,007,199,254,740,993", "100,000,000,000,000,000", "1,000,000"],
    );
  });

  test("each refusal stands at its field, and a name that is taken says so", async (t) => {
    const { page, sees, click, fill, field, complains, text } = await open(t, site);
    await click("New namespace");
    await fill({ Name: "fresh" });
    const refusals = [
      ["snowflake", "Name", "x".repeat(129), "129 characters"],
      ["snowflake", "Name", "a/b", "cannot hold “/”"],
      ["snowflake", "Name", "..", "starts with a letter"],
      ["snowflake", "Name", "orders", "already exists"],
      ["snowflake", "Layout", "epoch", "not a layout"],
      ["snowflake", "Tick", "soon", "not a duration"],
      ["snowflake", "Epoch", "2290-01-01", "in the future"],
      ["snowflake", "Worker range", "some", "512-1023"],
      ["segment", "First ID", "1.000", "whole number"],
      ["segment", "Step", "1e19", "Choose from 1 to 9,223,372,036,854,775,807"],
      ["segment", "Prefix of public IDs", "a".repeat(17), "1 to 16"],
      ["serial", "Pattern", "{YYYY}-{n:6}", "{yyyy}"],
    ];
    for (const [kind, label, value, message] of refusals) {
      await field("Kind").selectOption(kind);
      await fill({ [label]: value });
      await page.keyboard.press("Enter");
      await complains(label, message);
      assert.equal(await field(label).inputValue(), value);
      assert.doesNotMatch(await text("dialog"), /JSON|v1\//);
      await fill({ [label]: label === "Name" ? "fresh" : "" });
    }
    await field("Kind").selectOption("segment");
    await fill({ Name: "orders" });
    await click("Create");
    await sees("#notice", "orders already exists, with the same definition.");
  });

  test("a form shows that it is busy, ignores a reply after Cancel, and admits an unknown outcome", async (t) => {
    const { page, sees, click, fill, field, hold } = await open(t, site);
    const sent = [];
    page.on("request", (request) => request.method() === "PUT" && sent.push(request.url()));
    const late = await hold("PUT", /namespaces\/late/);
    await click("New namespace");
    await fill({ Name: "late" });
    await page.keyboard.press("Enter");
    await sees("dialog button[aria-disabled=true]", "Creating…");
    await page.keyboard.press("Enter");
    await click("Cancel");
    await sees("#notice", "The change may still be made.");

    const lost = await hold("PUT", /namespaces\/lost/);
    await click("New namespace");
    await fill({ Name: "lost" });
    await late.release();
    assert.deepEqual([await field("Name").inputValue(), new URL(page.url()).hash, sent.length], ["lost", "", 1]);

    lost.lose();
    await click("Create");
    await sees("dialog", "The outcome is unknown.");
    await click("Create");
    await sees("#notice", "lost already exists");
  });
}

import assert from "node:assert/strict";
import { test } from "node:test";

import { open } from "./browser.js";

export function testChanges(site) {
  const stored = async (name) => (await site.call("GET", `/v1/namespaces/${name}`)).namespace;

  test("altering sends only what was changed, and a prefix needs consent", async (t) => {
    await site.create("crates", { kind: "segment" });
    const { sees, click, fill, complains } = await open(t, site, "#namespaces/crates");
    await click("Alter");
    await click("Alter");
    await sees("dialog", "Nothing is changed yet.");
    await site.call("PATCH", "/v1/namespaces/crates", { failover_gap: 5 });
    await fill({ Step: "2e3", "Prefix of public IDs": "crt" });
    await click("Alter");
    await complains("This prefix is for good", "Tick this");
    await fill({ "This prefix is for good": true });
    await click("Alter");
    await sees("#notice", "crates was altered.");
    await sees("#definition", /Step2,000.*Fail-over gap5Public IDscrt_…/);
  });

  test("advancing says what it skips, needs consent, and refuses an ID that looks rounded", async (t) => {
    await site.create("legacy", { kind: "counter" });
    await site.create("bills", { kind: "serial", pattern: "B-{scope}-{n:3}" });
    const { page, sees, click, fill, go, complains } = await open(t, site, "#namespaces/legacy");
    await click("Advance");
    await fill({ "Advance past": "9.0072E+15" });
    await click("Advance");
    await complains("Advance past", "looks rounded");
    await complains("The skipped numbers are gone for good", "Tick this");
    await fill({ "Advance past": "9,007,199,254,740,993", "The skipped numbers are gone for good": true });
    await sees("dialog", "This skips 9,007,199,254,740,993 unreserved numbers.");
    await click("Advance");
    await sees("#definition", "Advanced past9007199254740993");
    assert.deepEqual((await site.call("GET", "/v1/ids/legacy")).ids, ["9007199254740994"]);

    await page.route(/bills\/advance/, async (route) => {
      await route.fetch();
      await route.fulfill({ status: 202, json: { lagging_nodes: ["ids-c"] } });
    });
    await go("namespaces/bills");
    await sees("#definition", "B-{scope}");
    await click("Advance");
    await fill({ "Advance past": "B-a-041\n\nB-b-007\n", "The skipped numbers are gone for good": true });
    await click("Advance");
    await sees("#notice", "may still issue what they hold: ids-c");
    assert.deepEqual((await site.call("GET", "/v1/ids/bills?scope=b")).ids, ["B-b-008"]);
  });

  test("retiring needs the name typed, and deleting only a namespace that was never used", async (t) => {
    for (const name of ["ordres", "coupons"]) await site.create(name, { kind: "counter" });
    const { page, sees, click, fill, go, complains } = await open(t, site, "#namespaces/coupons");
    await click("Delete");
    await site.call("GET", "/v1/ids/coupons");
    await click("Delete");
    await sees("dialog .note.bad", "coupons");
    await click("Cancel");

    await click("Retire");
    await fill({ "Type its name to confirm": "coupon" });
    await click("Retire for good");
    await complains("Type its name to confirm", "That is not coupons.");
    assert.equal((await stored("coupons")).is_retired, false);
    await fill({ "Type its name to confirm": "coupons" });
    await click("Retire for good");
    await sees("#definition", "RetiredYes");
    assert.equal(await page.locator("#page button:visible").count(), 0);

    await go("namespaces/ordres");
    await click("Delete");
    await click("Delete");
    await sees("#notice", "ordres was deleted.");
    await sees("#namespaces tr", /coupons.*Retired/);
    assert.equal(await page.getByRole("link", { name: "ordres" }).count(), 0);
    assert.equal(await stored("ordres"), undefined);
  });
}

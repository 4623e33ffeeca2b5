import assert from "node:assert/strict";
import { test } from "node:test";

import { open } from "./browser.js";

export function testList(site) {
  test("the list is searched and paged, keeps both in its address, and drops a row that is gone", async (t) => {
    site.sql(`
      WITH RECURSIVE numbers (n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM numbers WHERE n < 599)
      INSERT INTO snowmint_records (name, version, body, written_ms)
        SELECT 'namespaces/zone.Tenant-' || n, version, body, written_ms
        FROM snowmint_records, numbers WHERE name = 'namespaces/orders'`);
    t.after(() => site.sql("DELETE FROM snowmint_records WHERE name LIKE 'namespaces/zone.%'"));
    const { page, sees, fill, click, field, tabTo, hurry, hold } = await open(t, site);
    const names = () => page.locator("#namespaces td a").allTextContents();
    await sees("#namespaces", "25 of 502");
    assert.equal((await names()).length, 25);

    const slow = await hold("GET", /contains=tenant-1&/);
    await fill({ "Search by name": "tenant-1" });
    await slow.answered;
    await fill({ "Search by name": "tenant-3" });
    await sees("#namespaces", "25 of 100 that hold “tenant-3”");
    await slow.release();
    assert.equal((await names())[0], "zone.Tenant-300");
    for (const [turn, first] of [["Next", 325], ["Next", 350], ["Previous", 325]]) {
      await click(turn);
      await sees("#namespaces tbody tr:first-child", `zone.Tenant-${first}`);
    }

    const link = page.getByRole("link", { name: /Tenant-327/ });
    await field("Search by name").focus();
    await tabTo(link);
    site.sql("DELETE FROM snowmint_records WHERE name = 'namespaces/zone.Tenant-326'");
    await hurry();
    await sees("#namespaces", "25 of 99");
    assert.deepEqual((await names()).slice(0, 2), ["zone.Tenant-325", "zone.Tenant-327"]);
    await page.keyboard.press("Enter");
    await sees("h1", "zone.Tenant-327");
    assert.equal(await page.evaluate(() => scrollY), 0);

    await page.goBack();
    await sees("#namespaces tbody tr:first-child", "zone.Tenant-325");
    assert.equal(await field("Search by name").inputValue(), "tenant-3");
    await fill({ "Search by name": "nothing" });
    await sees("#namespaces", "No name holds “nothing”.");
    assert.deepEqual(await names(), []);
  });
}

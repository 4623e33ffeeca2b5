import assert from "node:assert/strict";
import { test } from "node:test";

import { open } from "./browser.js";

const STANDARD_EPOCH_MS = Date.UTC(2026, 0, 1);

/** An ID of the standard layout, of worker 5 and sequence 3. */
const idAt = (unixMs) => (BigInt(unixMs - STANDARD_EPOCH_MS) << 22n) + (5n << 12n) + 3n;

async function openDecoder(t, site) {
  const tab = await open(t, site, "#decoder");
  async function decode(id, namespace = "") {
    await tab.fill({ Namespace: namespace, ID: id });
    await tab.page.keyboard.press("Enter");
  }
  return { ...tab, decode, isEmpty: async () => (await tab.text("#decoded")) === "" };
}

export function testDecoder(site) {
  test("the decoder reads IDs as they are pasted, and claims only what they hold", async (t) => {
    const { page, sees, decode, complains, facts, text } = await openDecoder(t, site);
    for (const pasted of ['"123"', '"123",', "123,", '["123"]', "0x7b"]) {
      await decode(pasted, "default");
      await sees("#decoded h2", /^123$/);
    }
    const id = idAt(Date.UTC(2026, 8, 17, 1, 2, 3, 4));
    await decode(`${id}`, "default");
    await sees("#decoded dl", /2026-09-17 01:02:03.004 UTC.*worker5sequence3/);
    assert.equal((await page.locator(".bits i").allTextContents()).join(""), id.toString(2).padStart(63, "0"));
    assert.equal(await page.locator("#decoded .note").count(), 0);

    await decode(`${idAt(Date.now() + 400 * 86_400_000)}`, "default");
    await sees("#decoded .note.warning", /future|ahead/);
    await decode("1.2E+18", "default");
    await complains("ID", "rounded");
    await decode("123", "typo");
    await complains("Namespace", "typo");
    await decode(`${id}`, "orders");
    await sees("#decoded", "hold no time");
    assert.deepEqual(await facts("#decoded"), {});

    await decode("1541815603606036480");
    await sees("#decoded summary", "twitter 2022-06-28 16:07:40.105 UTC");
    const times = (await page.locator("#decoded summary").allTextContents()).map((it) => it.replace(/^\S+ /, ""));
    assert.deepEqual(times, times.toSorted().toReversed());
    await decode("48211");
    await sees("#decoded .note.warning", "");
    assert.doesNotMatch(await text("#decoded"), /UTC/);
  });

  test("the decoder finds the namespace of a public ID or a serial number", async (t) => {
    await site.create("users", { public: "usr" });
    await site.create("order-no", { kind: "serial", pattern: "SO.{scope}/{yyyy}{MM}-{n:4}" });
    const { public_id } = await site.call("GET", `/v1/public/users/encode/${idAt(Date.UTC(2026, 1, 1))}`);
    const { sees, decode, complains } = await openDecoder(t, site);
    await decode(`"${public_id.toUpperCase()}",`);
    await sees("#decoded", /users.*2026-02-01 00:00:00 UTC/);
    await decode(public_id.slice(0, -1));
    await complains("ID", "25 characters follow");
    await decode('"SO.shop42/202603-0017",');
    await sees("#decoded", /order-no.*scopeshop42period2026-03number17/);
  });

  test("the decoder's state is in its address, and no result outlives its question", async (t) => {
    const { page, sees, fill, field, decode, hold, isEmpty } = await openDecoder(t, site);
    await decode("111", "default");
    await sees("#decoded h2", "111");
    assert.equal(new URL(page.url()).hash, "#decoder?id=111&namespace=default");
    await fill({ ID: "1112" });
    assert.ok(await isEmpty());

    const slow = await hold("GET", /v1\/decode\?id=222/);
    await decode("222", "default");
    await slow.answered;
    await decode("333", "default");
    await sees("#decoded h2", "333");
    await slow.release();
    assert.equal(await page.locator("#decoded h2").textContent(), "333");

    const asked = [];
    page.on("request", (request) => request.url().includes("v1/decode") && asked.push(request.url()));
    await decode("  ", "default");
    await page.waitForURL(/#decoder\?namespace=default$/);
    assert.ok(await isEmpty());
    await page.goBack();
    await sees("#decoded h2", "333");
    assert.deepEqual([await field("ID").inputValue(), asked.length], ["333", 1]);
  });
}

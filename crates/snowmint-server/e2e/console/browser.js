// The browser, and a tab of the console with short words for what tests do in it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

import { chromium } from "playwright-core";

import { SECRET } from "../server.js";

const PATIENCE_MS = 60_000;

/** Each saves CPU: no emulated graphics card, and no processes for pages that no test opens. */
const THRIFTY = [
  "--disable-gpu",
  "--disable-software-rasterizer",
  "--disable-features=SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PreloadTopChromeWebUI,RenderDocument",
  "--disable-site-isolation-trials",
  "--process-per-site",
];

let browser;
let context;

export async function startBrowser() {
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
    // A name that leads to the server, as it does after DNS rebinding.
    args: ["--no-proxy-server", "--host-resolver-rules=MAP site.test 127.0.0.1", ...THRIFTY],
  });
  context = await browser.newContext({ viewport: { width: 900, height: 600 }, permissions: ["clipboard-read", "clipboard-write"] });
}

export const stopBrowser = () => browser.close();

export async function eventually(isSo) {
  for (const start = Date.now(); !(await isSo()); await sleep(50)) {
    assert.ok(Date.now() - start < PATIENCE_MS, `never true: ${isSo}`);
  }
}

/** A page on which an uncaught error or a breach of the content policy fails the test. */
export async function newPage(t, hasOwnClock) {
  // All pages of a context share one clock.
  const page = await (hasOwnClock ? browser : context).newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  if (hasOwnClock) await page.clock.install();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  t.after(async () => {
    await page.unrouteAll({ behavior: "ignoreErrors" });
    await page.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/** Opens the console at `address`, signed in with `secret`. `prepare` gets the page before it loads. */
export async function open(t, site, address = "", { secret = SECRET, prepare, hasOwnClock } = {}) {
  const page = await newPage(t, hasOwnClock);
  await page.addInitScript((secret) => {
    if (secret && !window.name) sessionStorage.setItem("snowmint-token", secret);
    window.name = "opened";
  }, secret);
  await prepare?.(page);
  await page.goto(`${site.url}/${address}`);
  return tabOf(page);
}

function tabOf(page) {
  const field = (label) => page.getByLabel(label, { exact: true }).filter({ visible: true }).last();
  const button = (name) => page.getByRole("button", { name, exact: true }).last();
  const text = (selector) => page.locator(selector).first().textContent();

  async function sees(selector, hasText) {
    await page.locator(selector, { hasText }).first().waitFor().catch(async (error) => {
      throw new Error(`${error.message}\nThe page reads: ${await page.locator("body").innerText()}`);
    });
  }

  return {
    page,
    field,
    button,
    text,
    sees,
    click: (name) => button(name).click(),
    go: (address) => page.evaluate((address) => (location.hash = address), address),
    /** Has the page ask again now, as it does when its tab comes back, rather than in a few seconds. */
    hurry: () => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange"))),

    /** Fills in fields by their labels. `true` ticks a box. */
    async fill(values) {
      for (const [label, value] of Object.entries(values)) {
        await (value === true ? field(label).check() : field(label).fill(value));
      }
    },

    /** Waits until the field is marked as wrong, with such a message as its description. */
    async complains(label, message) {
      await sees(`#${(await field(label).getAttribute("aria-describedby")).split(" ")[0]}`, message);
      assert.equal(await field(label).getAttribute("aria-invalid"), "true");
    },

    /** The names and values in a list of facts. */
    facts: (selector) =>
      page.$$eval(`${selector} dt`, (names) =>
        Object.fromEntries(names.map((name) => [name.textContent, name.nextSibling.textContent])),
      ),

    /** Presses Tab until `target` has the focus. */
    async tabTo(target) {
      await target.waitFor();
      for (let presses = 0; presses < 40; presses++) {
        if (await target.evaluate((element) => element === document.activeElement)) return;
        await page.keyboard.press("Tab");
      }
      assert.fail(`the keyboard does not reach ${target}`);
    },

    /** Lets the next matching request reach the server, and keeps its reply until `release`. */
    async hold(method, pattern) {
      let release;
      let isTaken = false;
      const released = new Promise((resolve) => (release = resolve));
      let onAnswer;
      const answered = new Promise((resolve) => (onAnswer = resolve));
      await page.route(pattern, async (route) => {
        if (isTaken || route.request().method() !== method) return route.fallback();
        isTaken = true;
        const response = await route.fetch();
        onAnswer(route.request());
        await ((await released) === "lost" ? route.abort() : route.fulfill({ response }));
      });
      return {
        answered,
        lose: () => release("lost"),
        /** Returns once the page has had its chance to act on the reply. */
        async release() {
          const request = await answered;
          release();
          await (await request.response()).finished();
          await page.evaluate(() => fetch("healthz").then((reply) => reply.text()));
        },
      };
    },
  };
}

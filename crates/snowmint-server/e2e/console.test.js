import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { SECRET, WITH_TOKENS, serve } from "./server.js";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim(),
  // A name that leads to the server, as it does after DNS rebinding.
  args: ["--no-proxy-server", "--host-resolver-rules=MAP site.test 127.0.0.1"],
});
after(() => browser.close());

/** A page on which any uncaught error or breach of the content policy fails the test. */
async function newPage(t, options) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

async function open(t, path = "", flags = []) {
  const page = await newPage(t);
  const server = await serve(t, flags);
  await page.goto(`${server.url}/${path}`);
  const sees = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
  return { page, sees, ...server };
}

/** Presses Tab until `target` has the focus. */
async function tabTo(page, target) {
  await target.waitFor();
  for (let presses = 0; presses < 30; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`the keyboard does not reach ${target}`);
}

test("the overview shows rates, health, and who holds which slot", async (t) => {
  const { page, sees, call } = await open(t);
  await sees("#readiness", "Ready");
  await page.getByRole("button", { name: "default" }).click();
  await sees("#detail", "1 of 1,024 slots used");
  await sees("#detail tr", (await call("GET", "/v1/node")).node);
  assert.equal(await page.locator(".slots i").count(), 1024);
  assert.equal(await page.locator(".slots i.good").count(), 1);

  await call("GET", "/v1/ids/default?count=5000");
  await sees("#tiles", "5,000 since it started");
  const line = page.locator("tr", { hasText: "default" }).locator("polyline");
  assert.match(await line.getAttribute("points"), /,2\.0/);
  await call("POST", "/v1/namespaces/orders/retire");
  await sees("#namespaces tr", /orders.*Retired/);
});

test("of many namespaces it shows a page, and a filter finds the others", async (t) => {
  const { page, sees, call } = await open(t);
  await sees("#namespaces", "default");
  assert.ok(await page.locator("#filter").isHidden());
  for (let index = 100; index < 305; index++) await call("PUT", `/v1/namespaces/tenant-${index}`);
  await page.reload();
  await sees("#namespaces", "tenant-100");
  assert.equal(await page.locator("#namespaces tbody tr").count(), 200);
  await page.getByLabel("that start with").fill("tenant-30");
  await page.keyboard.press("Enter");
  await sees("#namespaces", "tenant-304");
  assert.equal(await page.locator("#namespaces tbody tr").count(), 5);
});

test("a namespace is created by keyboard alone, and the focus outlives a refresh", async (t) => {
  const { page, sees, call } = await open(t);
  await tabTo(page, page.getByRole("button", { name: "New namespace" }));
  await page.keyboard.press("Enter");
  await page.keyboard.type("no good\n");
  await sees("dialog [role=alert]", "is not a namespace name");

  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.type("carts");
  await tabTo(page, page.getByLabel("Kind"));
  await page.keyboard.press("ArrowDown");
  await tabTo(page, page.getByLabel("First ID"));
  await page.keyboard.type("9007199254740993\n");
  await sees("#detail", /carts.*segment.*9007199254740993/);
  assert.deepEqual((await call("GET", "/v1/ids/carts")).ids, ["9007199254740993"]);

  await tabTo(page, page.getByRole("button", { name: "orders" }));
  await page.waitForResponse(/v1\/store/);
  await page.keyboard.press("Enter");
  await sees("#detail h2", "orders");
});

test("a gap is given where it applies, and a recovery shows with what it skipped", async (t) => {
  const { page, sees, call } = await open(t);
  await sees("#failover", /Protected.*Generation0Policyskip/);
  await page.getByRole("button", { name: "New namespace" }).click();
  const gap = page.getByLabel("Numbers to skip");
  assert.equal(await gap.isVisible(), false);
  await page.getByLabel("Never reuse a worker").check();
  await gap.fill("5000");
  await page.getByLabel("Kind").selectOption("counter");
  await page.locator("dialog [name=name]").fill("tickets");
  await page.keyboard.press("Enter");
  await sees("#detail", /tickets.*gap is 5,000/);

  await call("POST", "/v1/store/recover");
  await call("PATCH", "/v1/store", { failover_policy: "trust" });
  assert.deepEqual((await call("GET", "/v1/ids/tickets")).ids, ["5001"]);
  await sees("#failover", /Trusted.*Generation1, since.*recover was run.*Policytrust/);
  await sees("#detail", "It last skipped 1 to 5000.");
  await page.getByRole("button", { name: "default" }).click();
  await sees("#detail", "It last skipped ID time up to");
});

test("the decoder draws every bit of an ID that a number would round", async (t) => {
  const { page, sees } = await open(t, "#decoder");
  await page.getByRole("option", { name: "default" }).waitFor({ state: "attached" });
  const id = (1n << 60n) + (5n << 12n) + 3n;
  await page.getByRole("textbox").fill(`${id}`);
  await page.keyboard.press("Enter");
  await sees("#decoded dl", /2034-09-17.*worker5sequence3/);
  const digits = await page.locator("#decoded .bits i").allTextContents();
  assert.equal(digits.join(""), id.toString(2).padStart(63, "0"));

  await page.getByRole("textbox").fill("1.2E+18");
  await page.keyboard.press("Enter");
  await sees("#decoder [role=alert]", "rounded");
  await page.getByRole("button", { name: "Draw a new one" }).click();
  await sees("#decoded dl", "worker0");
});

test("a namespace gets public IDs in the form, and the decoder knows one that is pasted", async (t) => {
  const { page, sees, call } = await open(t);
  await page.locator("#new").click();
  await page.getByLabel("Name", { exact: true }).fill("carts");
  await page.locator("#creation [name=kind]").selectOption("counter");
  await page.getByLabel("Prefix of public IDs").fill("crt");
  await page.keyboard.press("Enter");
  await sees("#detail", "Its public IDs start with crt_.");

  const { public_id } = await call("GET", "/v1/public/carts/encode/9007199254740993");
  await page.locator("a[href='#decoder']").click();
  await page.locator("#decoder [name=id]").fill(public_id.toUpperCase());
  await page.keyboard.press("Enter");
  await sees("#decoded", "9007199254740993");
  await page.locator("#decoder [name=id]").fill(public_id.slice(0, -1));
  await page.keyboard.press("Enter");
  await sees("#decoder [role=alert]", "25 characters follow");
  await page.getByRole("button", { name: "Draw a new one" }).click();
  await sees("#decoded h2", /^1$/);
});

test("a serial is created, drawn from and decoded, and its pattern stays text", async (t) => {
  const { page, sees } = await open(t);
  await page.locator("#new").click();
  await page.getByLabel("Name", { exact: true }).fill("tickets");
  await page.locator("#creation [name=kind]").selectOption("serial");
  await page.getByLabel("Pattern").fill('<b>&"\\{scope}/{n:3}');
  await page.keyboard.press("Enter");
  await sees("#detail dl", '<b>&"\\{scope}/{n:3}');

  await page.locator("a[href='#decoder']").click();
  await page.locator("#decoder [name=namespace]").selectOption("tickets");
  await page.getByLabel("Scope to draw in").fill("shop42");
  await page.getByRole("button", { name: "Draw a new one" }).click();
  await sees("#decoded h2", '<b>&"\\shop42/001');
  await sees("#decoded dl", "scopeshop42");
  assert.equal(await page.locator("#decoded b, #detail b, #namespaces b").count(), 0);
});

test("the planner follows the needs, and says when they cannot be met", async (t) => {
  const { page, sees } = await open(t, "#planner");
  await sees("#plan pre", "--layout standard");
  await page.locator("#planner").getByLabel("Fit a JavaScript number").check();
  await page.getByLabel("Order across nodes").selectOption("time");
  await page.getByRole("spinbutton", { name: "Nodes" }).fill("1000000");
  await page.keyboard.press("Enter");
  await sees("#planner [role=alert]", "no 53 bits");
});

test("a token is asked for, and decides what is shown", async (t) => {
  const { page, sees } = await open(t, "", WITH_TOKENS);
  const signIn = async (secret) => {
    await page.getByLabel("Token").fill(secret);
    await page.keyboard.press("Enter");
  };
  await signIn("wrong");
  await sees("#sign-in [role=alert]", "not one that this server knows");
  await signIn("test-secret-for-orders");
  await sees("#detail h2", "orders");
  assert.deepEqual(await page.locator("#namespaces button").allTextContents(), ["orders"]);
  await page.getByRole("button", { name: "Forget token" }).click();
  await signIn(SECRET);
  await sees("#namespaces", "default");
});

test("a holder's name and an event's message stay text", async (t) => {
  const { page, sees, call } = await open(t);
  const { node } = await call("GET", "/v1/node");
  const markup = "<img src=x onerror=alert(1)><b>bold</b>";
  await page.route(/v1\/(node|namespaces\/default)/, async (route) => {
    const reply = JSON.parse((await (await route.fetch()).text()).replaceAll(node, markup));
    reply.events?.push({ unix_ms: 0, kind: "slot-lost", namespace: null, message: markup });
    await route.fulfill({ json: reply });
  });
  await page.getByRole("button", { name: "default" }).click();
  for (const place of ["#node", "#detail td", "#events p"]) await sees(place, markup);
  assert.equal(await page.locator("main img, b").count(), 0);
  await page.unrouteAll({ behavior: "wait" });
});

test("while the store is out, what this node holds is still shown", async (t) => {
  const page = await newPage(t);
  const refusal = { status: 503, contentType: "application/problem+json", body: '{"detail":"out"}' };
  await page.route(/v1\/(namespaces|store)/, (route) => route.fulfill(refusal));
  await page.goto((await serve(t)).url);
  await page.locator("#namespaces tr", { hasText: /default.*Ready/ }).waitFor();
  assert.match(await page.locator("#nodes").textContent(), /Unknown/);
});

test("a server that has gone is not shown as ready", async (t) => {
  const { sees, stop } = await open(t);
  await sees("#readiness", "Ready");
  await stop();
  await sees("#readiness", "No contact");
});

test("it follows the dark setting, and fits a phone", async (t) => {
  const page = await newPage(t, { colorScheme: "dark", viewport: { width: 390, height: 800 } });
  await page.goto((await serve(t)).url);
  await page.getByRole("button", { name: "default" }).click();
  await page.locator(".slots").waitFor();
  const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(background, "rgb(13, 19, 21)");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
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

test("unreadable namespaces are shown beside the others, with their problems as text", async (t) => {
  const folder = mkdtempSync(`${tmpdir()}/snowmint-`);
  const page = await newPage(t);
  const { url } = await serve(t, [], `sqlite://${folder}/ids.db`);
  t.after(() => rmSync(folder, { recursive: true }));
  const damage = `
    UPDATE snowmint_records SET body = '{"kind":' WHERE name = 'namespaces/orders';
    UPDATE snowmint_records SET body = '{"<img src=x>":1,' || substr(body, 2)
      WHERE name = 'namespaces/big'`;
  const run = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 60).executescript(sys.argv[2])";
  execFileSync("python3", ["-c", run, `${folder}/ids.db`, damage]);

  await page.goto(url);
  for (const text of [/orders.*Unreadable/, /big.*Unreadable.*<img src=x>/, /default.*Ready/]) {
    await page.locator("#namespaces tr", { hasText: text }).waitFor();
  }
  await page.getByRole("button", { name: "big" }).click();
  await page.locator("#detail", { hasText: "<img src=x>" }).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
});

import assert from "node:assert/strict";
import { test } from "node:test";

import { eventually, open } from "./browser.js";

export function testSignIn(site) {
  test("a token shows its name and scopes, is offered what it may do, and is told why it ended", async (t) => {
    const { page, sees, fill, click, go, complains, hurry } = await open(t, site, "#namespaces/orders", { secret: "" });
    const offers = () => page.locator("#page button:visible:not(.tabs *, .copier *)").allTextContents();
    async function signIn(secret) {
      await fill({ Token: secret });
      await page.keyboard.press("Enter");
    }
    await signIn("“test-secret-for-orders”");
    await complains("Token", "curly quotes");
    await signIn('"test-secret-for-orders"');
    await sees("#sign-in", "without the quotes");
    await signIn("wrong");
    await sees("#sign-in", "not one that this server knows");

    await signIn(" test-secret-for-orders ");
    await sees("#caller", "orders · draw in orders");
    await sees("#definition", "segment");
    assert.deepEqual(await offers(), ["Draw an ID"]);
    await go("overview");
    await sees("#namespaces", "1 of 1");
    assert.deepEqual(await offers(), []);
    await go("planner");
    await sees("#plan", "This token may not create it.");
    await go("namespaces/orders");
    await click("Sign out");
    await sees("#sign-in", "You signed out.");
    assert.equal(await page.evaluate(() => sessionStorage.length), 0);

    await signIn("test-secret-for-keepers");
    await sees("#caller", "keeper · admin in orders, cart.*");
    await sees("#drawing", "This token may not draw IDs.");
    assert.deepEqual(await offers(), ["Alter", "Advance", "Retire", "Delete"]);
    await click("Alter");
    site.changeTokens((text) => text.replace("for-keepers", "for-successors"));
    await eventually(async () => (await hurry(), page.locator("#sign-in").isVisible()));
    await sees("#sign-in", "no longer accepts the token “keeper”");
    assert.equal(await page.locator("dialog[open], #definition, #caller strong").count(), 0);
  });
}

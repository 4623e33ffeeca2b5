import { equal } from "node:assert/strict";
import { test } from "node:test";
// In this file it compiles to `require`.
import { Client, SnowmintError } from "snowmint";

test("import and require give the same classes", async () => {
  const imported = await import("snowmint");
  equal(imported.Client, Client);
  equal(imported.SnowmintError, SnowmintError);
});

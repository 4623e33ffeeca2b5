// The console in Chromium. One browser and two sites serve all tests, since starting them is what costs.

import { after, before, describe } from "node:test";

import { startBrowser, stopBrowser } from "./console/browser.js";
import { testChanges } from "./console/changes.js";
import { testDecoder } from "./console/decoder.js";
import { testDoubt } from "./console/doubt.js";
import { testFigures } from "./console/figures.js";
import { testFleet } from "./console/fleet.js";
import { testForms } from "./console/forms.js";
import { testList } from "./console/list.js";
import { testLooks } from "./console/looks.js";
import { testNamespacePage } from "./console/namespace.js";
import { testPlanner } from "./console/planner.js";
import { testSafety } from "./console/safety.js";
import { testSignIn } from "./console/sign-in.js";
import { FleetSite, SqliteSite } from "./console/sites.js";

const ON_EACH_SITE = [testList, testNamespacePage, testChanges, testForms, testSignIn, testDecoder, testPlanner];

function describeSite(title, site, suites) {
  describe(title, () => {
    before(() => site.start());
    after(() => site.stop());
    for (const suite of suites) suite(site);
  });
}

before(startBrowser);
after(stopBrowser);

describe("the arithmetic", testFigures);
describeSite("on SQLite", new SqliteSite(), [...ON_EACH_SITE, testLooks, testSafety, testDoubt]);
describeSite("on PostgreSQL, with two nodes behind nginx", new FleetSite(), [...ON_EACH_SITE, testFleet]);

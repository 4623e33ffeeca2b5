// Builds dist/. npm runs this before it packs or links the folder, but installs no compiler first.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, rmSync } from "node:fs";
import process from "node:process";

const node = (...words) => execFileSync(process.execPath, words, { stdio: ["ignore", 2, 2] });
const compiler = "node_modules/typescript/bin/tsc";

if (!existsSync(compiler)) {
  // The flags of the npm command that started this one are inherited, unless they are overridden.
  const flags = ["--include=dev", "--ignore-scripts", "--no-global", "--no-dry-run", "--no-audit"];
  node(process.env.npm_execpath, "ci", "--prefix", process.cwd(), ...flags);
}
rmSync("dist", { recursive: true, force: true });
node(compiler);
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) {
  copyFileSync(`../../${licence}`, `dist/${licence}`);
}

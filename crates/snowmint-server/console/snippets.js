// Whole programs that draw one ID. A token's secret comes from the environment, never from here.

/**
 * Names, scopes and URLs hold no character that any of these languages must escape.
 * @typedef {object} Wish
 * @property {string} url
 * @property {string} name
 * @property {boolean} needsToken
 * @property {string} [scope] For a serial. It is empty if the pattern has none.
 * @property {boolean} [isPublic]
 */

/** @param {...(string | false | undefined)} all */
const lines = (...all) => all.filter((line) => typeof line === "string").join("\n");

/** @param {Wish} wish */
function curl({ url, name, needsToken, scope, isPublic }) {
  const query = scope ? `?scope=${scope}` : isPublic ? "?format=public" : "";
  return lines(
    "curl --fail-with-body -H 'Accept: text/plain' \\",
    needsToken && '  -H "Authorization: Bearer $IDS_TOKEN" \\',
    `  '${url}/v1/ids/${name}${query}'`,
  );
}

/** @param {Wish} wish */
function java({ url, name, needsToken, scope, isPublic }) {
  const isSerial = scope !== undefined;
  return lines(
    "import io.snowmint.client.Client;",
    "",
    "public class Draw {",
    "  public static void main(String[] arguments) {",
    `    var builder = Client.builder("${url}");`,
    needsToken && '    builder.token(System.getenv("IDS_TOKEN"));',
    "    try (Client client = builder.build()) {",
    isSerial
      ? `      String id = client.serials("${name}").next("${scope}");`
      : `      long id = client.generator("${name}").nextId();`,
    `      System.out.println(${isPublic ? `client.publicIds("${name}").encode(id)` : "id"});`,
    "    }",
    "  }",
    "}",
  );
}

/** @param {Wish} wish */
function python({ url, name, needsToken, scope, isPublic }) {
  return lines(
    needsToken && "import os\n",
    "import snowmint",
    "",
    needsToken && 'token = os.environ["IDS_TOKEN"]',
    `client = snowmint.Client(["${url}"]${needsToken ? ", token=token" : ""})`,
    scope === undefined ? `id = client.generator("${name}").next_id()` : `id = client.serials("${name}").next("${scope}")`,
    `print(${isPublic ? `client.public_ids("${name}").encode(id)` : "id"})`,
  );
}

/** @param {Wish} wish */
function node({ url, name, needsToken, scope, isPublic }) {
  const call = scope === undefined ? `generator("${name}").nextIdString()` : `serials("${name}").next("${scope}")`;
  return lines(
    'import { Client } from "snowmint";',
    "",
    needsToken && "const token = process.env.IDS_TOKEN;",
    `const client = new Client(["${url}"]${needsToken ? ", { token }" : ""});`,
    `const id = await client.${call};`,
    `console.log(${isPublic ? `await client.publicIds("${name}").encode(id)` : "id"});`,
  );
}

/** @param {Wish} wish */
function go({ url, name, needsToken, scope, isPublic }) {
  const check = "\tif err != nil {\n\t\tlog.Fatal(err)\n\t}";
  const call = scope === undefined ? `Generator("${name}").NextID(ctx)` : `Serials("${name}").Next(ctx, "${scope}")`;
  return lines(
    'package main\n\nimport (\n\t"context"\n\t"fmt"\n\t"log"',
    needsToken && '\t"os"',
    '\n\t"snowmint.invalid/snowmint"\n)\n',
    "func main() {",
    "\tclient, err := snowmint.NewClient(snowmint.Config{",
    needsToken ? `\t\tURLs:  []string{"${url}"},\n\t\tToken: os.Getenv("IDS_TOKEN"),` : `\t\tURLs: []string{"${url}"},`,
    "\t})",
    check,
    "\tdefer client.Close()",
    "\tctx := context.Background()",
    `\tid, err := client.${call}`,
    check,
    isPublic && `\ttext, err := client.PublicIDs("${name}").Encode(ctx, id)\n${check}`,
    `\tfmt.Println(${isPublic ? "text" : "id"})`,
    "}",
  );
}

/** @param {Wish} wish */
function rust({ url, name, needsToken, scope, isPublic }) {
  const call = scope === undefined ? `generator("${name}")?.next_id()` : `serials("${name}")?.next("${scope}")`;
  return lines(
    "fn main() -> Result<(), Box<dyn std::error::Error>> {",
    needsToken && '    let file = std::env::var("IDS_TOKEN_FILE")?;',
    `    let mint = snowmint::Mint::open(${needsToken ? `&format!("${url}?token-file={file}")` : `"${url}"`})?;`,
    `    let id = mint.${call}?;`,
    isPublic ? `    println!("{}", mint.public_codec("${name}")?.encode(id));` : '    println!("{id}");',
    "    Ok(mint.close()?)",
    "}",
  );
}

const DRAW_TOKEN = "Set `IDS_TOKEN` to the secret of a token with the scope `draw`.";
const RESERVE_TOKEN = "Set `IDS_TOKEN_FILE` to a file with the secret of a token with the scope `reserve`.";

/** @type {Record<string, { write: (wish: Wish) => string, needs: string, token: string }>} */
export const LANGUAGES = {
  curl: { write: curl, needs: "Without the `Accept` header, the reply is JSON.", token: DRAW_TOKEN },
  Java: { write: java, needs: "Save it as `Draw.java`. It needs `io.snowmint:snowmint-client`.", token: DRAW_TOKEN },
  Python: { write: python, needs: "It needs the package in `sdk/python`.", token: DRAW_TOKEN },
  Node: { write: node, needs: "Save it as `draw.mjs`. It needs the package in `sdk/node`.", token: DRAW_TOKEN },
  Go: { write: go, needs: "It needs the module in `sdk/go`.", token: DRAW_TOKEN },
  Rust: { write: rust, needs: "It needs the crate `snowmint` with its feature `remote`.", token: RESERVE_TOKEN },
};

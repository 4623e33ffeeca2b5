// One CommonJS build serves `import` too, so that a program never has two classes of error.
export type { ClientOptions, Decoded, IdGenerator, PublicIds, SerialParts, Serials } from "./api.js";
export { Client } from "./client.js";
export { SnowmintError } from "./error.js";

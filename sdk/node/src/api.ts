/** What a client needs beside its servers' URLs. */
export interface ClientOptions {
  /** The token's secret, for servers that have tokens. */
  token?: string | undefined;
  /** How long a call may wait, over all its tries. The default is 10,000. */
  timeoutMs?: number | undefined;
  /** The certificates to trust for TLS, in PEM, in place of Node's own. */
  ca?: string | Uint8Array | undefined;
}

/** The IDs of one namespace, from 0 to 2^63 - 1. */
export interface IdGenerator {
  /** Gives the next ID. */
  nextId(): Promise<bigint>;
  /** Gives the next ID in decimal, as JSON needs it. */
  nextIdString(): Promise<string>;
  /** Gives the next `count` IDs, all or none. */
  nextIds(count: number): Promise<bigint[]>;
}

/** The numbers of one serial namespace, such as `SO-shop42-20261229-000001`. */
export interface Serials {
  /** Gives a scope's next number. Leave the scope out if the pattern has none. */
  next(scope?: string): Promise<string>;
  /** Gives a scope's next `count` numbers. The scope is empty if the pattern has none. */
  batch(scope: string, count: number): Promise<string[]>;
}

/** Converts between a namespace's IDs and their form for URLs, which hides time and volume. */
export interface PublicIds {
  /** Gives a text such as `ord_5k3v0c8w1r7m2x9b4n6t0q8hjd`. */
  encode(id: bigint | string): Promise<string>;
  /** Gives the ID behind a text. A typo, a guess or another namespace's text is `invalid-input`. */
  decode(text: string): Promise<bigint>;
}

/** The parts of a Snowflake ID. */
export interface Decoded {
  /** The start of its tick. */
  time: Date;
  /** Each other field of the layout by name, such as `worker`. One of over 53 bits is rounded. */
  fields: Record<string, number>;
  /** Whether it came from the fallback counter, so that its time means nothing. */
  isFallback: boolean;
}

/** The parts of a serial number. */
export interface SerialParts {
  /** Its scope, if the pattern has one. */
  scope: string | undefined;
  /** Its period in the namespace's zone, such as `2026-12-29`, if the pattern has a date. */
  period: string | undefined;
  /** Its number within the scope and the period. */
  number: bigint;
}

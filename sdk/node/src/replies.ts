// Readers of the server's JSON. Each throws if the reply is not Snowmint's.
import type { Decoded, SerialParts } from "./api.js";
import { SnowmintError } from "./error.js";

/** The IDs `first`, `first + step` and so on. */
export interface Run {
  first: bigint;
  count: number;
  step: bigint;
}

export interface Batch {
  kind: string;
  runs: Run[];
  texts: string[];
}

function expect(holds: boolean): asserts holds {
  if (!holds) {
    throw new Error("its reply is not Snowmint's");
  }
}

function object(value: unknown): Record<string, unknown> {
  expect(typeof value === "object" && value !== null);
  return value as Record<string, unknown>;
}

function list(value: unknown): unknown[] {
  expect(Array.isArray(value));
  return value;
}

function text(value: unknown): string {
  expect(typeof value === "string");
  return value;
}

function integer(value: unknown): number {
  expect(typeof value === "number" && Number.isInteger(value));
  return value;
}

function id(value: unknown): bigint {
  expect(/^[0-9]{1,19}$/.test(text(value)));
  return BigInt(text(value));
}

function run(value: unknown): Run {
  const { first, count, step } = object(value);
  const it = { first: id(first), count: integer(count), step: BigInt(integer(step)) };
  expect(it.count > 0 && it.step > 0n && it.first + BigInt(it.count - 1) * it.step < 2n ** 63n);
  return it;
}

export function readBatch(json: unknown, wantsTexts: boolean): Batch {
  const { kind, runs, texts } = object(json);
  const batch = { kind: text(kind), runs: list(runs).map(run), texts: list(texts).map(text) };
  expect(batch.texts.length > 0 === wantsTexts && batch.runs.length > 0 !== wantsTexts);
  return batch;
}

export function readPublicId(json: unknown): string {
  return text(object(json).public_id);
}

export function readFirstId(json: unknown): bigint {
  return id(list(object(json).ids)[0]);
}

export function readDecoded(json: unknown): Decoded {
  const { unix_ms, fields, fallback } = object(json);
  const parts = Object.entries(object(fields)).map(([name, it]) => [name, integer(it)] as const);
  return {
    time: new Date(integer(unix_ms)),
    fields: Object.fromEntries(parts),
    isFallback: fallback === true,
  };
}

export function readSerialParts(json: unknown): SerialParts {
  const { scope, period, number } = object(json);
  return {
    scope: scope == null ? undefined : text(scope),
    period: period == null ? undefined : text(period),
    number: id(number),
  };
}

export function readRefusal(json: unknown, retryAfterMs: number | undefined): SnowmintError {
  const { code, detail } = object(json);
  return new SnowmintError(text(code), text(detail), retryAfterMs);
}

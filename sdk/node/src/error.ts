/** A refusal, with a message for people and a stable code for programs. */
export class SnowmintError extends Error {
  /** Such as `unknown-namespace` or `store-unavailable`. */
  readonly code: string;
  /** How long to wait before trying again, if the server said so. */
  readonly retryAfterMs: number | undefined;

  constructor(code: string, message: string, retryAfterMs?: number) {
    super(message);
    this.code = code;
    this.retryAfterMs = retryAfterMs;
  }

  static {
    this.prototype.name = "SnowmintError";
  }
}

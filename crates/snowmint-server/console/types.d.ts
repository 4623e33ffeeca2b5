// The parts of the server's replies that the console reads. /openapi.json has all of them.

export interface Definition {
  kind: "snowflake" | "segment" | "counter" | "serial";
  preset?: string | null;
  layout?: string;
  tick_ms?: number;
  epoch_ms?: number;
  fallback?: boolean;
  once?: boolean;
  worker_range?: string | null;
  js_safe?: boolean;
  start?: string;
  step?: number;
  max_step?: number;
  pattern?: string;
  zone?: string;
  failover_gap?: string | null;
  public?: string | null;
}

export interface Namespace {
  name: string;
  definition: Definition;
  is_retired: boolean;
  floor: string | null;
}

export interface Unreadable {
  name: string;
  problem: string;
}

export interface Listing {
  namespaces: Namespace[];
  unreadable: Unreadable[];
  next?: string;
  total: number;
}

export interface Slot {
  worker: number;
  holder: string | null;
  is_live: boolean;
  is_pinned: boolean;
  is_damaged: boolean;
  until_ms: number;
}

export interface Skipped {
  first_id: string | null;
  last_id: string | null;
  until_ms: number | null;
  workers: number | null;
  numbers: string | null;
}

export interface Status {
  namespace: Namespace;
  slots: Slot[];
  workers: number | null;
  workers_used: number | null;
  end_ms: number | null;
  next_unreserved: string | null;
  ids_left: number | null;
  skipped: Skipped | null;
}

export interface Alarm {
  unix_ms: number;
  kind: string;
  namespace: string | null;
  message: string;
}

export interface Health {
  name: string;
  kind: Definition["kind"];
  is_retired: boolean;
  problem: string | null;
  lead_ms: number | null;
  time_in_hand_ms: number | null;
  ids_in_hand: number | null;
  is_on_fallback: boolean;
}

export interface Snapshot {
  node: string;
  store: { address: string; id: string; problem: string | null; skew_ms: number };
  namespaces: Health[];
  events: Alarm[];
}

export interface Generation {
  number: number;
  started_ms: number | null;
  cause: string | null;
  policy: string;
  is_protected: boolean;
  awaits_recovery: boolean;
}

export interface Store {
  generation: Generation | null;
}

export interface Holding {
  name: string;
  issued: string | null;
  ids_in_hand: string | null;
  time_in_hand_ms: number | null;
}

export interface Heartbeat {
  id: string;
  label: string;
  seen_ms: number;
  is_live: boolean;
  is_complete: boolean | null;
  namespaces: Holding[];
  events: Alarm[];
}

export interface Fleet {
  now_ms: number;
  nodes: Heartbeat[];
}

export interface Caller {
  has_tokens: boolean;
  name: string | null;
  scopes: string[];
  namespaces: string[];
}

export interface Compliance {
  lagging_nodes: string[];
}

export interface Interpretation {
  definition: Definition;
  unix_ms: number;
  fallback?: boolean;
}

export interface Decoded {
  id: string;
  readings: Interpretation[];
  warnings: string[];
}

export interface DecodedSerial {
  id: string;
  scope: string | null;
  period: string | null;
  number: string;
}

export interface Plan {
  kind: string;
  layout: string | null;
  worker_count: number;
  command: string;
  request: Record<string, string | number | boolean>;
  reasons: string[];
  alternatives: string[];
  contract: Record<"time" | "concurrency" | "exhaustion" | "rollback" | "limits", string>;
}

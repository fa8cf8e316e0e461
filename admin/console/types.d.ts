// The control API's answers, as far as the console reads them.

export interface Status {
  host: string;
  now: string;
  dev?: boolean;
  ready: boolean;
  bufferedBytes: number;
  memoryLimit: number;
  listeners: Listener[];
}

export interface Listener {
  name: string;
  group: string;
  topics?: string[];
  pattern?: string;
  deadLetter?: string;
  state: "disabled" | "gated" | "joining" | "running" | "paused" | "stopping";
  problem?: string;
  calls: number;
  totals: Totals;
  partitions: Partition[];
}

export interface Totals {
  handled: number;
  deadLettered: number;
  skipped: number;
  failures: number;
  missedOffsets: number;
  handlerTimeNs: number;
  calls: number[];
}

export interface Partition {
  topic: string;
  partition: number;
  position: number;
  end: number;
  lag: number;
  oldest?: string;
  bufferedBytes: number;
  waiting?: string;
  heldCount: number;
  held?: Held[];
}

export interface Held {
  offset: number;
  attempts: number;
  error: string;
  stack?: string;
  since: string;
  retryAt?: string;
}

export interface HeldRecord {
  timestamp: string;
  key: Shown;
  value: Shown;
  headers: { name: string; value: Shown }[];
  moreHeaders?: number;
}

export interface Shown {
  form: "null" | "text" | "json" | "hex";
  text: string;
  size: number;
  cut?: boolean;
  error?: string;
}

/** A part of the page that lasts from one snapshot to the next. */
export interface View<T> {
  element: HTMLElement;
  update(item: T, now: number): void;
}

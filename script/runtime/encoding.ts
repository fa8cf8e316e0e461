import { DOMException } from "./errors";

/** Views any buffer as bytes, or returns undefined if it is none. */
export function asBytes(source: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  return source instanceof ArrayBuffer ? new Uint8Array(source) : undefined;
}

export function needBytes(source: unknown, user: string): Uint8Array {
  const bytes = asBytes(source);
  if (!bytes) throw new TypeError(`${user} needs a Uint8Array or an ArrayBuffer; TextEncoder makes one from a string`);
  return bytes;
}

/** new TextDecoder().decode(bytes), at a fraction of the cost. */
export function textOf(bytes: Uint8Array): string {
  const text = host.decode("utf-8", bytes, true)[0];
  return text[0] === "\ufeff" ? text.slice(1) : text;
}

export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text = ""): Uint8Array {
    return host.encode(String(text));
  }

  encodeInto(text: string, destination: Uint8Array): { read: number; written: number } {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, destination.length);
    while (bytes[written] >> 6 === 0b10) written--; // not in the middle of a character
    destination.set(bytes.subarray(0, written));
    return { read: host.decode("utf-8", bytes.subarray(0, written), true)[0].length, written };
  }
}

export class TextDecoder {
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  #unread: Uint8Array = new Uint8Array();
  #started = false;

  constructor(label = "utf-8", options: { fatal?: boolean; ignoreBOM?: boolean } = {}) {
    const encoding = host.encodingName(String(label));
    if (encoding === null) throw new RangeError(`the encoding "${label}" is not supported`);
    this.encoding = encoding;
    this.fatal = Boolean(options.fatal);
    this.ignoreBOM = Boolean(options.ignoreBOM);
  }

  decode(source: BufferSource = new Uint8Array(), { stream = false }: { stream?: boolean } = {}): string {
    let bytes = needBytes(source, "TextDecoder");
    if (this.#unread.length > 0) {
      const joined = new Uint8Array(this.#unread.length + bytes.length);
      joined.set(this.#unread);
      joined.set(bytes, this.#unread.length);
      bytes = joined;
    }
    const [text, unread, isValid] = host.decode(this.encoding, bytes, !stream);
    const dropsMark = !this.#started && !this.ignoreBOM && text[0] === "\ufeff";
    this.#unread = bytes.slice(bytes.length - unread);
    this.#started = stream && (this.#started || text !== "");
    if (this.fatal && !isValid) throw new TypeError(`the bytes are not valid ${this.encoding}`);
    return dropsMark ? text.slice(1) : text;
  }
}

export function btoa(data: string): string {
  const text = String(data);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) {
    if ((bytes[i] = text.charCodeAt(i)) > 0xff) {
      throw new DOMException("btoa takes only Latin-1; for any text, use new TextEncoder().encode(text).toBase64()", "InvalidCharacterError");
    }
  }
  return bytes.toBase64();
}

export function atob(data: string): string {
  let bytes: Uint8Array;
  try {
    bytes = Uint8Array.fromBase64(String(data));
  } catch {
    throw new DOMException("the string is not base64", "InvalidCharacterError");
  }
  const chunk = 8192; // well below the limit on arguments
  let text = "";
  for (let i = 0; i < bytes.length; i += chunk) text += Reflect.apply(String.fromCharCode, null, bytes.subarray(i, i + chunk));
  return text;
}

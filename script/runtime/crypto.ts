import { needBytes } from "./encoding";
import { DOMException } from "./errors";

type Algorithm = string | { name: string };

const hashes = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];

function supported(algorithm: Algorithm, names: string[]): string {
  const name = String(typeof algorithm === "object" ? algorithm.name : algorithm).toUpperCase();
  if (!names.includes(name)) throw new DOMException(`${name} is not supported here; use ${names.join(", ")}`, "NotSupportedError");
  return name;
}

const secrets = new WeakMap<CryptoKey, Uint8Array>();

function hmac(usage: string, algorithm: Algorithm, key: CryptoKey, data: BufferSource): Uint8Array {
  supported(algorithm, ["HMAC"]);
  const secret = secrets.get(key);
  if (!secret || !key.usages.includes(usage)) throw new DOMException(`import the key with the usage "${usage}"`, "InvalidAccessError");
  return host.digest(key.algorithm.hash.name, needBytes(data, usage), secret);
}

const subtle: SubtleCrypto = {
  async digest(algorithm, data) {
    return host.digest(supported(algorithm, hashes), needBytes(data, "digest"), null).buffer as ArrayBuffer;
  },

  async importKey(format, secret, algorithm, _extractable, usages) {
    supported(format, ["RAW"]);
    const name = supported(algorithm, ["HMAC"]);
    const key: CryptoKey = { algorithm: { name, hash: { name: supported(algorithm.hash, hashes) } }, usages: [...usages] };
    secrets.set(key, needBytes(secret, "importKey").slice());
    return key;
  },

  async sign(algorithm, key, data) {
    return hmac("sign", algorithm, key, data).buffer as ArrayBuffer;
  },

  async verify(algorithm, key, signature, data) {
    const expected = hmac("verify", algorithm, key, data);
    const given = needBytes(signature, "verify");
    // No early exit: the time taken must not say how much of a guess was right.
    return expected.reduce((differences, byte, i) => differences | (byte ^ given[i]), expected.length ^ given.length) === 0;
  },
};

export const crypto: Crypto = {
  subtle,

  getRandomValues(array) {
    const bytes = needBytes(array, "getRandomValues");
    if (bytes.length > 65536) throw new DOMException("getRandomValues fills at most 65,536 bytes", "QuotaExceededError");
    bytes.set(host.random(bytes.length));
    return array;
  },

  randomUUID() {
    const bytes = host.random(16);
    bytes[6] = (bytes[6] & 0x0f) | 0x40; // version 4
    bytes[8] = (bytes[8] & 0x3f) | 0x80; // the variant of RFC 9562
    const hex = bytes.toHex();
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
  },
};

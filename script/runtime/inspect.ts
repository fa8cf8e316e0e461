// Shows any value on one line, much as Node does, but for stack traces.

const maxDepth = 8;

function quote(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1);
  if (escaped === text && !text.includes("'")) return `'${text}'`;
  return `'${escaped.replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
}

/** Records repeat their keys, and a regular expression is slow. */
const labels = new Map<string, string>();
const maxLabels = 1024;
const maxLabelLength = 64;

function labelOf(key: string): string {
  let label = labels.get(key);
  if (label === undefined) {
    label = /^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key);
    if (labels.size < maxLabels && key.length <= maxLabelLength) labels.set(key, label);
  }
  return label;
}

function enclose(open: string, parts: string[], close: string): string {
  return parts.length === 0 ? open + close : `${open} ${parts.join(", ")} ${close}`;
}

function members(object: object, show: (value: unknown) => string): string[] {
  return Object.keys(object).map((key) => {
    // A getter may throw, or change something.
    const property = Object.getOwnPropertyDescriptor(object, key);
    return `${labelOf(key)}: ${property?.get ? "[Getter]" : show(property?.value)}`;
  });
}

function inspectError(error: Error, show: (value: unknown) => string): string {
  const trace = host.locate(String(error.stack ?? "")).trimEnd();
  const extra = members(error, show).filter((member) => !/^(name|message|stack|cause): |: undefined$/.test(member));
  if (error.cause !== undefined) extra.push(`[cause]: ${show(error.cause)}`);
  return Error.prototype.toString.call(error) + (trace && "\n" + trace) + (extra.length > 0 ? " " + enclose("{", extra, "}") : "");
}

function inspectObject(object: object, parents: object[]): string {
  if (parents.includes(object)) return "[Circular]";
  if (parents.length > maxDepth) return Array.isArray(object) ? "[Array]" : "[Object]";
  const path = parents.concat([object]);
  const show = (value: unknown): string => inspect(value, path);
  if (Array.isArray(object)) return enclose("[", Array.from(object, show), "]");
  if (Object.getPrototypeOf(object) === Object.prototype) return enclose("{", members(object, show), "}");
  if (object instanceof Error) return inspectError(object, show);
  if (object instanceof Date) return object.toJSON() ?? "Invalid Date";
  if (object instanceof RegExp) return String(object);

  const name: string = Object.getPrototypeOf(object)?.constructor?.name ?? "Object";
  if (name === "URL") return `URL { href: ${show(String(object))} }`;
  if (object instanceof ArrayBuffer) return `ArrayBuffer { byteLength: ${object.byteLength} }`;
  if (ArrayBuffer.isView(object) && "length" in object) {
    return enclose(`${name}(${object.length}) [`, Array.from(object as Uint8Array, show), "]");
  }
  if (object instanceof Set) return enclose(`${name}(${object.size}) {`, Array.from(object, show), "}");
  if (object instanceof Map) {
    return enclose(`${name}(${object.size}) {`, Array.from(object, ([k, v]) => `${show(k)} => ${show(v)}`), "}");
  }
  return enclose(name === "Object" ? "{" : `${name} {`, members(object, show), "}");
}

export function inspect(value: unknown, parents: object[] = []): string {
  switch (typeof value) {
    case "string":
      return quote(value);
    case "bigint":
      return `${value}n`;
    case "function":
      return value.name ? `[Function: ${value.name}]` : "[Function (anonymous)]";
    case "object":
      return value === null ? "null" : inspectObject(value, parents);
    default:
      return Object.is(value, -0) ? "-0" : String(value);
  }
}

/** A string as it is, and anything else inspected. */
export function display(value: unknown): string {
  return typeof value === "string" ? value : inspect(value);
}

import { act, call, messageOf } from "./api.js";
import { find, fromTemplate, list, make, write } from "./dom.js";
import { bytes, count, duration, instant, plural, sum } from "./format.js";
import { nameOf } from "./partitions.js";

/** @import { Held, HeldRecord, Listener, Shown, View } from "./types.js" */
/** @typedef {Held & {listener: Listener, record: string, first?: boolean}} Item */

// An outage can hold thousands, which would push the listeners off the page.
const firstShown = 3;
const moreShown = 20;
let limit = firstShown;

/** How many held records the page needs the error and the stack of. */
export const heldShown = () => limit;

/**
 * @param {string} name
 * @param {string} text
 */
function entry(name, text) {
  const description = make("dd");
  description.append(make("pre", text));
  return [make("dt", name), description];
}

/**
 * @param {string} name
 * @param {Shown} shown
 */
function side(name, shown) {
  if (shown.form === "null") return entry(name, "null");
  const notes = [name, bytes(shown.size), shown.cut && "only the start is shown", shown.error && `not decoded: ${shown.error}`];
  return entry(notes.filter(Boolean).join(" · "), shown.text);
}

/** @param {Item} item */
async function contentsOf({ listener, record }) {
  /** @type {HeldRecord} */
  const held = await call(`held?${new URLSearchParams({ listener: listener.name, record })}`);
  const headers = held.headers.map((h) => `${h.name}: ${h.value.form === "null" ? "null" : h.value.text}`);
  if (held.moreHeaders) headers.push(`and ${count(held.moreHeaders)} more`);
  return [
    ...side(`Value · written ${instant(held.timestamp)}`, held.value),
    ...(held.key.form === "null" ? [] : side("Key", held.key)),
    ...(headers.length ? entry("Headers", headers.join("\n")) : []),
  ];
}

/** @param {Item} item */
function askToSkip({ listener, record }) {
  const dialog = /** @type {HTMLDialogElement} */ (find(document, "#skip"));
  write(find(dialog, ".record"), record);
  write(
    find(dialog, ".fate"),
    listener.deadLetter
      ? `Dead-lettering puts it in ${listener.deadLetter}, from where hark replay can run it again. Discarding gives it up for good.`
      : `${listener.name} has no dead-letter topic, so group ${listener.group} will never handle this record.`,
  );
  find(dialog, "[value=keep]").hidden = !listener.deadLetter;
  for (const button of dialog.querySelectorAll("button")) {
    button.onclick = () => {
      dialog.close();
      if (button.value === "cancel") return;
      void act("skip", { listener: listener.name, record, discard: button.value === "discard" }, `Skipping ${record}.`);
    };
  }
  dialog.showModal();
}

/**
 * @param {Item} item
 * @param {number} now
 */
function factsOf({ listener, attempts, since, retryAt }, now) {
  let next = "waiting or running";
  if (listener.state === "paused") next = "paused";
  else if (retryAt) next = `next try in ${duration(Date.parse(retryAt) - now)}`;
  return [listener.name, `held for ${duration(now - Date.parse(since))}`, plural(attempts, "attempt"), next].join(" · ");
}

/**
 * @param {Item} item
 * @returns {View<Item>}
 */
function heldView(item) {
  const element = fromTemplate("held");
  const details = /** @type {HTMLDetailsElement} */ (find(element, "details"));
  const name = item.listener.name;
  write(find(element, ".record"), item.record);
  find(element, ".retry").addEventListener("click", () => act("retry", { listener: name }, `Retrying the held records of ${name}.`));
  find(element, ".skip").addEventListener("click", () => askToSkip(item));
  details.addEventListener("toggle", async () => {
    if (!details.open) return;
    const contents = await contentsOf(item).catch((error) => entry("The record could not be read", messageOf(error)));
    find(element, ".contents").replaceChildren(...contents);
  });
  details.open = Boolean(item.first);
  return {
    element,
    update(latest, now) {
      write(find(element, ".facts"), factsOf(latest, now));
      write(find(element, ".error"), latest.error);
      write(find(element, ".stack"), latest.stack?.replace(/^ +at /gm, "at ") ?? "");
      find(element, ".trace").hidden = !latest.stack;
    },
  };
}

/** @param {Listener[]} listeners */
export const heldCount = (listeners) => sum(listeners.flatMap((l) => l.partitions.map((p) => p.heldCount)));

/**
 * Returns the update of the section of held records, where the longest held is first.
 * @param {HTMLElement} section
 * @returns {(listeners: Listener[], now: number) => void}
 */
export function heldRecords(section) {
  const show = list(find(section, "#held-list"), (item) => `${item.listener.name} ${item.record}`, heldView);
  const rest = find(section, "#held-rest");
  find(rest, "button").addEventListener("click", () => {
    limit += moreShown;
    dispatchEvent(new Event("acted"));
  });
  return (listeners, now) => {
    const items = listeners
      .flatMap((listener) => listener.partitions.flatMap((p) => (p.held ?? []).map((h) => ({ ...h, listener, record: `${nameOf(p)}@${h.offset}` }))))
      .sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
    const shown = items.slice(0, limit).map((item, i) => ({ ...item, first: i === 0 }));
    const hidden = heldCount(listeners) - shown.length;
    section.hidden = items.length === 0;
    rest.hidden = hidden <= 0;
    write(find(rest, "span"), `${count(hidden)} more ${hidden === 1 ? "is" : "are"} held.`);
    find(rest, "button").hidden = items.length <= limit;
    show(shown, now);
  };
}

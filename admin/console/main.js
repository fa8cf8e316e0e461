// The console asks for the status every second, and keeps the page in step with it.

import { act, call, hasToken, messageOf, setToken, takeTokenFromLink, Unauthorized } from "./api.js";
import { find, list, make, setTone, write, writeOrHide } from "./dom.js";
import { bytes, plural } from "./format.js";
import { heldCount, heldRecords, heldShown } from "./held.js";
import { listenerView } from "./listener.js";

/** @import { Status } from "./types.js" */

const interval = 1000;

/** @param {string} selector */
const part = (selector) => find(document, selector);
const showHeld = heldRecords(part("#held"));
const showListeners = list(part("#listeners"), (l) => l.name, listenerView);
const showTopics = list(part("#topics"), String, (topic) => ({ element: make("option", String(topic)), update() {} }));

/**
 * @param {Status} status
 * @returns {[text: string, tone?: string]}
 */
function verdictOf({ listeners, ready }) {
  const held = heldCount(listeners);
  const waiting = listeners.filter((l) => l.problem).length;
  const paused = listeners.filter((l) => l.state === "paused").length;
  if (held) return [`${plural(held, "record")} held`, "bad"];
  if (waiting) return [`${plural(waiting, "listener")} waiting`, "warn"];
  if (paused) return [`${plural(paused, "listener")} paused`, "warn"];
  return ready ? ["No record held", "good"] : ["Not ready", "warn"];
}

/**
 * @param {string} text
 * @param {string} [tone]
 */
function showVerdict(text, tone) {
  writeOrHide(part("#verdict"), text);
  setTone(part("#verdict"), tone);
  document.title = text ? `${text} · Hark` : "Hark";
}

/** @param {Status} status */
function show(status) {
  const now = Date.parse(status.now);
  showVerdict(...verdictOf(status));
  write(part("#host"), status.host);
  write(part("#memory"), `${bytes(status.bufferedBytes)} of ${bytes(status.memoryLimit)} buffered`);
  showHeld(status.listeners, now);
  showListeners(status.listeners, now);
  part("#no-listeners").hidden = status.listeners.length > 0;
  part("#dev").hidden = !status.dev;

  const topics = status.listeners.flatMap((l) => [...(l.topics ?? []), ...l.partitions.map((p) => p.topic)]);
  showTopics(topics, now);
  /** @type {HTMLInputElement} */ (part("[name=topic]")).defaultValue = topics[0] ?? "";
}

/** @param {boolean} signedIn */
function showPage(signedIn) {
  part("main").hidden = !signedIn;
  part("#sign-in").hidden = signedIn;
  part("#refused").hidden = !hasToken();
  if (signedIn) return;
  showVerdict("");
  showHeld([], 0);
  showListeners([], 0);
  part("[name=token]").focus();
}

let timer = 0;
let latest = 0;

async function refresh() {
  clearTimeout(timer);
  const mine = ++latest;
  /** @type {Status | Error} */
  const answer = await call(`status?errors=${heldShown()}`).catch((error) => error);
  if (mine !== latest) return;
  const offline = answer instanceof Error && !(answer instanceof Unauthorized);
  writeOrHide(part("#offline"), offline ? `The process does not answer (${messageOf(answer)}). What is shown is out of date.` : "");
  part("main").classList.toggle("stale", offline);
  if (answer instanceof Unauthorized) return showPage(false);
  timer = setTimeout(refresh, interval);
  if (answer instanceof Error) return showVerdict("No answer", "bad");
  showPage(true);
  show(answer);
}

/**
 * @param {string} selector
 * @param {(fields: Record<string, FormDataEntryValue>) => void} handle
 */
function onSubmit(selector, handle) {
  const form = /** @type {HTMLFormElement} */ (part(selector));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle(Object.fromEntries(new FormData(form)));
  });
}

function start() {
  takeTokenFromLink();
  void refresh();
}

onSubmit("#sign-in", ({ token }) => {
  setToken(String(token));
  void refresh();
});
onSubmit("#produce", (fields) => act("produce", fields, `Sent to ${fields.topic}.`));
addEventListener("acted", refresh);
addEventListener("hashchange", start);
start();

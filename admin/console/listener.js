import { act } from "./api.js";
import { chart } from "./chart.js";
import { find, fromTemplate, list, make, setTone, write, writeOrHide } from "./dom.js";
import { callTime, count, plural, sum } from "./format.js";
import { partitions } from "./partitions.js";

/** @import { Listener, View } from "./types.js" */

/** @type {Partial<Record<Listener["state"], string>>} */
const tones = { running: "good", paused: "warn", joining: "warn", stopping: "warn" };

/** @param {Listener} l */
function factsOf(l) {
  const facts = [l.pattern ? `pattern ${l.pattern}` : `reads ${l.topics?.join(", ")}`, `group ${l.group}`, plural(l.partitions.length, "partition")];
  if (l.deadLetter) facts.push(`dead letters to ${l.deadLetter}`);
  return facts.join(" · ");
}

/**
 * @param {Listener} l
 * @returns {[name: string, text: string][]}
 */
function totalsOf({ totals, calls }) {
  const returned = sum(totals.calls);
  /** @type {[string, string][]} */
  const lines = [
    ["Handled", count(totals.handled)],
    ["Failed attempts", count(totals.failures)],
    ["Dead-lettered", count(totals.deadLettered)],
    ["Skipped", count(totals.skipped)],
    ["Calls in progress", count(calls)],
    ["Mean call", returned ? callTime(totals.handlerTimeNs / returned) : "–"],
  ];
  if (totals.missedOffsets) lines.push(["Expired unread", count(totals.missedOffsets)]);
  return lines;
}

/**
 * @param {[string, string]} line
 * @returns {View<[string, string]>}
 */
function totalView([name]) {
  const [element, value] = [make("div"), make("dd")];
  element.append(make("dt", name), value);
  return { element, update: ([, text]) => write(value, text) };
}

/**
 * @param {Listener} listener
 * @returns {View<Listener>}
 */
export function listenerView({ name }) {
  const element = fromTemplate("listener");
  const [plotRate, plotLag] = [chart(find(element, ".rate")), chart(find(element, ".lag"))];
  const showTotals = list(find(element, ".totals"), (line) => line[0], totalView);
  const showPartitions = partitions(element);
  const pause = find(element, ".pause");
  let paused = false;
  /** @type {{time: number, finished: number} | undefined} */
  let sample;

  write(find(element, ".name"), name);
  pause.addEventListener("click", () => act(paused ? "resume" : "pause", { listener: name }, `${paused ? "Resumed" : "Paused"} ${name}.`));
  return {
    element,
    update(l, now) {
      paused = l.state === "paused";
      write(find(element, ".state"), l.state);
      setTone(find(element, ".state"), tones[l.state]);
      write(find(element, ".facts"), factsOf(l));
      writeOrHide(find(element, ".problem"), l.problem);
      writeOrHide(pause, l.state === "disabled" || l.state === "stopping" ? "" : paused ? "Resume" : "Pause");
      pause.classList.toggle("primary", paused);
      showTotals(totalsOf(l), now);
      showPartitions(l, now);

      const lags = l.partitions.map((p) => p.lag).filter((lag) => lag >= 0);
      plotLag(now, lags.length ? sum(lags) : -1);
      // A refresh straight after an action is too close to the last to give a rate.
      if (sample && Math.abs(now - sample.time) < 500) return;
      const finished = l.totals.handled + l.totals.deadLettered + l.totals.skipped;
      if (sample) plotRate(now, Math.max((1000 * (finished - sample.finished)) / (now - sample.time), 0));
      sample = { time: now, finished };
    },
  };
}

import { find, fromTemplate, list, make, setTone, write } from "./dom.js";
import { bytes, count, duration, offset, plural } from "./format.js";

/** @import { Listener, Partition, View } from "./types.js" */
/** @typedef {Partition & {share: string, paused: boolean}} Row */

// With more partitions than the table shows at once, a map shows them all.
const mapFrom = 12;
// A few records in flight are no lag, even where they are the most.
const leastScale = 100;

/** @param {Partition} p */
export const nameOf = (p) => `${p.topic}/${p.partition}`;

/**
 * @param {Row} p
 * @returns {[text: string, tone?: string]}
 */
function stateOf(p) {
  const first = p.held?.[0];
  if (first) {
    const more = p.heldCount > 1 ? ` and ${count(p.heldCount - 1)} more` : "";
    return [`held at ${first.offset}${more}${p.waiting ? `; ${p.waiting}` : ""}`, "bad"];
  }
  if (p.paused) return ["paused", "warn"];
  if (p.waiting) return [p.waiting, "warn"];
  if (p.lag < 0) return ["starting"];
  return [p.lag > 0 ? "working" : "caught up"];
}

/** @returns {View<Row>} */
function rowView() {
  const element = fromTemplate("row");
  return {
    element,
    update(p, now) {
      const [state, tone] = stateOf(p);
      const oldest = p.oldest ? duration(now - Date.parse(p.oldest)) : "–";
      const texts = [nameOf(p), offset(p.position), offset(p.end), count(p.lag), null, oldest, bytes(p.bufferedBytes), state];
      [...element.children].forEach((cell, i) => {
        const text = texts[i];
        if (typeof text === "string") write(cell, text);
      });
      element.style.setProperty("--share", p.share);
      setTone(element, tone);
    },
  };
}

/**
 * @param {HTMLElement} body the table's, whose row a click goes to
 * @param {string} name
 * @returns {View<Row>}
 */
function cellView(body, name) {
  const element = make("i");
  element.addEventListener("click", () => {
    for (const row of body.children) {
      if (row.classList.toggle("found", row.firstElementChild?.textContent === name)) row.scrollIntoView({ block: "center" });
    }
  });
  return {
    element,
    update(p) {
      element.title = `${name}: lag ${count(p.lag)}${p.heldCount ? `, ${plural(p.heldCount, "record")} held` : ""}`;
      element.style.setProperty("--share", p.share);
      setTone(element, p.heldCount ? "bad" : undefined);
    },
  };
}

/**
 * Fills a listener's card with its map and table, and returns their update.
 * @param {HTMLElement} card
 * @returns {(listener: Listener, now: number) => void}
 */
export function partitions(card) {
  const [map, body] = [find(card, ".map"), find(card, "tbody")];
  const showRows = list(body, /** @param {Row} p */ (p) => nameOf(p), rowView);
  const showCells = list(find(map, ".cells"), /** @param {Row} p */ (p) => nameOf(p), (p) => cellView(body, nameOf(p)));
  const sorters = [...find(card, "thead").querySelectorAll("button")];
  let order = "held";
  for (const button of sorters) {
    button.addEventListener("click", () => {
      order = button.value;
      dispatchEvent(new Event("acted"));
    });
  }
  return (listener, now) => {
    const scale = listener.partitions.reduce((most, p) => Math.max(most, p.lag), leastScale);
    const paused = listener.state === "paused";
    const rows = listener.partitions.map((p) => ({ ...p, paused, share: `${(100 * Math.max(p.lag, 0)) / scale}%` }));
    map.hidden = rows.length < mapFrom;
    find(card, ".rows").hidden = rows.length === 0;
    find(card, ".unassigned").hidden = rows.length > 0;
    for (const button of sorters) button.ariaPressed = String(button.value === order);
    const unheld = rows.filter((p) => !p.heldCount);
    write(find(map, ".holding"), count(rows.length - unheld.length));
    write(find(map, ".behind"), count(unheld.filter((p) => p.lag > 0).length));
    write(find(map, ".level"), count(unheld.filter((p) => p.lag === 0).length));
    showCells(map.hidden ? [] : rows, now);
    rows.sort((a, b) => (order === "lag" ? b.lag - a.lag : Math.sign(b.heldCount) - Math.sign(a.heldCount)));
    showRows(rows, now);
  };
}

import { find, fromTemplate, write } from "./dom.js";
import { brief, count, duration } from "./format.js";

// A chart starts with a short span, so that a page just opened shows something.
const shortestSpan = 15_000;
const longestSpan = 600_000;
// A lag of 1 must not fill its chart.
const leastCeiling = 10;

/**
 * Returns the least of 1, 2, 5, 10, 20... that is at least n.
 * @param {number} n
 */
function roundUp(n) {
  const unit = 10 ** Math.floor(Math.log10(n));
  return unit * ([1, 2, 5].find((step) => step * unit >= n) ?? 10);
}

/**
 * Draws in a figure, and returns the function that adds a point. A negative value is not known.
 * @param {HTMLElement} figure
 * @returns {(time: number, value: number) => void}
 */
export function chart(figure) {
  const element = figure.appendChild(fromTemplate("chart"));
  /** @type {{time: number, value: number}[]} */
  let points = [];
  /** @type {number | undefined} how far across the pointer is, in percent */
  let pointer;

  function draw() {
    const [first, last] = [points[0], points.at(-1)];
    if (!first || !last) return;
    const span = Math.max(last.time - first.time, shortestSpan);
    const ceiling = roundUp(Math.max(leastCeiling, ...points.map((p) => p.value)));
    /** @param {{time: number}} p */
    const x = (p) => 100 - (100 * (last.time - p.time)) / span;
    const line = `M${points.map((p) => `${x(p).toFixed(2)} ${(100 - (100 * Math.max(p.value, 0)) / ceiling).toFixed(2)}`).join("L")}`;
    const shown = points.find((p) => x(p) >= (pointer ?? 100)) ?? last;
    find(element, ".line").setAttribute("d", line);
    find(element, ".area").setAttribute("d", `${line}V100H${x(first)}Z`);
    find(element, ".cursor").setAttribute("d", shown === last ? "" : `M${x(shown)} 0V100`);
    write(find(element, ".ceiling"), brief(ceiling));
    write(find(element, ".since"), `${duration(span)} ago`);
    write(find(element, ".until"), shown === last ? "now" : `at ${new Date(shown.time).toLocaleTimeString()}`);
    write(find(figure, "b"), shown.value >= 0 && shown.value < 10 ? brief(Number(shown.value.toFixed(1))) : count(shown.value));
  }

  element.addEventListener("pointermove", (event) => {
    const box = element.getBoundingClientRect();
    pointer = (100 * (event.clientX - box.left)) / box.width;
    draw();
  });
  element.addEventListener("pointerleave", () => {
    pointer = undefined;
    draw();
  });
  return (time, value) => {
    points = [...points.filter((p) => p.time < time && time - p.time <= longestSpan), { time, value }];
    draw();
  };
}

// The only ways in which the console writes to the page. None of them parses markup.

/** @import { View } from "./types.js" */

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement}
 */
export function find(parent, selector) {
  const element = /** @type {HTMLElement | null} */ (parent.querySelector(selector));
  if (!element) throw new Error(`the page has no ${selector}`);
  return element;
}

/** @param {string} name */
export function fromTemplate(name) {
  const template = /** @type {HTMLTemplateElement} */ (find(document, `#${name}-template`));
  return find(document.importNode(template.content, true), "*");
}

// Controls would be invisible, and the marks of direction would reorder what follows.
const unseen = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

/**
 * Leaves equal text alone, so that a selection survives a refresh.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  const visible = text.replace(unseen, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  if (element.textContent !== visible) element.textContent = visible;
}

/**
 * @param {HTMLElement} element
 * @param {string | undefined} text
 */
export function writeOrHide(element, text) {
  element.hidden = !text;
  write(element, text ?? "");
}

/**
 * @param {string} tag
 * @param {string} [text]
 */
export function make(tag, text = "") {
  const element = document.createElement(tag);
  write(element, text);
  return element;
}

/**
 * @param {HTMLElement} element
 * @param {string} [tone] good, warn or bad
 */
export function setTone(element, tone) {
  for (const name of ["good", "warn", "bad"]) element.classList.toggle(name, name === tone);
}

/**
 * Returns a function that keeps one view in parent for each item, in order.
 * @template T
 * @param {HTMLElement} parent
 * @param {(item: T) => string} keyOf
 * @param {(item: T) => View<T>} makeView
 * @returns {(items: T[], now: number) => void}
 */
export function list(parent, keyOf, makeView) {
  /** @type {Map<string, View<T>>} */
  const views = new Map();
  return (items, now) => {
    const wanted = new Map(items.map((item) => [keyOf(item), item]));
    for (const [key, view] of views) {
      if (wanted.has(key)) continue;
      view.element.remove();
      views.delete(key);
    }
    let next = parent.firstElementChild;
    for (const [key, item] of wanted) {
      const view = views.get(key) ?? makeView(item);
      views.set(key, view);
      if (view.element === next) next = next.nextElementSibling;
      else parent.insertBefore(view.element, next);
      view.update(item, now);
    }
  };
}

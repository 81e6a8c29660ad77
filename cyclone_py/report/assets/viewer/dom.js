/** @import { Line } from "viewer/view" */

/**
 * Strings among the children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Node[]} children
 */
export function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {Line[]} lines */
export function styledLines(lines) {
  return lines.map((line) => make("div", {}, ...line.map(([text, className]) => make("span", { className }, text))));
}

/**
 * Gives the class to these elements, and takes it from all others under `root`.
 * @param {Element} root
 * @param {string} name
 * @param {(Element | null | undefined)[]} elements
 */
export function markOnly(root, name, elements) {
  for (const each of root.querySelectorAll(`.${name}`)) each.classList.remove(name);
  for (const each of elements) each?.classList.add(name);
}

/**
 * Scrolls one panel, and never the page, until the elements are in view. The first wins if not all fit.
 * @param {Element} panel
 * @param {(Element | null | undefined)[]} elements
 * @param {{top?: number, left?: number}} covered how much of the panel lies under sticky parts
 */
export function reveal(panel, elements, { top = 0, left = 0 } = {}) {
  const outer = panel.getBoundingClientRect();
  for (const element of elements.toReversed()) {
    const inner = element?.getBoundingClientRect();
    if (!inner) continue;
    panel.scrollBy(
      shift(inner.left, inner.right, outer.left + left, outer.left + panel.clientWidth),
      shift(inner.top, inner.bottom, outer.top + top, outer.top + panel.clientHeight),
    );
  }
}

const MARGIN = 24;

/**
 * How far a window from `low` to `high` must move to show a stretch, or at least its start.
 * @param {number} start
 * @param {number} end
 * @param {number} low
 * @param {number} high
 */
function shift(start, end, low, high) {
  const margin = Math.max(0, Math.min(MARGIN, (high - low - (end - start)) / 2));
  return Math.min(start - margin - low, Math.max(0, end + margin - high));
}

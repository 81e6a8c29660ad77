/** @import { Marks } from "viewer/view" */
import { make, markOnly, reveal } from "viewer/dom";

/**
 * The spec's text, for a page that has no editor.
 * @param {string[]} lines
 */
export function sourcePanel(lines) {
  const element = make("section", { id: "source", ariaLabel: "Source", tabIndex: 0 });
  for (const text of lines) element.append(make("div", {}, text));
  /** @param {number[]} numbers */
  const rows = (numbers) => numbers.map((number) => element.children[number - 1]);
  return {
    element,
    /** @param {Marks} marks */
    mark({ edge, node, bad }) {
      markOnly(element, "on", rows(edge));
      markOnly(element, "now", rows(node));
      markOnly(element, "bad", rows(bad));
      reveal(element, rows([...edge, ...bad, ...node]));
    },
  };
}

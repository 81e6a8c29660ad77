/** @import { Run } from "viewer/view" */
import { make, markOnly } from "viewer/dom";

// A long run has only this many rows on each side of a step in the document.
const WINDOW = 150;

/**
 * A table with a row for each step.
 * @param {Run} run
 * @param {string[]} heads
 * @param {(step: number) => HTMLElement[]} cellsOf
 * @param {(step: number) => void} goTo
 */
export function stepTable(run, heads, cellsOf, goTo) {
  const head = make("tr", {}, ...["step", ...heads].map((text) => make("th", {}, text)));
  const body = make("tbody");
  /** @type {Map<number, HTMLElement>} */
  const rows = new Map();

  /** @param {number} step */
  function row(step) {
    const element = make("tr", { onclick: () => goTo(step) }, make("td", {}, String(step)), ...cellsOf(step));
    element.classList.toggle("cycle", run.loop !== null && step > run.loop);
    element.classList.toggle(
      "bad",
      run.alarms.some((alarm) => alarm.step === step),
    );
    return element;
  }

  /**
   * @param {number} count
   * @param {number} nearest
   */
  function hiddenRows(count, nearest) {
    const cell = make("td", { colSpan: heads.length + 1 }, `… ${count} more`);
    return count ? [make("tr", { className: "more", onclick: () => goTo(nearest) }, cell)] : [];
  }

  /** @param {number} middle */
  function fill(middle) {
    const first = Math.max(0, middle - WINDOW);
    const end = Math.min(run.steps.length, middle + WINDOW);
    rows.clear();
    for (let step = first; step < end; step++) rows.set(step, row(step));
    body.replaceChildren(...hiddenRows(first, first - 1), ...rows.values(), ...hiddenRows(run.steps.length - end, end));
  }

  return {
    element: make("table", {}, make("thead", {}, head), body),
    head,
    /**
     * Marks the step's row, and returns its cells.
     * @param {number} step
     */
    select(step) {
      if (!rows.has(step)) fill(step);
      markOnly(body, "now", [rows.get(step)]);
      return [...(rows.get(step)?.children ?? [])];
    },
  };
}

/**
 * The columns in which a step differs from the one before.
 * @param {Run} run
 * @param {number} step
 */
export function changedColumns({ steps }, step) {
  return steps[step].cells.flatMap((text, column) => (step && text !== steps[step - 1].cells[column] ? [column] : []));
}

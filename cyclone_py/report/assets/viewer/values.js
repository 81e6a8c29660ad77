/** @import { Panel, Run } from "viewer/view" */
import { make, reveal } from "viewer/dom";
import { changedColumns, stepTable } from "viewer/steps";

/**
 * The table of values. The columns for the step and its edge stay put while the others scroll.
 * @param {Run} run
 * @param {(step: number) => void} goTo
 * @returns {Panel}
 */
export function valuesPanel(run, goTo) {
  /** @param {number} step */
  function cellsOf(step) {
    const { via, cells } = run.steps[step];
    const values = cells.map((text, column) => make("td", { className: column < run.machines ? "place" : "" }, text));
    for (const column of changedColumns(run, step)) values[column].classList.add("changed");
    return [make("td", { title: via }, via), ...values];
  }

  const table = stepTable(run, ["via", ...run.columns], cellsOf, goTo);
  for (const head of [...table.head.children].slice(2, 2 + run.machines)) head.classList.add("place");
  const element = make("section", { id: "values", ariaLabel: "Values" }, table.element);
  return {
    element,
    show(step) {
      const [number, via, ...values] = table.select(step);
      const changed = changedColumns(run, step);
      // Variables go before machines, whose moves the picture shows.
      const variables = changed.filter((column) => column >= run.machines);
      const wanted = (changed.length ? [...variables, ...changed] : [0]).map((column) => values[column]);
      reveal(element, wanted, { top: table.head.offsetHeight, left: number.clientWidth + via.clientWidth });
    },
  };
}

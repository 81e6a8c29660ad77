/** @import { Lane, Panel, Run } from "viewer/view" */
import { make, makeSvg, reveal } from "viewer/dom";
import { changedColumns } from "viewer/steps";

/**
 * A lane for each number that changes. Each has its own axis, so no line hides or flattens another.
 * @param {Run} run
 * @param {(step: number) => void} goTo
 * @returns {Panel}
 */
export function plotPanel(run, goTo) {
  const lanes = run.lanes.map((lane) => laneOf(run.columns[lane.column], lane, goTo));
  const element = make("section", { id: "plot", ariaLabel: "Plot" }, ...lanes.map((lane) => lane.element));
  return {
    element,
    show(step) {
      const changed = changedColumns(run, step);
      for (const lane of lanes) lane.show(step, run.steps[step].cells[lane.column]);
      const wanted = lanes.filter((lane) => changed.includes(lane.column)).map((lane) => lane.element);
      reveal(element, wanted);
    },
  };
}

/**
 * @param {string} name
 * @param {Lane} lane
 * @param {(step: number) => void} goTo
 */
function laneOf(name, { column, low, high, heights }, goTo) {
  const last = heights.length - 1;
  const points = heights.map((height, step) => `${step},${1 - height}`).join(" ");
  const cursor = makeSvg("line", { y1: 0, y2: 1 });
  const chart = makeSvg(
    "svg",
    { viewBox: `0 0 ${last} 1`, preserveAspectRatio: "none" },
    makeSvg("polyline", { points }),
    cursor,
  );
  chart.onclick = (event) => {
    const box = chart.getBoundingClientRect();
    goTo(Math.round(((event.clientX - box.left) / box.width) * last));
  };
  const value = make("b");
  const axis = make("div", { className: "axis" }, ...[high, low].map((text) => make("span", { title: text }, text)));
  return {
    column,
    element: make("div", { className: "lane" }, make("div", { className: "name" }, `${name} = `, value), axis, chart),
    /**
     * @param {number} step
     * @param {string} text
     */
    show(step, text) {
      value.textContent = text;
      for (const end of ["x1", "x2"]) cursor.setAttribute(end, String(step));
    },
  };
}

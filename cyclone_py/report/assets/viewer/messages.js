/** @import { Message, Panel, Run } from "viewer/view" */
import { make, reveal } from "viewer/dom";
import { stepTable } from "viewer/steps";

// In characters.
const WIDEST = 30;

/**
 * A sequence chart: a lifeline for each machine and buffer, an arrow for each message, and the nodes entered.
 * @param {Run} run
 * @param {(step: number) => void} goTo
 * @returns {Panel}
 */
export function messagesPanel(run, goTo) {
  /** @param {number} step */
  function cellsOf(step) {
    const { moves, message, cells } = run.steps[step];
    const row = run.lifelines.map(() => make("td"));
    for (const { machine } of moves) row[machine].append(make("span", { className: "entered" }, cells[machine]));
    if (message) row[Math.min(message.sender, message.receiver)].append(arrow(message));
    return row;
  }

  const table = stepTable(run, run.lifelines, cellsOf, goTo);
  table.element.style.width = `${7 + run.lifelines.length * spacing(run)}ch`;
  const element = make("section", { id: "messages", ariaLabel: "Messages" }, table.element);
  return {
    element,
    show(step) {
      const [number, ...cells] = table.select(step);
      const { moves, message } = run.steps[step];
      const lifelines = message ? [message.sender, message.receiver] : moves.map((move) => move.machine);
      const wanted = lifelines.map((lifeline) => cells[lifeline]);
      reveal(element, wanted, { top: table.head.offsetHeight, left: number.clientWidth });
    },
  };
}

/**
 * The distance between lifelines at which the names and the arrows' labels fit.
 * @param {Run} run
 */
function spacing({ lifelines, machines, steps }) {
  const names = [...lifelines, ...steps.flatMap((step) => step.cells.slice(0, machines))];
  const widths = names.map((name) => name.length + 2);
  for (const { message } of steps) {
    if (message) widths.push((message.text.length + 2) / Math.abs(message.sender - message.receiver));
  }
  return Math.min(
    widths.reduce((most, width) => Math.max(most, width)),
    WIDEST,
  );
}

/** @param {Message} message */
function arrow({ sender, receiver, text }) {
  const element = make("span", { className: `arrow ${sender < receiver ? "right" : "left"}` }, make("span", {}, text));
  element.style.width = `${100 * Math.abs(sender - receiver)}%`;
  return element;
}

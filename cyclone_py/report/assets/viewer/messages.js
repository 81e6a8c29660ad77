/** @import { Message, Panel, Run } from "viewer/view" */
import { make, reveal } from "viewer/dom";
import { stepTable } from "viewer/steps";

// In characters. An arrow's label must fit between two lifelines.
const NARROWEST = 10;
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
  const texts = run.steps.flatMap((step) => [step.message?.text ?? "", ...step.cells.slice(0, run.machines)]);
  const width = [...run.lifelines, ...texts].reduce((most, text) => Math.max(most, text.length + 3), NARROWEST);
  table.element.style.width = `${5 + run.lifelines.length * Math.min(width, WIDEST)}ch`;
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

/** @param {Message} message */
function arrow({ sender, receiver, text }) {
  const element = make("span", { className: `arrow ${sender < receiver ? "right" : "left"}` }, make("span", {}, text));
  element.style.width = `${100 * Math.abs(sender - receiver)}%`;
  return element;
}

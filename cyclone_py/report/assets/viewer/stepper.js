/** @import { Panel, Run } from "viewer/view" */
import { make } from "viewer/dom";
import { changedColumns } from "viewer/steps";

/**
 * The buttons, and beside them all that the step did: its edge, its changes, and what has broken so far.
 * @param {Run} run
 * @param {(step: number) => void} goTo
 * @returns {Panel}
 */
export function stepperPanel(run, goTo) {
  const last = run.steps.length - 1;
  const back = make("button", { id: "back", ariaLabel: "Previous step", title: "Previous step (←)" }, "←");
  const forward = make("button", { id: "forward", ariaLabel: "Next step", title: "Next step (→)" }, "→");
  const slider = make("input", { type: "range", max: String(last), ariaLabel: "Step", autocomplete: "off" });
  const position = make("output", { id: "position" });
  const alarms = make("div", { id: "alarm" });
  const changes = make("div", { id: "changes" });
  slider.oninput = () => goTo(slider.valueAsNumber);
  return {
    element: make(
      "div",
      { id: "controls" },
      make("nav", {}, back, forward, slider, position, ...cycleNote(run)),
      make("div", { id: "step", role: "status" }, changes, alarms),
    ),
    show(step) {
      back.onclick = () => goTo(step - 1);
      forward.onclick = () => goTo(step + 1);
      back.disabled = step === 0;
      forward.disabled = step === last && run.loop === null;
      slider.valueAsNumber = step;
      position.textContent = `step ${step} of ${last}`;
      changes.replaceChildren(...described(run, step));
      const raised = run.alarms.filter((alarm) => alarm.step <= step);
      alarms.replaceChildren(...raised.map((alarm) => make("div", {}, alarm.text)));
    },
  };
}

/** @param {Run} run */
function cycleNote({ loop, steps }) {
  if (loop === null) return [];
  const last = steps.length - 1;
  const repeated = loop + 1 < last ? `${loop + 1}–${last}` : last;
  return [make("span", { id: "cycle" }, `↻ ${repeated} for ever`)];
}

/**
 * @param {Run} run
 * @param {number} step
 */
function described(run, step) {
  const { via, cells, moves, message } = run.steps[step];
  if (step === 0) return cells.map((text, column) => chip(run.columns[column], text));
  const before = run.steps[step - 1].cells;
  const variables = changedColumns(run, step).filter((column) => column >= run.machines);
  const texts = moves.length ? moves.map((move) => move.text) : [via];
  return [
    ...texts.map((text) => make("b", {}, text)),
    ...(message ? [make("span", { className: "changed" }, message.text)] : []),
    ...variables.map((column) => chip(run.columns[column], `${before[column]} → ${cells[column]}`)),
  ];
}

/**
 * @param {string} name
 * @param {string} text
 */
function chip(name, text) {
  return make("span", { className: "chip" }, `${name} `, make("b", {}, text));
}

/** @import { Marks, Panel, Run, View } from "viewer/view" */
import { make, styledLines } from "viewer/dom";
import { Graph } from "viewer/graph";
import { messagesPanel } from "viewer/messages";
import { plotPanel } from "viewer/plot";
import { stepperPanel } from "viewer/stepper";
import { valuesPanel } from "viewer/values";

/** A result, and its runs to step through. `cyclone draw` and the playground both show one. */
export class Viewer {
  #graph = new Graph((step) => this.goTo(step));
  #summary = make("div", { id: "summary" });
  #chooser = make("select", { id: "chooser", ariaLabel: "Path", autocomplete: "off" });
  #bar = make("div", { id: "bar" }, this.#chooser);
  #tabs = make("div", { id: "tabs" });
  #panes = make("div", { id: "panes" });
  #source;
  /** @type {Run[]} */
  #runs = [];
  /** @type {Run | undefined} */
  #run;
  /** @type {Panel[]} */
  #panels = [];
  #step = 0;
  #tab = "";

  /** @param {{element?: HTMLElement, mark(marks: Marks): void}} source a panel to show, or an editor elsewhere */
  constructor(source) {
    this.#source = source;
    this.element = make("div", { className: "viewer" }, this.#summary, this.#bar, this.#panes);
    this.#panes.append(this.#tabs, this.#graph.element);
    this.#chooser.onchange = () => this.#choose(this.#chooser.selectedIndex);
  }

  /**
   * @param {View} view
   * @param {string} svg
   */
  show(view, svg) {
    this.#runs = view.runs;
    this.#summary.replaceChildren(badges(view), make("div", { id: "report" }, ...styledLines(view.report)));
    this.#summary.hidden = !view.report.length;
    this.#chooser.replaceChildren(...view.runs.map((run) => make("option", {}, run.title)));
    this.#chooser.hidden = view.runs.length < 2;
    this.#graph.draw(svg);
    this.#choose(0);
  }

  clear() {
    this.show({ outcome: null, warnings: 0, report: [], runs: [] }, "");
  }

  /**
   * A step past the end of a lasso goes round its cycle again.
   * @param {number} wanted
   */
  goTo(wanted) {
    if (!this.#run) return;
    const { steps, loop, alarms } = this.#run;
    const next = wanted === steps.length && loop !== null ? loop + 1 : wanted;
    const step = Math.min(Math.max(next, 0), steps.length - 1);
    this.#step = step;
    for (const panel of [...this.#panels, this.#graph]) panel.show(step);
    this.#source.mark({
      edge: steps[step].moves.flatMap((move) => move.edgeLines),
      node: steps[step].moves.map((move) => move.nodeLine),
      bad: alarms.flatMap((alarm) => (alarm.step <= step && alarm.line ? [alarm.line] : [])),
    });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const count = this.#chooser.length;
    const chosen = this.#chooser.selectedIndex;
    /** @type {Record<string, (() => void) | false>} */
    const actions = {
      ArrowLeft: () => this.goTo(this.#step - 1),
      ArrowRight: () => this.goTo(this.#step + 1),
      Home: () => this.goTo(0),
      End: () => this.goTo(Infinity),
      ArrowUp: count > 1 && (() => this.#choose((chosen + count - 1) % count)),
      ArrowDown: count > 1 && (() => this.#choose((chosen + 1) % count)),
    };
    const action = actions[event.key];
    if (!action || !this.#run || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  /** @param {number} number */
  #choose(number) {
    const run = this.#runs[number];
    this.#run = run;
    this.#chooser.selectedIndex = number;
    for (const panel of this.#panels) panel.element.remove();
    this.#panels = [];
    if (run) {
      /** @param {number} step */
      const goTo = (step) => this.goTo(step);
      const stepper = stepperPanel(run, goTo);
      const details = [
        ...(run.lifelines.length ? [messagesPanel(run, goTo)] : []),
        valuesPanel(run, goTo),
        ...(run.lanes.length ? [plotPanel(run, goTo)] : []),
      ];
      this.#panels = [stepper, ...details];
      this.#bar.append(stepper.element);
      this.#arrange(details.map((panel) => panel.element));
      this.#graph.load(run);
      this.goTo(0);
    } else {
      this.#arrange([]);
      this.#source.mark({ edge: [], node: [], bad: [] });
    }
  }

  /**
   * A wide viewer shows every pane, and a narrow one the pane whose tab is pressed.
   * @param {HTMLElement[]} details
   */
  #arrange(details) {
    const panes = [...details, this.#graph.element];
    if (this.#source.element) panes.push(this.#source.element);
    const tabs = panes.map((pane) => make("button", {}, pane.ariaLabel ?? ""));
    /** @param {number} chosen */
    const open = (chosen) => {
      panes.forEach((pane, number) => {
        pane.classList.toggle("closed", number !== chosen);
        tabs[number].ariaPressed = String(number === chosen);
      });
    };
    tabs.forEach((tab, number) => {
      tab.onclick = () => {
        this.#tab = panes[number].id;
        open(number);
        this.goTo(this.#step);
      };
    });
    this.#panes.append(...panes.filter((pane) => !pane.isConnected));
    this.#tabs.replaceChildren(...tabs);
    this.#tabs.hidden = tabs.length < 2;
    const kept = panes.findIndex((pane) => pane.id === this.#tab);
    open(Math.max(kept, 0));
  }
}

/** @param {View} view */
function badges({ outcome, warnings }) {
  const element = make("div", { id: "badges" });
  if (outcome) element.append(make("span", { id: "outcome", className: outcome }, outcome));
  if (warnings) element.append(make("span", { id: "warnings" }, `${warnings} warning${warnings > 1 ? "s" : ""}`));
  return element;
}

/** @import { Run } from "viewer/view" */
import { make, markOnly, reveal } from "viewer/dom";

// Below the first scale an edge's label is under 10 px, so a larger graph scrolls, and follows the run.
const READABLE = 0.92;
const LARGEST_FIT = 1.4;
const ZOOM = { least: 0.02, most: 4, step: 1.3 };

/** The picture, on which a run is marked. */
export class Graph {
  #canvas = make("div", { id: "graph" });
  /** @type {number | null} The user's choice, if any. */
  #zoom = null;
  #scale = 1;
  /** @type {Run | undefined} */
  #run;
  #step = 0;

  /** @param {(step: number) => void} goTo */
  constructor(goTo) {
    const zoom = make(
      "div",
      { id: "zoom" },
      make("button", { ariaLabel: "Zoom out", onclick: () => this.#zoomTo(this.#scale / ZOOM.step) }, "−"),
      make("button", { onclick: () => this.#zoomTo(this.#fittingScale()) }, "fit"),
      make("button", { ariaLabel: "Zoom in", onclick: () => this.#zoomTo(this.#scale * ZOOM.step) }, "+"),
    );
    this.element = make("section", { id: "picture", ariaLabel: "Graph" }, zoom, this.#canvas);
    this.#canvas.onclick = (event) => {
      const step = this.#nextVisit(/** @type {Element} */ (event.target).closest(".on")?.id);
      if (step !== undefined) goTo(step);
    };
    new ResizeObserver(() => this.#resize()).observe(this.element);
  }

  /** @param {string} svg from Graphviz, which has escaped the spec's text */
  draw(svg) {
    this.#canvas.innerHTML = svg;
    this.#run = undefined;
    this.#resize();
  }

  /** @param {Run} run */
  load(run) {
    const cycle = run.loop === null ? [] : run.steps.slice(run.loop + 1);
    this.#run = run;
    this.#step = 0;
    this.#mark("on", run.steps.flatMap(partsOf));
    this.#mark("cycle", cycle.flatMap(partsOf));
  }

  /** @param {number} step */
  show(step) {
    if (!this.#run) return;
    const { steps, alarms, loop } = this.#run;
    const { nodes, moves } = steps[step];
    // A lasso is wrong as a whole, and at no one node.
    const raised = alarms.filter((alarm) => alarm.step <= step && loop === null);
    this.#step = step;
    this.#mark("now", [...nodes, ...moves.flatMap((move) => move.edge)]);
    this.#mark(
      "bad",
      raised.flatMap((alarm) => steps[alarm.step].nodes),
    );
    reveal(
      this.#canvas,
      partsOf(steps[step]).map((id) => document.getElementById(id)),
    );
  }

  /**
   * @param {string} name
   * @param {string[]} ids
   */
  #mark(name, ids) {
    markOnly(
      this.#canvas,
      name,
      [...new Set(ids)].map((id) => document.getElementById(id)),
    );
  }

  /** @param {string | undefined} id */
  #nextVisit(id) {
    const visits = (this.#run?.steps ?? []).flatMap((each, step) => (id && partsOf(each).includes(id) ? [step] : []));
    return visits.find((step) => step > this.#step) ?? visits[0];
  }

  #fittingScale() {
    const box = this.#canvas.querySelector("svg")?.viewBox.baseVal;
    const { clientWidth, clientHeight } = this.element;
    return box ? Math.min((clientWidth - 2) / box.width, (clientHeight - 2) / box.height, LARGEST_FIT) : 1;
  }

  /** @param {number} scale */
  #zoomTo(scale) {
    this.#zoom = Math.min(Math.max(scale, ZOOM.least), ZOOM.most);
    this.#resize();
  }

  #resize() {
    const picture = this.#canvas.querySelector("svg");
    if (!picture) return;
    this.#scale = this.#zoom ?? Math.max(this.#fittingScale(), READABLE);
    picture.style.width = `${picture.viewBox.baseVal.width * this.#scale}px`;
    picture.style.height = `${picture.viewBox.baseVal.height * this.#scale}px`;
    this.show(this.#step);
  }
}

/**
 * The ids of the edges that a step takes, and of the nodes that it enters.
 * @param {Run["steps"][number]} step
 */
function partsOf({ moves, nodes }) {
  return moves.flatMap((move) => [...move.edge, nodes[move.machine]]);
}

// What the viewer shows. report/view.py writes it.

/** Pieces of text, each with the name of its style. */
export type Line = [text: string, style: string][];

export interface View {
  /** Null if nothing was asked of the checker. */
  outcome: "pass" | "fail" | "inconclusive" | "error" | null;
  warnings: number;
  report: Line[];
  runs: Run[];
}

export interface Run {
  title: string;
  /** The heads of the table's columns: first the machines, then the variables. */
  columns: string[];
  machines: number;
  /** The heads of the sequence chart: the machines, then the buffers. Empty without channels. */
  lifelines: string[];
  steps: Step[];
  /** The step whose state the last one repeats, in a lasso. */
  loop: number | null;
  alarms: Alarm[];
  lanes: Lane[];
}

export interface Step {
  via: string;
  /** One for each column. */
  cells: string[];
  /** The picture's id of the node at which each machine is. */
  nodes: string[];
  moves: Move[];
  message: Message | null;
}

export interface Move {
  machine: number;
  text: string;
  /** The picture's ids of the edge's parts. A machine's start has none. */
  edge: string[];
  edgeLines: number[];
  nodeLine: number;
}

export interface Message {
  /** Lifelines. */
  sender: number;
  receiver: number;
  text: string;
}

export interface Alarm {
  step: number;
  text: string;
  line: number | null;
}

/** One variable's plot. */
export interface Lane {
  column: number;
  low: string;
  high: string;
  /** For each step, from 0 at `low` to 1 at `high`. */
  heights: number[];
}

/** The lines of the source that a step concerns. */
export interface Marks {
  edge: number[];
  node: number[];
  bad: number[];
}

/** A part of the viewer that follows the steps of one run. */
export interface Panel {
  element: HTMLElement;
  show(step: number): void;
}

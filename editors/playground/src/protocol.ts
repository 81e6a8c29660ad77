// What passes between the page and cyclone_py/playground/.
import type { Line, View } from "viewer/view";

/** Lines and columns count from 1, in code points. The end is just past the last character. */
export type Place = [line: number, column: number, endLine: number, endColumn: number];

export interface Problem {
  severity: "error" | "warning";
  message: string;
  at: Place | null;
  fix: { title: string; at: Place; text: string } | null;
}

export interface Answer {
  problems: Problem[];
  view: View;
  /** Null for a spec with errors. */
  dot: string | null;
}

export interface Marked extends Answer {
  marks: { check: string; status: string; feedback: string }[];
}

export type Values = [name: string, text: string][];

/** A step that the simulator offers. One that is off has a reason. */
export interface Choice {
  title: string;
  reason: string | null;
  fault: string | null;
  /** One way to take it. */
  values: Values;
}

export interface Simulated extends Answer {
  /** What was chosen as the run began. */
  starting: Values;
  choices: Choice[];
  notes: Line[];
}

export type Search = "check" | "prove" | "explain" | "cover" | "explore";

export interface Calls {
  read(name: string, text: string): Answer;
  search(name: string, text: string, command: Search): Answer;
  mark(name: string, text: string, checks: string, solution: string): Marked;
  simulate(name: string, text: string): Simulated;
  take(choice: number, given: Values): Simulated;
  restart(given: Values): Simulated;
  undo(): Simulated;
  random(): Simulated;
}

export interface Request {
  call: keyof Calls;
  parameters: unknown[];
}

export type Drawn<T extends Answer = Answer> = T & { svg: string | null };
export type Reply = { answer: Drawn } | { failure: string };

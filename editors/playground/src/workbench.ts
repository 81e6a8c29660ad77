import { make } from "viewer/dom";
import { Viewer } from "viewer/viewer";
import { Checker, Stopped } from "./checker";
import type { Spec } from "./content";
import type { Editor } from "./editor";
import { notify, part, showPane } from "./page";
import type { Drawn, Marked, Search, Simulated } from "./protocol";
import { showChoices } from "./simulator";

// In milliseconds: the pause in typing after which the spec is read, and how long a reading may hold up the next.
const PAUSE = 250;
const PATIENCE = 20_000;
const TAKES_ARROWS = "#editor, #specs, #tutorial, #choices, dialog";

/** Puts the open spec to the checker, and shows what comes back. */
export class Workbench {
  #editor: Editor;
  #viewer: Viewer;
  // A long search must not hold up the diagnostics, so each has a worker.
  #reader = new Checker();
  #searcher = new Checker();
  #spec!: Spec;
  /** The spec whose result is on show, which its plain graph must not replace. */
  #answered: Spec | undefined;
  #svg = "";
  #timer = 0;

  constructor(editor: Editor) {
    this.#editor = editor;
    this.#viewer = new Viewer({ mark: (marks) => this.#answered?.text === editor.text && editor.mark(marks) });
    part("result").prepend(this.#viewer.element);
    document.addEventListener("keydown", (event) => {
      if (!(event.target as Element).closest(TAKES_ARROWS)) this.#viewer.press(event);
    });
    part("undo").onclick = () => this.#simulate(() => this.#searcher.ask("undo"));
    part("random").onclick = () => this.#simulate(() => this.#searcher.ask("random"));
    part("restart").onclick = () => this.simulate();
  }

  open(spec: Spec): void {
    this.#searcher.stop();
    this.#svg = "";
    this.#answered = undefined;
    this.#viewer.clear();
    part("marks").hidden = true;
    part("mark").hidden = !spec.exercise;
    this.edit(spec, 0);
  }

  edit(spec: Spec, pause = PAUSE): void {
    this.#spec = spec;
    part("simulator").hidden = true;
    for (const id of ["marks", "result"]) part(id).classList.add("stale");
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#read(), pause);
  }

  stop(): void {
    this.#searcher.stop();
    notify("Stopped before an answer was found.");
  }

  async search(command: Search): Promise<void> {
    const { name, text } = this.#spec;
    await this.#run(command, () => this.#searcher.ask("search", name, text, command));
  }

  async mark(): Promise<void> {
    const spec = this.#spec;
    if (!spec.exercise) return;
    const { checks, solution } = spec.exercise;
    const answer = await this.#run("mark", () => this.#searcher.ask("mark", spec.name, spec.text, checks, solution));
    if (!answer) return;
    showMarks(answer);
    part("marks").classList.toggle("stale", spec !== this.#spec);
    showPane("spec");
  }

  simulate(): Promise<void> {
    const { name, text } = this.#spec;
    return this.#simulate(() => this.#searcher.ask("simulate", name, text));
  }

  async #simulate(ask: () => Promise<Drawn<Simulated>>): Promise<void> {
    const spec = this.#spec;
    const answer = await this.#run("simulate", ask);
    if (!answer?.svg || spec !== this.#spec) return;
    showChoices(answer, {
      take: (choice, given) => this.#simulate(() => this.#searcher.ask("take", choice, given)),
      restart: (given) => this.#simulate(() => this.#searcher.ask("restart", given)),
    });
    part("simulator").hidden = false;
    this.#viewer.goTo(Infinity);
  }

  /** One reading at a time: edits made meanwhile are read when it ends. */
  async #read(): Promise<void> {
    if (this.#reader.isBusy) return;
    const spec = this.#spec;
    const watchdog = setInterval(() => spec !== this.#spec && this.#reader.stop(), PATIENCE);
    const answer = await this.#reader.ask("read", spec.name, spec.text).catch(report);
    clearInterval(watchdog);
    if (spec !== this.#spec) return this.#read();
    if (answer && this.#answered !== spec) this.#show(answer, spec);
  }

  async #run<T extends Drawn>(command: string, ask: () => Promise<T>): Promise<T | undefined> {
    if (this.#searcher.isBusy) return;
    const spec = this.#spec;
    notify("");
    const finish = showRunning(command);
    const answer = await ask().catch(report);
    finish();
    part("simulator").hidden = true;
    if (answer) {
      this.#answered = spec;
      showPane("result");
      this.#show(answer, spec);
    }
    return answer;
  }

  /** While the text has errors, the last good graph stays. */
  #show({ problems, view, svg }: Drawn, spec: Spec): void {
    this.#svg = svg ?? this.#svg;
    this.#viewer.show(view, this.#svg);
    part("result").classList.toggle("stale", spec !== this.#spec);
    part("result").classList.toggle("undrawn", svg === null);
    part("loading").hidden = true;
    if (spec === this.#spec) this.#editor.showProblems(problems);
  }
}

function report(error: unknown): undefined {
  if (!(error instanceof Stopped)) notify(`The checker failed, and has been started again. ${error}`);
}

/** Shows the Stop button and a clock, until the returned function is called. */
function showRunning(command: string): () => void {
  const began = performance.now();
  const tick = () => {
    part("status").textContent = `${command}… ${Math.floor((performance.now() - began) / 1000)} s`;
  };
  const clock = setInterval(tick, 500);
  const setRunning = (isRunning: boolean) => {
    for (const button of part("commands").querySelectorAll("button")) button.disabled = isRunning;
    part("stop").disabled = !isRunning;
  };
  setRunning(true);
  return () => {
    clearInterval(clock);
    setRunning(false);
    part("status").textContent = "";
  };
}

function showMarks({ marks }: Marked): void {
  const passed = marks.filter((mark) => mark.status === "pass").length;
  const rows = marks.map(({ check, status, feedback }) =>
    make(
      "li",
      {},
      make("span", { className: status === "pass" ? "good" : "bad" }, status),
      make("b", {}, check),
      feedback,
    ),
  );
  part("marks").replaceChildren(make("b", {}, `${passed} of ${marks.length} checks passed`), make("ul", {}, ...rows));
  part("marks").hidden = false;
}

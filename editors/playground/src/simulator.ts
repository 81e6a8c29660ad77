import { make, styledLines } from "viewer/dom";
import { part } from "./page";
import type { Choice, Simulated, Values } from "./protocol";

export interface Steering {
  take(choice: number, given: Values): void;
  restart(given: Values): void;
}

/** The steps that can be taken next, each with a field for every value that it chooses. */
export function showChoices({ choices, starting, notes, view }: Simulated, steering: Steering): void {
  const steps = view.runs[0]?.steps.length ?? 0;
  const forms = choices.map((choice, number) => form(choice, (given) => steering.take(number, given)));
  if (starting.length && steps === 1) {
    forms.push(form({ title: "Start with", reason: null, fault: null, values: starting }, steering.restart));
  }
  part("notes").replaceChildren(...styledLines(notes));
  part("choices").replaceChildren(...forms);
  part("undo").disabled = steps < 2;
  part("random").disabled = choices.every((choice) => choice.reason);
}

function form({ title, reason, fault, values }: Choice, submit: (given: Values) => void): HTMLElement {
  const inputs = values.map(([, placeholder]) => make("input", { placeholder, size: Math.max(4, placeholder.length) }));
  const element = make(
    "form",
    {},
    make("button", { disabled: reason !== null }, title),
    ...values.map(([name], number) => make("label", {}, `${name} = `, inputs[number])),
    make("span", { className: "faint" }, reason ?? ""),
    make("span", { className: "bad" }, fault ?? ""),
  );
  element.onsubmit = (event) => {
    event.preventDefault();
    const typed: Values = values.map(([name], number) => [name, inputs[number].value.trim()]);
    submit(typed.filter(([, text]) => text));
  };
  return element;
}

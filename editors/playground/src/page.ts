// The fixed parts of index.html.

export function part<T extends HTMLElement = HTMLButtonElement>(id: string): T {
  return document.getElementById(id) as T;
}

export type Pane = "tutorial" | "spec" | "result";

/** A phone has room for one pane. */
export function showPane(pane: Pane): void {
  document.body.dataset.pane = pane;
  for (const tab of part("pane-tabs").querySelectorAll("button")) tab.ariaPressed = String(tab.value === pane);
}

/** Says something until the user dismisses it. No text hides the notice. */
export function notify(text: string): void {
  part("notice-text").textContent = text;
  part("notice").hidden = !text;
}

import { make } from "viewer/dom";
import type { Lesson } from "./content";
import { part } from "./page";
import { store, stored } from "./storage";

const PLACE = "cyclone/lesson";

/** The lessons, beside the editor. A lesson's buttons carry the id of a spec to open. */
export function setUpTutorial(lessons: Lesson[], open: (id: string) => void): void {
  const [pane, article, toggle, next] = ["tutorial", "lesson", "toggle-tutorial", "next-lesson"].map((id) => part(id));
  const chooser = part<HTMLSelectElement>("lessons");

  function show(number: number): void {
    chooser.selectedIndex = number;
    article.innerHTML = lessons[number].html;
    next.hidden = number === lessons.length - 1;
    pane.scrollTo(0, 0);
    remember();
  }

  function setOpen(isOpen: boolean): void {
    toggle.ariaPressed = String(isOpen);
    remember();
  }

  function remember(): void {
    store(PLACE, JSON.stringify({ lesson: chooser.selectedIndex, isOpen: toggle.ariaPressed === "true" }));
  }

  const { lesson = 0, isOpen = false } = JSON.parse(stored(PLACE) ?? "{}");
  chooser.append(...lessons.map(({ title }) => make("option", {}, title)));
  chooser.onchange = () => show(chooser.selectedIndex);
  next.onclick = () => show(chooser.selectedIndex + 1);
  toggle.onclick = () => setOpen(toggle.ariaPressed !== "true");
  article.onclick = ({ target }) => {
    if (target instanceof HTMLButtonElement) open(target.value);
  };
  show(Math.min(lesson, lessons.length - 1));
  setOpen(isOpen);
}

import { make } from "viewer/dom";
import { loadContent, type Spec } from "./content";
import { Editor } from "./editor";
import { Library } from "./library";
import { notify, type Pane, part, showPane } from "./page";
import type { Search } from "./protocol";
import { fromFile, fromLink, linkTo, type Named, saveFile } from "./transfer";
import { setUpTutorial } from "./tutorial";
import { Workbench } from "./workbench";

const BLANK = `graph Untitled {
  start node A {}
  final node B {}

  edge { A -> B }

  goal { check upto 5 }
}
`;

const content = await loadContent();
const library = new Library(content);
const editor = new Editor(part("editor"), content.keywords, edited);
const workbench = new Workbench(editor);
const chooser = part<HTMLSelectElement>("specs");
const picker = part<HTMLInputElement>("picker");
let spec = library.current;

function open(wanted: Spec): void {
  spec = wanted;
  library.current = spec;
  showPane("spec");
  editor.load(spec.text);
  workbench.open(spec);
  listSpecs();
  warnIfUnstored();
  part("remove").textContent = library.original(spec.id) ? "Revert" : "Delete";
}

function edited(): void {
  if (editor.text !== spec.text) spec = library.keep({ ...spec, text: editor.text });
  workbench.edit(spec);
  warnIfUnstored();
}

function warnIfUnstored(): void {
  if (!library.isStored) notify("This browser cannot store your work. Save it as a file before you leave.");
}

function listSpecs(): void {
  const groups = [...Map.groupBy(library.all(), (each) => each.group)].map(([label, specs]) =>
    make("optgroup", { label }, ...specs.map(({ id, name }) => make("option", { value: id }, name))),
  );
  chooser.replaceChildren(...groups);
  chooser.value = spec.id;
}

/** What comes from a link or a file is added beside the user's specs. */
async function receive(arriving: Promise<Named | null>): Promise<void> {
  try {
    const arrived = await arriving;
    if (arrived) open(library.add(arrived.name, arrived.text));
  } catch (error) {
    notify((error as Error).message);
  }
}

function remove(): void {
  const original = library.original(spec.id);
  if (!confirm(original ? `Drop your changes to ${spec.name}?` : `Delete ${spec.name}?`)) return;
  if (original) {
    editor.replace(original.text);
  } else {
    library.remove(spec.id);
    open(library.current);
  }
}

async function share(): Promise<void> {
  const field = part<HTMLInputElement>("link");
  field.value = await linkTo(spec);
  part<HTMLDialogElement>("sharing").showModal();
  field.select();
}

/** Another tab has changed the stored specs. */
function followOtherTab(): void {
  const now = library.find(spec.id);
  if (now && now.text !== spec.text) {
    spec = now;
    editor.replace(now.text);
  }
  listSpecs();
}

function press(event: KeyboardEvent): void {
  if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "s") saveFile(spec);
  else workbench.search("check");
}

for (const button of document.querySelectorAll<HTMLButtonElement>(".search")) {
  button.onclick = () => workbench.search(button.id as Search);
}
for (const tab of part("pane-tabs").querySelectorAll("button")) tab.onclick = () => showPane(tab.value as Pane);
part("simulate").onclick = () => workbench.simulate();
part("mark").onclick = () => workbench.mark();
part("stop").onclick = () => workbench.stop();
part("new").onclick = () => open(library.add("untitled", BLANK));
part("open").onclick = () => picker.click();
part("save").onclick = () => saveFile(spec);
part("share").onclick = share;
part("remove").onclick = remove;
part("files").onclick = () => part("files").togglePopover(false);
part("dismiss").onclick = () => notify("");
chooser.onchange = () => open(library.find(chooser.value) ?? spec);
picker.onchange = async () => {
  for (const file of picker.files ?? []) await receive(fromFile(file, content.mostBytes));
  picker.value = "";
};
document.onkeydown = press;
window.onstorage = followOtherTab;
window.onhashchange = () => receive(fromLink(location.hash, content.mostBytes));
window.onbeforeunload = (event) => {
  if (!library.isStored) event.preventDefault();
};

// Opening a spec clears the address's fragment.
const linked = fromLink(location.hash, content.mostBytes);
setUpTutorial(content.lessons, (id) => open(library.find(id) ?? spec));
open(spec);
await receive(linked);
document.body.inert = false;

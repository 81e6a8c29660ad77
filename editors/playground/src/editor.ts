import { autocompletion } from "@codemirror/autocomplete";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, Prec, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap } from "@codemirror/view";
import { basicSetup } from "codemirror";
import type { Marks } from "viewer/view";
import { cyclone } from "./language";
import type { Place, Problem } from "./protocol";

const setMarks = StateEffect.define<DecorationSet>();
/** The lines of the viewer's step. An edit clears them, since they belong to the text that was checked. */
const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, change) =>
    change.effects.find((each) => each.is(setMarks))?.value ?? (change.docChanged ? Decoration.none : old),
  provide: (field) => EditorView.decorations.from(field),
});

const theme = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--code)" },
  ".cm-gutters, .cm-panels, .cm-tooltip": { background: "var(--panel)", color: "inherit", borderColor: "var(--rule)" },
  ".cm-lineNumbers": { color: "var(--faint)" },
  ".cm-foldGutter": { display: "none !important" },
  ".cm-cursor": { borderColor: "var(--ink)" },
  ".cm-activeLine, .cm-activeLineGutter": { background: "#8881" },
  ".cm-selectionBackground": { background: "#58f5 !important" },
  ".cm-tooltip-lint": { maxWidth: "min(90vw, 36em)" },
  ".cm-textfield, .cm-button": { background: "var(--paper)" },
  ".cm-line.edge": { background: "color-mix(in srgb, var(--mark) 18%, transparent)" },
  ".cm-line.node": { background: "color-mix(in srgb, #f5b800 24%, transparent)" },
  ".cm-line.bad": { background: "color-mix(in srgb, var(--bad) 24%, transparent)" },
});

export class Editor {
  #view: EditorView;
  #extensions: Extension;

  constructor(parent: HTMLElement, keywords: string[], onEdit: () => void) {
    this.#extensions = [
      // The page takes this key for Check.
      Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => true }])),
      basicSetup,
      // A list that opened by itself would take the Enter that ends a line.
      autocompletion({ activateOnTyping: false }),
      cyclone(keywords),
      lintGutter(),
      marks,
      theme,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Spec" }),
      EditorView.updateListener.of((update) => update.docChanged && onEdit()),
    ];
    this.#view = new EditorView({ parent });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** Begins another spec, with an undo history of its own. */
  load(text: string): void {
    this.#view.setState(EditorState.create({ doc: text, extensions: this.#extensions }));
    this.#view.scrollDOM.scrollTo(0, 0);
  }

  /** An edit, which can be undone. */
  replace(text: string): void {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text } });
  }

  showProblems(problems: Problem[]): void {
    const { state } = this.#view;
    const diagnostics = problems.map((problem) => diagnostic(state.doc, problem));
    this.#view.dispatch(setDiagnostics(state, diagnostics));
  }

  mark({ edge, node, bad }: Marks): void {
    const { doc } = this.#view.state;
    // A claim from a checks file has no line in the spec.
    const lines = Object.entries({ edge, bad, node }).flatMap(([name, numbers]) =>
      numbers
        .filter((line) => line <= doc.lines)
        .map((line) => Decoration.line({ class: name }).range(doc.line(line).from)),
    );
    const scroll = lines.slice(0, 1).map((line) => EditorView.scrollIntoView(line.from, { yMargin: 80 }));
    this.#view.dispatch({ effects: [setMarks.of(Decoration.set(lines, true)), ...scroll] });
  }
}

function diagnostic(doc: Text, { severity, message, at, fix }: Problem): Diagnostic {
  const found = { ...range(doc, at ?? [1, 1, 1, 1]), severity, message };
  if (!fix) return found;
  const changes = { ...range(doc, fix.at), insert: fix.text };
  const apply = (view: EditorView) => view.state.doc.eq(doc) && view.dispatch({ changes });
  return { ...found, actions: [{ name: fix.title, apply }] };
}

function range(doc: Text, [line, column, endLine, endColumn]: Place) {
  return { from: offset(doc, line, column), to: offset(doc, endLine, endColumn) };
}

/** Python counts code points, and the editor UTF-16 units. */
function offset(doc: Text, line: number, column: number): number {
  const { from, text } = doc.line(Math.min(line, doc.lines));
  return from + [...text].slice(0, column - 1).join("").length;
}

import type { Content, Spec } from "./content";
import { forget, store, stored, storedKeys } from "./storage";

const KEY = "cyclone/spec/";
const CURRENT = "cyclone/current";
const OWN = "Your specs";

/**
 * Every spec that can be opened, with the user's edits. Each has a key of its own in the browser's storage,
 * so opening one never replaces another, and two tabs share them safely.
 */
export class Library {
  #content: Content;
  /** What the browser refused to store. */
  #unstored = new Map<string, Spec>();

  constructor(content: Content) {
    this.#content = content;
  }

  get isStored(): boolean {
    return this.#unstored.size === 0;
  }

  /** This tab's spec, or else the one that was opened last. */
  get current(): Spec {
    const id = history.state?.spec ?? stored(CURRENT);
    return this.find(id) ?? (this.find(this.#content.first) as Spec);
  }

  set current({ id }: Spec) {
    history.replaceState({ spec: id }, "", location.pathname + location.search);
    store(CURRENT, id);
  }

  all(): Spec[] {
    const ids = storedKeys().flatMap((key) => (key.startsWith(KEY) ? [key.slice(KEY.length)] : []));
    const specs = [...new Set([...ids, ...this.#unstored.keys()])].flatMap((id) => this.find(id) ?? []);
    const own = specs.filter((spec) => spec.group === OWN).sort((a, b) => a.name.localeCompare(b.name));
    return [...own, ...this.#content.specs];
  }

  original(id: string): Spec | undefined {
    return this.#content.specs.find((spec) => spec.id === id);
  }

  find(id: string): Spec | undefined {
    const original = this.original(id);
    const edited = this.#unstored.get(id) ?? JSON.parse(stored(KEY + id) ?? "null");
    if (!edited) return original;
    // An edited example that a later release has dropped becomes the user's own.
    return { id, group: OWN, name: edited.name, exercise: null, ...original, text: edited.text };
  }

  /** A new spec, under a name that is still free, unless the user has this very one already. */
  add(wanted: string, text: string): Spec {
    const own = this.all().filter((spec) => spec.group === OWN);
    const stem = wanted.replace(/\.cyc$/, "");
    for (let copy = 1; ; copy++) {
      const name = copy === 1 ? `${stem}.cyc` : `${stem}-${copy}.cyc`;
      const taken = own.find((spec) => spec.name === name);
      if (taken?.text === text) return taken;
      if (!taken) return this.keep({ id: `own/${name}`, group: OWN, name, text, exercise: null });
    }
  }

  keep(spec: Spec): Spec {
    if (spec.text === this.original(spec.id)?.text) this.remove(spec.id);
    else if (store(KEY + spec.id, JSON.stringify({ name: spec.name, text: spec.text }))) this.#unstored.delete(spec.id);
    else this.#unstored.set(spec.id, spec);
    return spec;
  }

  remove(id: string): void {
    this.#unstored.delete(id);
    forget(KEY + id);
  }
}

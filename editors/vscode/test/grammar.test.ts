/** Runs the grammar through the tokenizer that VS Code uses. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createOnigScanner, createOnigString, loadWASM } from "vscode-oniguruma";
import { INITIAL, parseRawGrammar, Registry } from "vscode-textmate";

const FILE = "cyclone.tmLanguage.json";
const wasm = readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"));
const registry = new Registry({
  onigLib: loadWASM(wasm).then(() => ({ createOnigScanner, createOnigString })),
  loadGrammar: async () => parseRawGrammar(readFileSync(FILE, "utf8"), FILE),
});

/** The innermost scope at the first place where the word stands. */
async function scopeOf(word: string, text: string): Promise<string | undefined> {
  const grammar = await registry.loadGrammar("source.cyclone");
  assert(grammar);
  let state = INITIAL;
  for (const line of text.split("\n")) {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    const column = line.indexOf(word);
    if (column >= 0) return tokens.find((token) => token.endIndex > column)?.scopes.at(-1);
    state = ruleStack;
  }
  return undefined;
}

const CASES: [text: string, word: string, scope: string][] = [
  ["start node A {}", "start", "storage.modifier"],
  ["start node A {}", "A", "entity.name.type"],
  ["int restart = 1;", "start", "source"],
  ["x = 0x2a;", "0x2a", "constant.numeric"],
  ["int x2;", "2", "source"],
  ["c == #Red", "Red", "variable.other.enummember"],
  ["/* one\n edge */ goal", "edge", "comment.block"],
  ["/* one\n edge */ goal", "goal", "storage.type"],
  ['label "a // \\" node" where', "node", "string.quoted.double"],
  ['label "a // \\" node" where', "where", "keyword.control"],
  ['label "never closed\ngoal', "goal", "storage.type"],
  ["option-trace = true;", "trace", "support.type.property-name"],
  ["edge { A -> B sync ask!(me); }", "sync", "keyword.control"],
  ["strong fair machine M[i : Pid] {", "fair", "storage.modifier"],
  ["chan q(int) buffer 2;", "buffer", "keyword.control"],
  ["property p { a leadsto !b; }", "leadsto", "keyword.control"],
  ["forall (i : Pid) p", "forall", "keyword.control"],
  ["int chan = 1, sync = 2;", "chan", "source"],
  ["int chan = 1, sync = 2;", "sync", "source"],
  ["next != sum + 1", "next", "source"],
  ["next != sum + 1", "sum", "source"],
];

for (const [text, word, scope] of CASES) {
  test(`${word} in ${JSON.stringify(text)}`, async () => assert.equal(await scopeOf(word, text), `${scope}.cyclone`));
}

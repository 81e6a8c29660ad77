// Colours only. What a spec means, and what is wrong with it, is left to the checker.
import { completeAnyWord, completeFromList } from "@codemirror/autocomplete";
import { HighlightStyle, StreamLanguage, type StringStream, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--cycle)" },
  { tag: tags.comment, color: "var(--faint)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.literal, color: "var(--mark)" },
]);

export function cyclone(words: string[]): Extension {
  const keywords = new Set(words);

  function token(stream: StringStream, state: { isInComment: boolean }): string | null {
    if (state.isInComment || stream.match("/*")) {
      state.isInComment = !stream.match(/^.*?\*\//);
      if (state.isInComment) stream.skipToEnd();
      return "comment";
    }
    if (stream.match(/^\/\/.*/)) return "comment";
    if (stream.match(/^(["'])(\\.|.)*?\1/)) return "string";
    if (stream.match(/^(\d[\w.]*|#\w+)/)) return "literal";
    if (stream.match(/^\w+/)) return keywords.has(stream.current()) ? "keyword" : null;
    stream.next();
    return null;
  }

  const language = StreamLanguage.define({
    token,
    startState: () => ({ isInComment: false }),
    languageData: { commentTokens: { line: "//" } },
  });
  const completions = [completeFromList(words), completeAnyWord];
  return [language, syntaxHighlighting(colours), completions.map((autocomplete) => language.data.of({ autocomplete }))];
}

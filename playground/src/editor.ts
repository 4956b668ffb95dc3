/** The request's editor. It lives in a shadow root, where CodeMirror needs no inline style. */
import { closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json, jsonParseLinter } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Problem } from "../../client/src/index.js";
import { parseObject } from "./json.js";
import { locate, type Span } from "./source.js";

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--code-key)" },
  { tag: tags.string, color: "var(--code-string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--code-number)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "12px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content": { caretColor: "var(--ink)", padding: "10px 0" },
  ".cm-line": { paddingLeft: "9ch", textIndent: "-8ch" }, // hangs the rest of a wrapped line
  ".cm-gutters": { background: "none", border: "none", color: "var(--faint)" },
  ".cm-lintRange-error": {
    background: "color-mix(in srgb, var(--bad) 20%, transparent)",
    textDecoration: "underline wavy var(--bad)",
  },
  ".cm-tooltip": { background: "var(--surface)", borderColor: "var(--line)" },
});

export class Editor {
  readonly #view: EditorView;

  constructor(host: HTMLElement, onChange: () => void) {
    const root = host.attachShadow({ mode: "open" });
    const extensions = [
      json(),
      history(),
      lineNumbers(),
      closeBrackets(),
      bracketMatching(),
      syntaxHighlighting(colours),
      theme,
      keymap.of([...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "The request, as JSON" }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) onChange();
      }),
    ];
    this.#view = new EditorView({ root, parent: root, state: EditorState.create({ extensions }) });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** Replaces only what differs, which keeps the cursor and the scroll position. */
  set text(text: string) {
    const old = this.text;
    const shorter = Math.min(old.length, text.length);
    let from = 0;
    let kept = 0;
    while (from < shorter && old[from] === text[from]) from++;
    while (kept < shorter - from && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
    const insert = text.slice(from, text.length - kept);
    this.#view.dispatch({ changes: { from, to: old.length - kept, insert } });
  }

  scrollToTop(): void {
    this.#view.dispatch({ selection: { anchor: 0 } });
    this.#view.scrollDOM.scrollTop = 0;
  }

  /** Selects what a pointer names. */
  reveal(pointer: string): void {
    if (parseObject(this.text)) this.#select(locate(this.text, pointer));
  }

  /** Underlines the culprit of a problem; with none, clears the mark. */
  mark(problem?: Problem): void {
    const marks = problem ? this.#diagnose(problem) : [];
    this.#view.dispatch(setDiagnostics(this.#view.state, marks));
    if (marks[0]) this.#select({ from: marks[0].from, to: marks[0].from });
  }

  #diagnose({ pointer, column, detail }: Problem): Diagnostic[] {
    if (!parseObject(this.text)) return jsonParseLinter()(this.#view);
    if (pointer === undefined) return [];
    return [{ ...locate(this.text, pointer, column), severity: "error", message: detail }];
  }

  #select({ from, to }: Span): void {
    this.#view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
  }
}

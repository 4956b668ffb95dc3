/** The request, its settings and its results. The editor's text is the one copy of the request:
 * the forms and the pictures read it, and change it. */
import type { Catalog, Kind, Solverd } from "../../client/src/index.js";
import { algorithmForm, type Choice, field } from "./algorithm-form.js";
import { type Child, fill, find, html, refill } from "./dom.js";
import { Editor } from "./editor.js";
import { type Json, type JsonObject, label, list, object, parseObject } from "./json.js";
import { Panel } from "./panel.js";
import type { Actions } from "./pictures/scene.js";
import type { Draft } from "./share.js";
import { withMember } from "./source.js";

const MOVE_TIME_MS = 500;

const choiceOf = (request: JsonObject): Choice => ({
  algorithm: label(request.algorithm ?? "auto"),
  params: object(request.params),
});

function withChoice(text: string, { algorithm, params }: Choice): string {
  const named = withMember(text, ["algorithm"], algorithm === "auto" ? undefined : algorithm);
  return withMember(named, ["params"], Object.keys(params).length ? params : undefined);
}

function withExtra(text: string, extra: string, isWanted: boolean): string {
  const others = list(parseObject(text)?.include).filter((name) => name !== extra);
  const extras = isWanted ? [...others, extra] : others;
  return withMember(text, ["include"], extras.length ? extras : undefined);
}

function withMoves(text: string, moves: Json[]): string {
  const time = object(parseObject(text)?.limits).time_ms ?? MOVE_TIME_MS;
  return withMember(withMember(text, ["moves"], moves), ["limits", "time_ms"], time);
}

/** A named algorithm is always traced. `auto` is not, as a trace changes what it runs. */
function withTrace(text: string): string {
  const request = parseObject(text);
  if (!request || choiceOf(request).algorithm === "auto") return text;
  return Array.isArray(request.include ?? []) ? withExtra(text, "trace", true) : text;
}

export class Workbench implements Actions {
  readonly #editor = new Editor(find("#editor", HTMLElement), () => this.#showSettings());
  readonly #kind = find("#kind", HTMLSelectElement);
  readonly #settings = find("#settings", HTMLFieldSetElement);
  readonly #results = find("#results", HTMLElement);
  readonly #button = find("#solve", HTMLButtonElement);
  readonly #panels = [new Panel(this), new Panel(this)] as const;
  readonly #client: () => Solverd;
  #catalog: Catalog = { algorithms: [], kinds: [] };
  #rival?: Choice;
  #running?: AbortController;
  isThinking = false;

  constructor(client: () => Solverd) {
    this.#client = client;
    this.#kind.addEventListener("change", () => this.#showSettings());
    this.#button.addEventListener("click", () => {
      if (this.#running) this.#running.abort();
      else void this.solve();
      this.#results.scrollIntoView({ block: "nearest" }); // on a phone they are above the editor
    });
  }

  get draft(): Draft {
    return { kind: this.#kind.value as Kind, text: this.#editor.text, rival: this.#rival };
  }

  set catalog(catalog: Catalog) {
    this.#catalog = catalog;
    this.#showSettings();
  }

  open({ kind, text, rival }: Draft): void {
    this.#kind.value = kind;
    this.#rival = rival;
    this.#editor.text = text.trim();
    this.#editor.scrollToTop();
    for (const panel of this.#panels) panel.clear();
    void this.solve();
  }

  /** Replaces any solve that is under way. Gives the result, unless it failed or was stopped. */
  async solve(isThinking = false): Promise<JsonObject | undefined> {
    this.#running?.abort();
    const running = new AbortController();
    this.#setRunning(running, isThinking);
    this.#editor.mark();

    const { kind, text, rival } = this.draft;
    const texts = rival && parseObject(text) ? [text, withChoice(text, rival)] : [text];
    const panels = this.#panels.slice(0, texts.length);
    const elements = panels.map(({ element }) => element);
    if (this.#results.children.length !== elements.length) fill(this.#results, elements);
    const [outcome] = await Promise.all(
      panels.map((panel, index) =>
        panel.solve(this.#client(), kind, withTrace(texts[index] ?? text), running.signal),
      ),
    );
    if (this.#running !== running) return undefined;
    this.#setRunning(undefined, false);
    if (this.#editor.text === text) this.#editor.mark(outcome?.problem);
    return outcome?.result;
  }

  change(path: string[], value: Json | undefined): void {
    this.#rewrite((text) => withMember(text, path, value));
  }

  reveal(pointer: string): void {
    this.#editor.reveal(pointer);
  }

  trace(): void {
    this.#rewrite((text) => withExtra(text, "trace", true));
  }

  setMoves(moves: Json[]): void {
    this.#rewrite((text) => withMoves(text, moves));
  }

  async play(moves: Json[]): Promise<void> {
    if (!parseObject(this.#editor.text)) return;
    this.#editor.text = withMoves(this.#editor.text, moves);
    const answer = (await this.solve(true))?.action;
    if (answer !== undefined) this.setMoves([...moves, answer]);
  }

  #rewrite(change: (text: string) => string): void {
    if (parseObject(this.#editor.text)) this.#editor.text = change(this.#editor.text);
    void this.solve();
  }

  #setRunning(running: AbortController | undefined, isThinking: boolean): void {
    this.#running = running;
    this.isThinking = isThinking;
    this.#button.textContent = running ? "Stop" : "Solve";
    this.#button.classList.toggle("stop", Boolean(running));
    this.#results.ariaBusy = String(Boolean(running));
  }

  #compare(rival?: Choice): void {
    this.#rival = rival;
    this.#showSettings();
    void this.solve();
  }

  /** Waits a moment, so that a Tab which caused the change has moved the focus first. */
  #showSettings(): void {
    setTimeout(() => {
      const request = parseObject(this.#editor.text);
      this.#settings.disabled = !request;
      if (request) refill(this.#settings, this.#algorithmForms(request), this.#options(request));
    });
  }

  #algorithms(request: JsonObject) {
    const { type } = object(request.model);
    return this.#catalog.algorithms.filter(
      ({ kind, models }) =>
        kind === this.#kind.value && (typeof type !== "string" || models.includes(type)),
    );
  }

  #algorithmForms(request: JsonObject): Child {
    const algorithms = this.#algorithms(request);
    const choose = (choice: Choice) => this.#rewrite((text) => withChoice(text, choice));
    const compare = (choice: Choice) => this.#compare(choice);
    return [
      algorithmForm("Algorithm", algorithms, choiceOf(request), choose),
      this.#rival && algorithmForm("Against", algorithms, this.#rival, compare),
    ];
  }

  #options(request: JsonObject): Child {
    const chip = (name: string, isOn: boolean, onclick: () => void) =>
      html(
        "button",
        { class: "chip", "aria-pressed": String(isOn), "data-focus": name, onclick },
        name,
      );
    const extras = this.#catalog.kinds.find(({ name }) => name === this.#kind.value)?.extras ?? [];
    const chips = extras.map((extra) => {
      const isOn = list(request.include).includes(extra);
      return chip(extra, isOn, () => this.#rewrite((text) => withExtra(text, extra, !isOn)));
    });
    const other = this.#algorithms(request).find(
      ({ name }) => name !== choiceOf(request).algorithm,
    );
    const compare = chip("Compare two", Boolean(this.#rival), () =>
      this.#compare(this.#rival ? undefined : { algorithm: other?.name ?? "auto", params: {} }),
    );
    const time = field("limits", "time_ms", {}, object(request.limits).time_ms, (value) =>
      this.change(["limits", "time_ms"], value),
    );
    return [
      html("div", { class: "options" }, html("span", {}, "include"), chips),
      html("div", { class: "options" }, time, compare),
    ];
  }
}

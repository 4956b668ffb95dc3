/** One solve: its progress, and then its result as figures, pictures and JSON. */
import { type Kind, type Problem, type Solverd, SolverdError } from "../../client/src/index.js";
import { type Child, fill, html, prose, refill } from "./dom.js";
import { type JsonObject, label, list, object, parseObject, tidy } from "./json.js";
import { figuresOf } from "./pictures/index.js";
import type { Actions, Figure, Scene } from "./pictures/scene.js";
import { player } from "./player.js";
import { summary } from "./summary.js";

/** Most solves end sooner than this, and showing their progress would only flicker. */
const QUIET_MS = 90;
const MAX_JSON_CHARACTERS = 200_000;

function describeStep({ event, ...members }: JsonObject): Child {
  const shown = Object.entries(members).filter(([name]) => name !== "values");
  const parts = shown.map(([name, value]) => [" ", html("i", {}, name), " ", label(value)]);
  return [html("b", {}, label(event)), parts];
}

function tracePlayer({ trace, reply }: Scene, figures: Figure[]): Child {
  const cut = reply.trace_truncated
    ? `The trace holds the first ${label(trace.length)} steps. `
    : "";
  return player("steps", trace.length + 1, trace.length + 1, (position) => {
    const steps = position > trace.length ? undefined : trace.slice(0, position);
    for (const figure of figures) figure.replay?.(steps);
    const last = steps?.at(-1);
    if (!steps) return `${cut}Press play to watch ${label(reply.algorithm)} at work.`;
    return last ? describeStep(last) : "Before the first step.";
  });
}

function rawReply(reply: JsonObject): Child {
  const text = html("pre", { tabindex: 0 });
  const ontoggle = () => {
    const whole = tidy(reply, "", 84);
    const isCut = whole.length > MAX_JSON_CHARACTERS;
    fill(text, whole.slice(0, MAX_JSON_CHARACTERS), isCut && "\n… cut here");
  };
  return html(
    "details",
    { class: "raw", ontoggle },
    html("summary", {}, "The reply as JSON"),
    text,
  );
}

export class Panel {
  readonly element = html("article", { class: "panel" });
  readonly #actions: Actions;
  #figures: Figure[] = [];
  #latest?: AbortSignal;

  constructor(actions: Actions) {
    this.#actions = actions;
  }

  clear(): void {
    this.#replace([], []);
  }

  async solve(
    client: Solverd,
    kind: Kind,
    text: string,
    signal: AbortSignal,
  ): Promise<{ result?: JsonObject; problem?: Problem }> {
    this.#latest = signal;
    const request = object(parseObject(text));
    const history: JsonObject[] = [];
    const show = (reply: JsonObject, phase: Scene["phase"]) => {
      if (this.#latest !== signal) return;
      const trace = list(reply.trace).map(object);
      const model = object(request.model);
      this.#show({ kind, request, model, reply, trace, history, phase, actions: this.#actions });
    };
    const onProgress = (progress: { elapsed_ms: number }) => {
      history.push(object(progress));
      if (progress.elapsed_ms >= QUIET_MS) show(object(progress), "running");
    };
    try {
      const result = object(await client.solve(kind, text, { signal, onProgress }));
      show(result, "done");
      return { result };
    } catch (error) {
      if (signal.aborted) show(history.at(-1) ?? {}, "stopped");
      else this.#showError(error);
      return error instanceof SolverdError ? { problem: error.problem } : {};
    }
  }

  #show(scene: Scene): void {
    const figures = figuresOf(scene);
    const parts: Child[] = figures.map(({ title, note, element }) => {
      const caption = html("figcaption", {}, title, note && html("small", {}, note));
      return html("figure", {}, caption, element);
    });
    if (scene.trace.length) {
      const animated = figures.findIndex(({ replay }) => replay);
      parts.splice(animated < 0 ? parts.length : animated + 1, 0, tracePlayer(scene, figures));
    } else if (scene.phase === "done" && !scene.reply.trace) {
      const onclick = () => this.#actions.trace();
      parts.push(html("button", { class: "watch", onclick }, "Watch it step by step"));
    }
    this.#replace(figures, [
      summary(scene),
      parts,
      scene.phase === "done" && rawReply(scene.reply),
    ]);
  }

  #showError(error: unknown): void {
    const problem: Partial<Problem> =
      error instanceof SolverdError ? error.problem : { detail: String(error) };
    const { status, title = "No answer from the server", detail, pointer, column } = problem;
    const place = pointer && ["At ", html("code", {}, pointer), column && `, column ${column}`];
    const message = html(
      "div",
      { class: "problem", role: "alert" },
      html("h2", {}, status, " ", title),
      html("p", {}, prose(detail)),
      place && html("p", {}, place),
      status === 401 && html("p", {}, "Enter your key at the top of the page."),
    );
    this.#replace([], message);
  }

  #replace(figures: Figure[], content: Child): void {
    for (const figure of this.#figures) figure.dispose?.();
    this.#figures = figures;
    refill(this.element, content);
  }
}

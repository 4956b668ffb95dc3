/** The head of a result: its status in plain words, the answer's figures, and the work done. */
import { type Child, html } from "./dom.js";
import { formatNumber, isNumber, label, list, object } from "./json.js";
import type { Scene } from "./pictures/scene.js";

const MEANINGS: Record<string, string> = {
  optimal: "Proved best",
  feasible: "A valid answer, not proved best",
  approximate: "An estimate",
  infeasible: "Proved that there is no answer",
  unknown: "No answer and no proof",
  running: "The best so far",
  stopped: "The last report before you stopped it",
};

const ANSWERS = ["cost", "objective", "bound", "count", "value", "action", "plies", "error_bound"];
const UNSHOWN_STATS = ["solve_ms", "compile_ms", "read_ms", "memory_mb", "elapsed_ms"];

function duration(milliseconds: number): string {
  if (milliseconds >= 1000) return `${formatNumber(milliseconds / 1000, 3)} s`;
  if (milliseconds >= 1) return `${formatNumber(milliseconds, 3)} ms`;
  return `${formatNumber(milliseconds * 1000, 3)} µs`;
}

/** A count past 2^53 comes as a string of digits. */
const magnitude = (digits: string) =>
  `${digits.charAt(0)}.${digits.slice(1, 4)}…e${digits.length - 1}`;

function promise({ kind, reply }: Scene, status: string): string {
  const isSatisfied = kind === "csp" && status === "feasible" && reply.objective === undefined;
  if (isSatisfied) return "Every constraint holds";
  if (kind === "mdp" && status === "optimal") return "Exact, within the error bound";
  return MEANINGS[status] ?? "";
}

function meaning(scene: Scene, status: string): string {
  const { stopped = "finished" } = scene.reply;
  const limit = stopped === "finished" ? "" : `; stopped by the limit on ${label(stopped)}`;
  return promise(scene, status) + limit;
}

export function summary(scene: Scene): Child {
  const { request, reply, phase } = scene;
  const status = phase === "done" ? label(reply.status) : phase;
  const stats = object(reply.stats ?? reply);
  const time = stats.solve_ms ?? stats.elapsed_ms;
  const answers = Object.entries({
    ...Object.fromEntries(ANSWERS.map((name) => [name, reply[name]])),
    count: typeof reply.count === "string" ? magnitude(reply.count) : reply.count,
    steps: reply.actions && list(reply.actions).length,
    "mean return": object(reply.evaluation).mean,
    time: isNumber(time) ? duration(time) : undefined,
  }).filter(([, value]) => value !== undefined && value !== null);
  const work = Object.entries(stats)
    .filter(([name, value]) => value && isNumber(value) && !UNSHOWN_STATS.includes(name))
    .filter(([name]) => !ANSWERS.includes(name))
    .map(([name, value]) => `${name.replaceAll("_", " ")} ${label(value)}`);
  return html(
    "header",
    {},
    request.id !== undefined && html("h2", {}, label(request.id)),
    html(
      "p",
      { class: "verdict" },
      html("span", { class: `status ${status}` }, status),
      html("code", {}, label(reply.algorithm ?? request.algorithm ?? "auto")),
      meaning(scene, status),
    ),
    html(
      "dl",
      { class: "answers" },
      answers.map(([name, value]) =>
        html("div", {}, html("dt", {}, name.replace("_", " ")), html("dd", {}, label(value))),
      ),
    ),
    html("p", { class: "help" }, work.join(" · ")),
  );
}

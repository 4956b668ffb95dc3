/** Tables and lists, which suit any model. */
import { type Child, html } from "../dom.js";
import {
  identity,
  isNumber,
  isObject,
  type Json,
  type JsonObject,
  label,
  list,
  object,
} from "../json.js";
import { variablesOf } from "./csp.js";
import { animated, extent, type Picture, type Scene, type Steps } from "./scene.js";
import { qValuesOf, valuesAt } from "./values.js";

const MAX_ROWS = 200;

/** What the summary or some picture shows. Any other field of a result is listed as it is. */
const SHOWN = `id status stopped algorithm stats trace trace_truncated cost actions states objective
  bound count value action plies error_bound action_values weights returns regret conflict violated
  episodes_per_point q_values`.split(/\s+/);

function table(headings: string[], rows: Child[][], total = rows.length): HTMLElement {
  const body = rows.slice(0, MAX_ROWS).map((row) =>
    html(
      "tr",
      {},
      row.map((cell) => html("td", {}, cell)),
    ),
  );
  const head = html(
    "tr",
    {},
    headings.map((heading) => html("th", { scope: "col" }, heading)),
  );
  return html(
    "div",
    { class: "scroll table", tabindex: 0 },
    html("table", {}, html("thead", {}, head), html("tbody", {}, body)),
    total > MAX_ROWS && html("p", { class: "help" }, `and ${label(total - MAX_ROWS)} more`),
  );
}

/** Makes cells that show a number, and a bar for its size among `all`. */
function bars(all: Json[]): (value: Json | undefined) => Child {
  const largest = extent(all.filter(isNumber).map(Math.abs))[1] || 1;
  return (value) => {
    if (!isNumber(value)) return label(value);
    const style = `--share: ${Math.min(1, Math.abs(value) / largest)}`;
    return html("span", { class: value < 0 ? "bar negative" : "bar", style }, label(value));
  };
}

function sequence(items: Json[]): HTMLElement {
  const shown = items.slice(0, MAX_ROWS).map((item) => html("li", {}, label(item)));
  const rest = items.length - shown.length;
  return html(
    "ol",
    { class: "sequence" },
    shown,
    rest > 0 && html("li", {}, `${label(rest)} more`),
  );
}

export const route: Picture = ({ reply }) => {
  const actions = list(reply.actions);
  return actions.length ? { title: "Actions", element: sequence(actions) } : undefined;
};

export const actionValues: Picture = ({ reply, model }) => {
  const pairs = list(reply.action_values).map(list);
  if (!pairs.length || model.type === "mnk") return undefined; // a board shows them itself
  const bar = bars(pairs.map(([, value = null]) => value));
  const rows = pairs.map(([action, value]) => [
    identity(action) === identity(reply.action) ? html("b", {}, label(action)) : label(action),
    bar(value),
  ]);
  return {
    title: "Value of each move",
    note: "For player 0",
    element: table(["move", "value"], rows),
  };
};

export const valueTable: Picture = (scene) => {
  const { states, q_values: qValues, values: last } = scene.reply;
  if (!list(states).length) return undefined;
  const bar = bars(list(last));
  const headings = ["state", "value", "action", ...(qValues ? ["Q-values"] : [])];
  return animated("Values and policy", (steps) => {
    const { values, policy } = valuesAt(scene, steps);
    const rows = list(states)
      .slice(0, MAX_ROWS)
      .map((state, index) => {
        const q = steps ? "" : qValuesOf(scene, index);
        return [label(state), bar(values[index]), label(policy[index]), ...(qValues ? [q] : [])];
      });
    return table(headings, rows, list(states).length);
  });
};

export const weights: Picture = ({ reply }) => {
  if (!isObject(reply.weights)) return undefined;
  const flatten = (source: Json | undefined) =>
    Object.entries(object(source)).flatMap(([action, features]) =>
      Object.entries(object(features)).map(([name, weight = null]) => ({ action, name, weight })),
    );
  const final = flatten(reply.weights);
  const bar = bars(final.map(({ weight }) => weight));
  const draw = (steps: Steps) => {
    const rows = (steps?.length ? flatten(steps.at(-1)?.values) : final).map(
      ({ action, name, weight }) => [
        action === "*" ? "any" : action,
        name,
        isNumber(weight) ? bar(steps?.length === 0 ? 0 : weight) : `${list(weight).length} weights`,
      ],
    );
    return table(["action", "feature", "weight"], rows);
  };
  return animated("Weights", draw);
};

export const culprits: Picture = ({ reply, actions }) => {
  const entries = list(reply.conflict ?? reply.violated).map(object);
  if (!entries.length) return undefined;
  const rows = entries.map(({ pointer, name, for: bindings }) => {
    const onclick = () => actions.reveal(label(pointer));
    return [
      html(
        "button",
        { class: "link", title: "Show it in the request", onclick },
        label(name ?? pointer),
      ),
      list(bindings).slice(0, 12).map(label).join("; "),
    ];
  });
  const title = reply.conflict ? "These cannot all hold" : "Soft constraints that are broken";
  return { title, element: table(["constraint", ""], rows) };
};

function shownFields(scene: Scene): string[] {
  if (scene.kind === "mdp" || scene.kind === "rl") return [...SHOWN, "values", "policy"];
  if (!variablesOf(scene).length) return SHOWN;
  const isAlone = list(scene.reply.assignments).length === 1;
  return [...SHOWN, "assignment", "domains", ...(isAlone ? ["assignments"] : [])];
}

function describe(name: string, value: Json | undefined): Child {
  if (name === "line") return sequence(list(value));
  const members = (source: JsonObject) =>
    Object.entries(source).map(([key, member]) =>
      html("div", {}, html("i", {}, key), " ", label(member)),
    );
  if (isObject(value)) return members(value);
  return isObject(list(value)[0])
    ? list(value)
        .slice(0, 10)
        .map((item) => html("div", {}, label(item)))
    : label(value);
}

export const otherFields: Picture = (scene) => {
  const shown = shownFields(scene);
  const rest = Object.entries(scene.reply).filter(([name]) => !shown.includes(name));
  if (scene.phase !== "done" || !rest.length) return undefined;
  const rows = rest.map(([name, value]) => [
    html("dt", {}, name),
    html("dd", {}, describe(name, value)),
  ]);
  return { title: "Also in the reply", element: html("dl", { class: "others" }, rows) };
};

/** Values and policies over states that have a place: on a map, or along one variable. */
import { type Child, svg } from "../dom.js";
import {
  cellsOf,
  formatNumber,
  identity,
  isNumber,
  type Json,
  label,
  list,
  object,
  range,
} from "../json.js";
import { chart } from "./chart.js";
import {
  animated,
  cellsWhere,
  drawing,
  extent,
  type Picture,
  type Point,
  type Scene,
  shorten,
  squares,
  type Steps,
  tint,
} from "./scene.js";

const MAX_CELLS = 2500;
const MAX_LABELLED_COLUMNS = 20;
const ANGLES = new Map([["N", 0], ["E", 90], ["S", 180], ["W", 270]]); // prettier-ignore

/** Parallel to the reply's `states`. A step that has no policy shows none. */
export function valuesAt({ reply }: Scene, steps: Steps): { values: Json[]; policy: Json[] } {
  const source = steps ? (steps.findLast(({ values }) => values) ?? {}) : reply;
  return { values: list(source.values), policy: list(source.policy) };
}

export function qValuesOf({ reply }: Scene, state: number): string {
  const pairs = list(list(reply.q_values)[state]);
  return pairs.map((pair) => list(pair).map(label).join(" ")).join(" · ");
}

/** Green for gains and red for losses, deeper away from the value that is nearest to zero. */
function heatScale(values: Json[]): (value: number) => string {
  const [low, high] = extent(values.filter(isNumber));
  const palest = Math.min(Math.max(0, low), high);
  return (value) => {
    const depth = (value - palest) / ((value < 0 ? low : high) - palest) || 0;
    const share = value === 0 ? 0 : 0.08 + 0.52 * Math.max(0, Math.min(1, depth));
    return tint(value < 0 ? "var(--bad)" : "var(--good)", share);
  };
}

/** The names of the state's variables, if each is one integer. */
function axesOf(states: Json[]): string[] {
  const isPlain = states.every((state) => Object.values(object(state)).every(Number.isInteger));
  return isPlain ? Object.keys(object(states[0])) : [];
}

interface Sheet {
  size: Point;
  placeOf: (state: Json | undefined) => Point;
  /** Walls, or the marks of the axes. */
  backdrop: Child;
  note?: string;
}

function sheetOf({ model }: Scene, states: Json[]): Sheet | undefined {
  if (model.type === "gridworld") {
    const rows = list(model.rows).map(cellsOf);
    return {
      size: [rows[0]?.length ?? 0, rows.length],
      placeOf: (state) => list(state) as Point,
      backdrop: svg("path", {
        class: "wall",
        d: squares(cellsWhere(rows, (cell) => cell === "#")),
      }),
    };
  }
  const axes = axesOf(states);
  const [across, down] = axes.includes("x") && axes.includes("y") ? ["x", "y"] : axes;
  if (!across || !down || axes.length > 2) return undefined;
  const [left, right] = extent(states.map((state) => Number(object(state)[across])));
  const [top, bottom] = extent(states.map((state) => Number(object(state)[down])));
  if ((right - left + 1) * (bottom - top + 1) > MAX_CELLS) return undefined;
  const margin = 0.4;
  const mark = (x: number, y: number, value: number) => svg("text", { class: "mark", x, y }, value);
  return {
    size: [right - left + 1 + margin, bottom - top + 1 + margin],
    placeOf: (state) => [
      Number(object(state)[across]) - left + margin,
      Number(object(state)[down]) - top + margin,
    ],
    backdrop: [
      range(right - left + 1).map((x) => mark(x + margin + 0.5, margin / 2, x + left)),
      range(bottom - top + 1).map((y) => mark(margin / 2, y + margin + 0.5, y + top)),
    ],
    note: `${across} across, ${down} down`,
  };
}

/** An arrow if the action is, or is called with, a point of the compass; otherwise its name. */
function drawAction(action: Json | undefined, isLabelled: boolean): Child {
  if (action === undefined || action === null) return undefined;
  const name = label(action);
  const angle = ANGLES.get(/^(?:\w+\()?([NESW])\)?$/.exec(name)?.[1] ?? "");
  const centre = `translate(0.5 ${isLabelled ? 0.67 : 0.5})`;
  if (angle === undefined)
    return isLabelled && svg("text", { class: "action", transform: centre }, shorten(name, 10));
  const d = "M0 .14V-.14M-.1-.04L0-.14L.1-.04";
  return svg("path", { class: "policy", d, transform: `${centre} rotate(${angle})` });
}

export const valueMap: Picture = (scene) => {
  const states = list(scene.reply.states);
  const sheet = states.length > 1 && states.length <= MAX_CELLS && sheetOf(scene, states);
  if (!sheet || !scene.reply.values) return undefined;
  const isLabelled = sheet.size[0] <= MAX_LABELLED_COLUMNS;
  const heat = heatScale(list(scene.reply.values));
  const draw = (steps: Steps) => {
    const { values, policy } = valuesAt(scene, steps);
    const visited = identity(steps?.at(-1)?.state);
    const cells = states.map((state, index) => {
      const value = Number(values[index] ?? 0);
      const text = Math.abs(value) < 10 ? value.toFixed(2) : formatNumber(value, 3);
      const transform = `translate(${sheet.placeOf(state).join(" ")})`;
      const style = `fill: ${heat(value)}`;
      return svg(
        "g",
        { class: identity(state) === visited ? "heat visited" : "heat", transform },
        svg("title", {}, `${label(state)}: ${label(value)}\n${qValuesOf(scene, index)}`),
        svg("rect", { x: 0.02, y: 0.02, width: 0.96, height: 0.96, rx: 0.07, style }),
        isLabelled && svg("text", { x: 0.5, y: policy[index] === undefined ? 0.5 : 0.32 }, text),
        drawAction(policy[index], isLabelled),
      );
    });
    return drawing(
      "A heat map of the values, with the policy",
      sheet.size,
      88,
      sheet.backdrop,
      cells,
    );
  };
  return animated("Values and policy", draw, sheet.note);
};

/** Many states of one variable. Where actions carry a number, that is plotted too. */
export const valueCurve: Picture = (scene) => {
  const states = list(scene.reply.states);
  const [axis, ...others] = axesOf(states);
  if (!axis || others.length || states.length < 12) return undefined;
  const order = states
    .map((state, index) => ({ index, x: Number(object(state)[axis]) }))
    .sort((a, b) => a.x - b.x);
  const actions = list(scene.reply.policy).filter((action) => action !== null);
  const calls = actions.map((action) => /^(\w+)\(-?\d+\)$/.exec(label(action))?.[1]);
  const [verb] = calls;
  if (!verb || calls.some((call) => call !== verb)) return undefined;
  const columns = (steps: Steps) => {
    const { values, policy } = valuesAt(scene, steps);
    const amount = (action?: Json) =>
      action ? parseInt(label(action).slice(verb.length + 1)) : null;
    return [
      order.map(({ x }) => x),
      order.map(({ index }) => Number(values[index] ?? 0)),
      order.map(({ index }) => amount(policy[index])),
    ];
  };
  const series = [{ label: "value" }, { label: verb, isStepped: true, isOnRight: true }];
  const { update, ...figure } = chart("Values and policy", axis, series, columns(undefined));
  return { ...figure, replay: (steps) => update(columns(steps)) };
};

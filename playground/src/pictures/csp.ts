/** What the pictures of a `csp` share: its variables and constraints, and the replay of a trace. */
import {
  isObject,
  type Json,
  type JsonObject,
  label,
  leaves,
  list,
  object,
  range,
} from "../json.js";
import { chunks, shapeOf } from "./board.js";
import { attempt, evaluate, type Scope } from "./expression.js";
import { constantsOf, type Scene, type Steps } from "./scene.js";

const MAX_CELLS = 5000;
const MAX_DOMAIN = 64;

export interface Variable {
  name: string;
  shape: number[];
  /** As the trace names them, such as `q[3]`, by rows. */
  cells: string[];
  /** Empty if it is too large to show. */
  domain: Json[];
}

/** How things stand at one step, by the names of cells. */
export interface Standing {
  values: Map<string, Json>;
  /** What is left of the domains that have shrunk. */
  domains: Map<string, Json[]>;
  /** The cells that the step is about. */
  touched: Json[];
}

/** Names are the model's constants and definitions, and those of `values`. */
export function scopeOf(scene: Scene, values: JsonObject = {}): Scope {
  const known = new Map(Object.entries({ ...constantsOf(scene), ...values }));
  const definitions = new Map(Object.entries(object(scene.model.define)));
  const scope: Scope = (name) => {
    const definition = definitions.get(name);
    if (definition !== undefined && definitions.delete(name))
      known.set(name, evaluate(definition, scope));
    return known.get(name);
  };
  return scope;
}

export function constraintsOf({ model }: Scene) {
  return list(model.constraints).map((entry) => {
    const { require, name, for: clauses } = isObject(entry) ? entry : object({ require: entry });
    return { source: label(require), name, clauses: leaves(clauses ?? []).map(label) };
  });
}

function domainOf({ values, type, min, max }: JsonObject, scope: Scope): Json[] {
  if (values) return list(values);
  if (type) return type === "bool" ? [false, true] : [];
  const [low, high] = [min, max].map((end) => Number(attempt(() => evaluate(end ?? null, scope))));
  const count = (high ?? NaN) - (low ?? NaN) + 1;
  return count <= MAX_DOMAIN ? range(count).map((offset) => offset + (low ?? 0)) : [];
}

/** In the order declared. None, if there are too many to draw or a shape cannot be read. */
export function variablesOf(scene: Scene): Variable[] {
  const scope = scopeOf(scene);
  const declared = Object.entries(object(scene.model.variables)).map(([name, value]) => {
    const answer = object(scene.reply.assignment)[name];
    const sides = leaves(object(value).shape ?? []);
    const shape = answer
      ? shapeOf(answer)
      : sides.map((side) => Number(attempt(() => evaluate(side, scope))));
    return { name, shape, domain: domainOf(object(value), scope) };
  });
  const count = declared.reduce((sum, { shape }) => sum + shape.reduce((a, b) => a * b, 1), 0);
  if (!(count <= MAX_CELLS)) return [];
  return declared.map((variable) => ({
    ...variable,
    cells: variable.shape.reduce(
      (names, side) => names.flatMap((name) => range(side).map((index) => `${name}[${index}]`)),
      [variable.name],
    ),
  }));
}

/** An assignment that holds `valueOf` each cell. */
export function assignmentOf(variables: Variable[], valueOf: (cell: string) => Json): JsonObject {
  const nested = ({ cells, shape }: Variable) =>
    shape.reduceRight<Json[]>((items, side) => chunks(items, side), cells.map(valueOf))[0];
  return Object.fromEntries(variables.map((variable) => [variable.name, nested(variable)]));
}

/** The entries of an object that is shaped like an assignment, by cell. */
export function byCell(variables: Variable[], source: Json | undefined): Map<string, Json> {
  const entries = variables.flatMap(({ name, shape, cells }) => {
    const whole = [object(source)[name] ?? null];
    const flat = shape.reduce<Json[]>((items) => items.flatMap(list), whole);
    return cells.map((cell, index) => [cell, flat[index] ?? null] as const);
  });
  return new Map(entries.filter(([, value]) => value !== null));
}

/** The steps that no `undo` has taken back. */
function stepsInForce(steps: JsonObject[]): JsonObject[] {
  const kept: JsonObject[] = [];
  for (const step of steps) {
    if (step.event === "undo") {
      const index = kept.findLastIndex(
        ({ event, variable }) => event === "assign" && variable === step.variable,
      );
      if (index >= 0) kept.length = index;
    } else if (step.event !== "nogood" && step.values) kept.splice(0, Infinity, step);
    else if (step.event === "assign" || step.event === "revise") kept.push(step);
  }
  return kept;
}

const RELATIONS: Record<string, (value: Json, bound: Json | undefined) => boolean> = {
  "!=": (value, bound) => value !== bound,
  "<=": (value, bound) => Number(value) <= Number(bound),
  ">=": (value, bound) => Number(value) >= Number(bound),
};

export function standingAt(scene: Scene, variables: Variable[], steps: Steps): Standing {
  const { reply, request } = scene;
  if (!steps) {
    const pruned = [...byCell(variables, reply.domains)];
    const domains = new Map(pruned.map(([cell, left]) => [cell, list(left)]));
    const values = byCell(variables, reply.assignment ?? (reply.domains ? {} : request.fix));
    return { values, domains, touched: [] };
  }
  const whole = new Map(
    variables.flatMap(({ cells, domain }) => cells.map((cell) => [cell, domain])),
  );
  const cells = [...whole.keys()];
  const values = byCell(variables, request.fix);
  const domains = new Map<string, Json[]>();
  const narrow = (cell: string, keeps: (value: Json) => boolean) => {
    const left = domains.get(cell) ?? whole.get(cell);
    if (left?.length) domains.set(cell, left.filter(keeps));
  };
  for (const step of stepsInForce(steps)) {
    const holds = RELATIONS[label(step.relation)];
    if (step.values) list(step.values).forEach((value, i) => values.set(cells[i] ?? "", value));
    else if (step.event === "revise")
      narrow(label(list(step.arc)[0]), (value) => !list(step.removed).includes(value));
    else if (holds) narrow(label(step.variable), (value) => holds(value, step.value));
    else values.set(label(step.variable), step.value ?? null);
  }
  const last = steps.at(-1) ?? {};
  return { values, domains, touched: list(last.arc ?? last.variables ?? [last.variable ?? null]) };
}

/** Enough of the expression language to read shapes, bounds and the arguments of global
 * constraints. It serves the pictures only, and throws `Unreadable` on what it does not know. */
import { identity, isList, type Json, range } from "../json.js";

export class Unreadable extends Error {}

export type Scope = (name: string) => Json | undefined;
type Term = (scope: Scope) => Json;
type Clauses = (scope: Scope) => Scope[];

const MAX_ITEMS = 100_000;

function fail(what: string): never {
  throw new Unreadable(what);
}
const number = (value?: Json) =>
  typeof value === "number" || typeof value === "boolean" ? Number(value) : fail("not a number");
const items = (value?: Json) => (isList(value) ? value : fail("not a list"));
const numbers = (values: Json[]) => (values.length === 1 ? items(values[0]) : values).map(number);
const arithmetic = (apply: (a: number, b: number) => Json) => (a: Json, b: Json) =>
  apply(number(a), number(b));

/** From the loosest to the tightest. */
const OPERATORS: Record<string, (a: Json, b: Json) => Json>[] = [
  {
    "==": (a, b) => identity(a) === identity(b),
    "!=": (a, b) => identity(a) !== identity(b),
    "<": arithmetic((a, b) => a < b),
    "<=": arithmetic((a, b) => a <= b),
    ">": arithmetic((a, b) => a > b),
    ">=": arithmetic((a, b) => a >= b),
    in: (a, b) => items(b).includes(a),
  },
  { "+": arithmetic((a, b) => a + b), "-": arithmetic((a, b) => a - b) },
  {
    "*": arithmetic((a, b) => a * b),
    "/": arithmetic((a, b) => a / b),
    "//": arithmetic((a, b) => Math.floor(a / b)),
    "%": arithmetic((a, b) => a - b * Math.floor(a / b)),
  },
];

const FUNCTIONS = new Map<string, (values: Json[]) => Json>([
  ["len", ([value]) => (typeof value === "string" ? value : items(value)).length],
  ["abs", ([value]) => Math.abs(number(value))],
  ["sum", (values) => numbers(values).reduce((a, b) => a + b, 0)],
  ["min", (values) => numbers(values).reduce((a, b) => Math.min(a, b), Infinity)],
  ["max", (values) => numbers(values).reduce((a, b) => Math.max(a, b), -Infinity)],
  [
    "range",
    (values) => {
      const [from = 0, to = 0, step = 1] = (values.length > 1 ? values : [0, ...values]).map(
        number,
      );
      const count = Math.max(0, Math.ceil((to - from) / step));
      return count <= MAX_ITEMS ? range(count).map((i) => from + i * step) : fail("too long");
    },
  ],
]);

function bind(names: string[], value: Json, outer: Scope): Scope {
  const values = names.length > 1 ? items(value) : [value];
  return (name) => (names.includes(name) ? values[names.indexOf(name)] : outer(name));
}

/** Recursive descent, which turns each piece of syntax into a function of the scope. */
class Parser {
  readonly #tokens: string[];

  constructor(text: string) {
    this.#tokens = (text.match(/\d+\.?\d*|\w+|'[^']*'|"[^"]*"|[=!<>]=|\/\/|\S/g) ?? []).reverse();
  }

  accept(token: string): boolean {
    return this.#tokens.at(-1) === token && Boolean(this.#tokens.pop());
  }

  whole<Part>(part: Part): Part {
    return this.#tokens.length ? fail("more follows") : part;
  }

  expression(): Term {
    const value = this.#either();
    if (!this.accept("if")) return value;
    const condition = this.#either();
    this.#expect("else");
    const otherwise = this.expression();
    return (scope) => (condition(scope) ? value(scope) : otherwise(scope));
  }

  /** What follows a `for`. */
  clauses(): Clauses {
    const names = [this.#next()];
    while (this.accept(",")) names.push(this.#next());
    this.#expect("in");
    const source = this.#either();
    const conditions: Term[] = [];
    while (this.accept("if")) conditions.push(this.#either());
    const inner = this.accept("for") ? this.clauses() : (scope: Scope) => [scope];
    return (outer) =>
      items(source(outer))
        .map((item) => bind(names, item, outer))
        .filter((scope) => conditions.every((holds) => holds(scope)))
        .flatMap(inner);
  }

  /** Expressions up to `close`. A generator among them is one item, a list. */
  sequence(close: string): { terms: Term[]; isGenerator: boolean } {
    const terms: Term[] = [];
    let isGenerator = false;
    while (!this.accept(close)) {
      const term = this.expression();
      const clauses = this.accept("for") ? this.clauses() : undefined;
      terms.push(clauses ? (scope) => clauses(scope).map(term) : term);
      isGenerator = Boolean(clauses);
      this.accept(",");
    }
    return { terms, isGenerator };
  }

  #next(): string {
    return this.#tokens.pop() ?? fail("it ends early");
  }

  #expect(token: string): void {
    if (!this.accept(token)) fail(`expected ${token}`);
  }

  #either(): Term {
    const left = this.#both();
    if (!this.accept("or")) return left;
    const right = this.#either();
    return (scope) => left(scope) || right(scope);
  }

  #both(): Term {
    const isNegated = this.accept("not");
    const operand = this.#binary(0);
    const left: Term = isNegated ? (scope) => !operand(scope) : operand;
    if (!this.accept("and")) return left;
    const right = this.#both();
    return (scope) => left(scope) && right(scope);
  }

  #binary(level: number): Term {
    const operators = OPERATORS[level];
    if (!operators) return this.#indexed();
    let term = this.#binary(level + 1);
    for (let count = 0; ; count++) {
      const apply = Object.entries(operators).find(([symbol]) => this.accept(symbol))?.[1];
      if (!apply) return term;
      if (level === 0 && count > 0) fail("a chain of comparisons");
      const [left, right] = [term, this.#binary(level + 1)];
      term = (scope) => apply(left(scope), right(scope));
    }
  }

  #indexed(): Term {
    let term = this.#atom();
    while (this.accept("[")) {
      const [holder, index] = [term, this.expression()];
      this.#expect("]");
      term = (scope) => {
        const members = Object(holder(scope)) as Record<string, Json | undefined>;
        const key = index(scope);
        return members[typeof key === "string" ? key : number(key)] ?? fail("no such item");
      };
    }
    return term;
  }

  #atom(): Term {
    const token = this.#next();
    if (/^\d/.test(token)) return () => Number(token);
    if (/^['"]/.test(token)) return () => token.slice(1, -1);
    if (token === "-") {
      const operand = this.#indexed();
      return (scope) => -number(operand(scope));
    }
    if (token === "(" || token === "[") {
      const { terms, isGenerator } = this.sequence(token === "(" ? ")" : "]");
      const only = (isGenerator || token === "(") && terms.length === 1 ? terms[0] : undefined;
      return only ?? ((scope) => terms.map((term) => term(scope)));
    }
    if (!this.accept("(")) return (scope) => scope(token) ?? fail(`no ${token}`);
    const apply = FUNCTIONS.get(token) ?? fail(`no function ${token}`);
    const { terms } = this.sequence(")");
    return (scope) => apply(terms.map((term) => term(scope)));
  }
}

/** Anything but a string is its own value. */
export function evaluate(source: Json, scope: Scope): Json {
  if (typeof source !== "string") return source;
  const parser = new Parser(source);
  return parser.whole(parser.expression())(scope);
}

/** The scope of each binding of a model's `for`. */
export function bindings(clauses: string[], scope: Scope): Scope[] {
  if (!clauses.length) return [scope];
  const parser = new Parser(clauses.join(" for "));
  return parser.whole(parser.clauses())(scope);
}

/** The arguments of `source`, if all of it is one call of `name`. */
export function argumentsOf(name: string, source: string): Term[] | undefined {
  const parser = new Parser(source);
  if (!parser.accept(name) || !parser.accept("(")) return undefined;
  return parser.whole(parser.sequence(")").terms);
}

/** Gives `undefined` where an expression cannot be read. */
export function attempt<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

/** What a picture is drawn from, and what it gives back. A picture looks only at the structure of
 * the request and the reply, and returns nothing if they do not suit it. */
import type { Kind } from "../../../client/src/index.js";
import { type Child, html, refill, svg } from "../dom.js";
import { type Json, type JsonObject, object } from "../json.js";

/** How a picture changes the request. Each change solves it again. */
export interface Actions {
  change(path: string[], value: Json | undefined): void;
  /** Sets a game's moves, with a short time limit if it has none. */
  setMoves(moves: Json[]): void;
  /** Sets them, and lets the server add its own. */
  play(moves: Json[]): Promise<void>;
  /** True from `play` until the server has moved. */
  readonly isThinking: boolean;
  trace(): void;
  reveal(pointer: string): void;
}

export interface Scene {
  kind: Kind;
  request: JsonObject;
  /** Empty if the request names a stored model. */
  model: JsonObject;
  /** The result when `done`; otherwise the latest progress event. */
  reply: JsonObject;
  phase: "running" | "stopped" | "done";
  trace: JsonObject[];
  /** The progress events so far. */
  history: JsonObject[];
  actions: Actions;
}

/** The start of a trace, or `undefined` for the final answer. */
export type Steps = JsonObject[] | undefined;

export interface Figure {
  title: string;
  note?: string;
  element: Child;
  replay?: (steps: Steps) => void;
  dispose?: () => void;
}

export type Picture = (scene: Scene) => Figure | undefined;
export type Point = [x: number, y: number];

export const constantsOf = ({ model, request }: Scene): JsonObject => ({
  ...object(model.constants),
  ...object(request.constants),
});

/** A figure that is drawn anew at each step of the trace. */
export function animated(title: string, draw: (steps: Steps) => Child, note?: string): Figure {
  const element = html("div", { class: "stage" }, draw(undefined));
  return { title, note, element, replay: (steps) => refill(element, draw(steps)) };
}

/** A drawing that shrinks to fit, and grows to at most `pixels` for each of its units. */
export function drawing(name: string, [width, height]: Point, pixels: number, ...parts: Child[]) {
  const style = `max-width: min(${width * pixels}px, ${(width / height) * 62}vh)`;
  const viewBox = `0 0 ${width} ${height}`;
  return svg("svg", { class: "drawing", role: "img", "aria-label": name, viewBox, style }, parts);
}

export function legend(entries: Record<string, string>): Child {
  const items = Object.entries(entries).map(([name, colour]) =>
    html("span", {}, html("i", { style: `background: ${colour}` }), name),
  );
  return html("p", { class: "legend" }, items);
}

export const category = (index: number) => `var(--category-${index % 10})`;

export const tint = (colour: string, share: number) =>
  `color-mix(in oklab, ${colour} ${Math.round(share * 100)}%, var(--surface))`;

/** Unit squares as one path, which stays quick on a large map. */
export const squares = (cells: Point[]) => cells.map(([x, y]) => `M${x} ${y}h1v1h-1z`).join("");

export const centres = (cells: Point[]) => cells.map(([x, y]) => `${x + 0.5},${y + 0.5}`).join(" ");

export function cellsWhere<Cell>(rows: Cell[][], test: (cell: Cell) => boolean): Point[] {
  return rows.flatMap((row, y) => row.flatMap((cell, x): Point[] => (test(cell) ? [[x, y]] : [])));
}

export function extent(values: number[]): Point {
  return values.reduce<Point>(
    ([low, high], value) => [Math.min(low, value), Math.max(high, value)],
    [Infinity, -Infinity],
  );
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** The states that a search has expanded in its present round. */
export function expansions(steps: JsonObject[]): JsonObject[] {
  const round = steps.slice(steps.findLastIndex(({ event }) => event === "deepen") + 1);
  return round.filter(({ event }) => event === "expand");
}

/** An array of values as a board of cells. */
import { type Child, html } from "../dom.js";
import { isList, isNumber, type Json, label, leaves } from "../json.js";
import { category, extent, shorten, tint } from "./scene.js";

export const MAX_BOARD_CELLS = 1200;
const MAX_ROW = 25;

export interface Cell {
  content: Child;
  colour?: string;
  class?: string;
  title?: string;
}

export function chunks<Item>(items: Item[], length: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / length) }, (_, row) =>
    items.slice(row * length, (row + 1) * length),
  );
}

/** A colour for each value: its own if it names one, else by its place among `all`. */
export function palette(all: Json[]): (value: Json | undefined) => string | undefined {
  const names = [...new Set(all.filter((value) => typeof value === "string"))];
  const [low, high] = extent(all.filter(isNumber));
  const isColour = (name: string) => /^[a-z]+$/i.test(name) && CSS.supports("color", name);
  const areColours = names.every(isColour);
  return (value) => {
    if (value === true) return tint("var(--accent)", 0.45);
    if (isNumber(value) && value < 0) return tint("var(--goal)", (0.4 * value) / low);
    if (isNumber(value) && high > 0) return tint("var(--accent)", (0.34 * value) / high);
    if (typeof value !== "string" || !names.includes(value)) return undefined;
    if (areColours) return tint(value, 0.5);
    return value === names[0] ? undefined : tint(category(names.indexOf(value) - 1), 0.4);
  };
}

export const cellText = (value: Json | undefined): string =>
  typeof value === "boolean" ? (value ? "✓" : "·") : shorten(label(value), 9);

/** `shape` is the array's. A long list is wrapped, and a deeper array is a stack of its rows. */
export function board(shape: number[], cells: Cell[], style = ""): HTMLElement {
  const columns = shape.length > 1 ? (shape.at(-1) ?? 1) : Math.min(cells.length, MAX_ROW);
  const elements = cells.map(({ content, colour, ...attributes }) =>
    html("div", { ...attributes, style: colour && `background: ${colour}` }, content),
  );
  const isWordy = cells.some(({ content }) => typeof content === "string" && content.length > 3);
  const classes = `board ${style} ${isWordy ? "wordy" : ""}`;
  const grid = html("div", { class: classes, style: `--columns: ${columns}` }, elements);
  return html("div", { class: "scroll" }, grid);
}

export function shapeOf(value: Json | undefined): number[] {
  return isList(value) ? [value.length, ...shapeOf(value[0])] : [];
}

/** `all` holds every value that the board may come to show, so that colours stay put. */
export function valueBoard(value: Json, all: Json[] = leaves(value)): HTMLElement {
  const colourOf = palette(all);
  const cells = leaves(value).map((item) => ({ content: cellText(item), colour: colourOf(item) }));
  return board(shapeOf(value), cells.slice(0, MAX_BOARD_CELLS));
}

export function named(name: string, content: Child): HTMLElement {
  return html("div", { class: "named" }, html("code", {}, name), content);
}

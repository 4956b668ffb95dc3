/** Reading JSON of unknown shape, and showing it. A reader gives an empty value on a mismatch. */

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);
export const isList = (value: unknown): value is Json[] => Array.isArray(value);
export const isNumber = (value: unknown): value is number => typeof value === "number";

export const object = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const list = (value: unknown): Json[] => (isList(value) ? value : []);
export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
export const leaves = (value: Json | undefined): Json[] =>
  isList(value) ? value.flatMap(leaves) : [value ?? null];

/** Tells `1` from `"1"`, as the server does. */
export const identity = (value: unknown): string => JSON.stringify(value ?? null);

export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A row of a string is its characters. */
export const cellsOf = (row: Json): Json[] =>
  typeof row === "string" ? Array.from(row) : list(row);

/** A per-state map, given as pairs or as an object, by the `identity` of the state. */
export function stateMap(value: Json | undefined): Map<string, Json | undefined> {
  const pairs = isList(value) ? value.map(list) : Object.entries(object(value));
  return new Map(pairs.map(([state, entry]) => [identity(state), entry]));
}

export function formatNumber(value: number, digits = 5): string {
  if (Number.isInteger(value) && Math.abs(value) < 1e15)
    return Math.abs(value) < 10000 ? String(value) : value.toLocaleString("en");
  if (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e15) return value.toExponential(1);
  return String(Math.abs(value) >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits));
}

/** A short form for people. Long arrays are cut. */
export function label(value: Json | undefined): string {
  if (value === undefined || value === null) return "–";
  if (isNumber(value)) return formatNumber(value);
  if (isList(value)) {
    const more = value.length > 24 ? `, … ${value.length - 24} more` : "";
    return `[${value.slice(0, 24).map(label).join(", ")}${more}]`;
  }
  if (!isObject(value)) return String(value);
  return Object.entries(value)
    .map(([name, member]) => `${name} ${label(member)}`)
    .join(", ");
}

/** JSON that breaks a line only where it would be too long. */
export function tidy(value: Json | undefined, indent = "", width = 72): string {
  if (!isList(value) && !isObject(value)) return identity(value);
  const inner = `${indent}  `;
  const items = isList(value)
    ? value.map((item) => tidy(item, inner, width))
    : Object.entries(value).map(([key, item]) => `${identity(key)}: ${tidy(item, inner, width)}`);
  const [open, close] = isList(value) ? ["[", "]"] : ["{", "}"];
  const line = items.join(", ");
  const fits = !line.includes("\n") && indent.length + line.length <= width;
  if (fits || (isList(value) && value.every(isNumber))) return open + line + close;
  return `${open}\n${inner}${items.join(`,\n${inner}`)}\n${indent}${close}`;
}

/** A `rules` state on its map. That needs a constant that is a map (rows of 0 and 1, or strings
 * with `#`), and variables named `x` and `y`, or `NAME_x` and `NAME_y`, that stand on it. */
import { type Child, svg } from "../dom.js";
import {
  cellsOf,
  identity,
  isList,
  isNumber,
  type Json,
  type JsonObject,
  label,
  object,
  leaves,
  list,
} from "../json.js";
import { shapeOf } from "./board.js";
import {
  category,
  constantsOf,
  type Scene,
  cellsWhere,
  centres,
  drawing,
  type Point,
  squares,
} from "./scene.js";

function wallsOf(constant: Json | undefined): boolean[][] | undefined {
  const rows = list(constant).map(cellsOf);
  const width = rows[0]?.length ?? 0;
  if (rows.length < 3 || width < 3 || rows.some((row) => row.length !== width)) return undefined;
  const cells = rows.flat();
  if (!cells.includes("#") && !cells.every((cell) => cell === 0 || cell === 1)) return undefined;
  return rows.map((row) => row.map((cell) => cell === "#" || cell === 1));
}

const disc = ([x, y]: Point, r: number, attributes: Record<string, string>) =>
  svg("circle", { cx: x + 0.5, cy: y + 0.5, r, ...attributes });

/** Gives the drawing, and the variables that it shows. `plan` leaves a trail. */
export function floorPlan(
  scene: Scene,
  state: JsonObject,
  plan: JsonObject[],
): { element: Child; shown: Set<string> } | undefined {
  const constants = constantsOf(scene);
  const walls = Object.values(constants).map(wallsOf).find(Boolean);
  const prefixes = Object.keys(state)
    .filter((name) => /(^|_)x$/.test(name))
    .map((name) => name.slice(0, -1))
    .filter((prefix) => `${prefix}y` in state);
  if (!walls || !prefixes.length) return undefined;
  const size: Point = [walls[0]?.length ?? 0, walls.length];
  const shown = new Set(prefixes.flatMap((prefix) => [`${prefix}x`, `${prefix}y`]));
  const claim = (test: (value: Json | undefined) => boolean) => {
    const name = Object.keys(state).find((name) => !shown.has(name) && test(state[name]));
    if (name) shown.add(name);
    return name ? list(state[name]) : undefined;
  };
  const isFloor = (place: Json): place is Point =>
    isList(place) &&
    place.length === 2 &&
    place.every(isNumber) &&
    walls[Number(place[1])]?.[Number(place[0])] === false;

  // A list of places is of things to collect if as many flags say which are left; else of targets.
  // One that an `init` reads only says how things begin.
  const initWords = Object.values(object(scene.model.state)).flatMap((variable) =>
    label(object(variable).init).split(/\W+/),
  );
  const placeLists = Object.entries(constants)
    .map(([name, value]) => (initWords.includes(name) ? [] : list(value)))
    .filter((places): places is Point[] => places.length > 0 && places.every(isFloor));
  const things = placeLists.map((places, order) => {
    const flags = claim(
      (value) => list(value).length === places.length && typeof list(value)[0] === "boolean",
    );
    if (!flags) return places.map((place) => disc(place, 0.24, { class: "target" }));
    const left = places.filter((_, index) => flags[index]);
    return left.map((place) => disc(place, order ? 0.2 : 0.11, { class: "thing" }));
  });
  const layer = claim((value) => identity(shapeOf(value)) === identity(size.toReversed())) ?? [];
  const boxes = cellsWhere(layer.map(list), Boolean).map(([x, y]) =>
    svg("rect", { class: "box", x: x + 0.14, y: y + 0.14, width: 0.72, height: 0.72, rx: 0.1 }),
  );
  const walkersOf = (step: JsonObject) =>
    prefixes.flatMap((prefix) => {
      const ys = leaves(step[`${prefix}y`]);
      return leaves(step[`${prefix}x`]).map((x, index): Point => [Number(x), Number(ys[index])]);
    });
  const walkers = walkersOf(state).map((place, index) =>
    disc(place, 0.34, { style: `fill: ${category(index && index + 2)}` }),
  );
  const trail = svg("polyline", {
    class: "route trail",
    points: centres(plan.flatMap((step) => walkersOf(step).slice(0, 1))),
  });
  const wall = svg("path", { class: "wall", d: squares(cellsWhere(walls, Boolean)) });
  return { element: drawing("The map", size, 48, wall, trail, boxes, things, walkers), shown };
}

/** A grid with its route and its frontier. Walls are drawn on it, and its ends are dragged. */
import { type Child, fill, html, svg } from "../dom.js";
import { cellsOf, identity, isList, type Json, label, list, object } from "../json.js";
import {
  category,
  cellsWhere,
  centres,
  drawing,
  expansions,
  legend,
  type Picture,
  type Point,
  type Scene,
  squares,
  type Steps,
  tint,
} from "./scene.js";

const MAX_CELLS = 300_000;
const MAX_RULED_COLUMNS = 80;
const SIDES: Point[] = [[0, -1], [0, 1], [1, 0], [-1, 0]]; // prettier-ignore
const CORNERS: Point[] = [[1, -1], [-1, -1], [1, 1], [-1, 1]]; // prettier-ignore
const ARROW_KEYS = ["ArrowUp", "ArrowDown", "ArrowRight", "ArrowLeft"];

/** The keyboard's place, which outlives each redrawing. */
let cursor: Point = [0, 0];

class Terrain {
  readonly cells: Json[][];
  readonly size: Point;
  readonly #walls: string[];
  readonly #costs: string[];
  start?: Point;
  goals: Point[];

  constructor(readonly scene: Scene) {
    const { model, request } = scene;
    this.cells = list(model.rows).map((row) => [...cellsOf(row)]);
    this.size = [this.cells[0]?.length ?? 0, this.cells.length];
    this.#costs = Object.keys(object(model.costs));
    const walls = cellsOf(model.walls ?? "#@OTW1").map(label);
    this.#walls = walls.filter((wall) => !this.#costs.includes(wall));
    this.start = (request.start ?? this.where("S")[0]) as Point | undefined;
    this.goals = (request.goals ?? (request.goal ? [request.goal] : this.where("G"))) as Point[];
  }

  where(name: string): Point[] {
    return cellsWhere(this.cells, (cell) => label(cell) === name);
  }

  /** So is everything outside. */
  isWall([x, y]: Point): boolean {
    const cell = this.cells[y]?.[x];
    return cell === undefined || this.#walls.includes(label(cell));
  }

  isEnd(point: Point): boolean {
    return [this.start, ...this.goals].some((end) => identity(end) === identity(point));
  }

  setWall(point: Point, isWall: boolean): void {
    const row = this.cells[point[1]];
    const wall = this.#walls[0];
    if (!row || !wall || this.isEnd(point) || this.isWall(point) === isWall) return;
    const isNumeric = typeof row[point[0]] === "number";
    const numericWall = this.#walls.map(Number).find(Number.isFinite) ?? wall;
    row[point[0]] = isNumeric ? (isWall ? numericWall : 0) : isWall ? wall : ".";
  }

  rows(): Json[] {
    const old = list(this.scene.model.rows);
    return this.cells.map((row, y) => (isList(old[y]) ? row : row.map(label).join("")));
  }

  frontier(expanded: Point[]): Point[] {
    const seen = new Set(expanded.map(identity));
    const { moves, cut_corners: cut } = this.scene.model;
    const sidesNeeded = cut === "always" ? 0 : cut ? 1 : 2;
    return expanded.flatMap(([x, y]) => {
      const isOpen = ([dx, dy]: Point) =>
        Number(!this.isWall([x + dx, y])) + Number(!this.isWall([x, y + dy])) >= sidesNeeded;
      return [...SIDES, ...(moves === 8 ? CORNERS.filter(isOpen) : [])]
        .map(([dx, dy]): Point => [x + dx, y + dy])
        .filter((next) => !this.isWall(next) && !seen.has(identity(next)));
    });
  }

  ground(): Child {
    const [width, height] = this.size;
    const lines = [
      ...Array.from({ length: width + 1 }, (_, x) => `M${x} 0v${height}`),
      ...Array.from({ length: height + 1 }, (_, y) => `M0 ${y}h${width}`),
    ];
    const walls = cellsWhere(this.cells, (cell) => this.#walls.includes(label(cell)));
    return [
      this.#costs.map((name, index) =>
        svg("path", { d: squares(this.where(name)), style: `fill: ${groundColour(index)}` }),
      ),
      width <= MAX_RULED_COLUMNS && svg("path", { class: "rule", d: lines.join("") }),
      svg("path", { class: "wall", d: squares(walls) }),
      svg("path", { class: "avoided", d: squares(list(this.scene.request.avoid) as Point[]) }),
    ];
  }

  ends(): Child {
    const marker = (name: string, letter: string, [x, y]: Point) =>
      svg(
        "g",
        { class: `end ${name}`, transform: `translate(${x + 0.5} ${y + 0.5})` },
        svg("circle", { r: 0.42 }),
        svg("text", { transform: "scale(0.035)" }, letter),
      );
    return [
      isList(this.start) && marker("start", "S", this.start),
      this.goals.map((goal) => marker("goal", "G", goal)),
    ];
  }
}

const groundColour = (index: number) => tint(category(index + 1), 0.38);

function searchLayer(terrain: Terrain, steps: Steps): Child {
  const { reply, trace } = terrain.scene;
  const expanded = expansions(steps ?? trace).map(({ state }) => state as Point);
  const route = list(reply.states ?? object(reply.nearest).states) as Point[];
  return [
    svg("path", { class: "expanded", d: squares(expanded) }),
    svg("path", { class: "frontier", d: squares(terrain.frontier(expanded)) }),
    steps
      ? svg("path", { class: "current", d: squares(expanded.slice(-1)) })
      : svg("polyline", {
          class: reply.states ? "route" : "route nearest",
          points: centres(route),
          "stroke-width": Math.max(0.22, terrain.size[0] / 250),
        }),
  ];
}

/** Begins a stroke: it drags the end that is at `first`, or else paints or erases walls. */
function beginStroke(terrain: Terrain, first: Point) {
  const { actions, request } = terrain.scene;
  const isStart = identity(first) === identity(terrain.start);
  const isGoal = !isStart && terrain.isEnd(first) && !request.goals;
  const isPainting = !terrain.isWall(first);
  return {
    visit(point: Point) {
      if (!isStart && !isGoal) terrain.setWall(point, isPainting);
      else if (terrain.isWall(point)) return;
      else if (isStart) terrain.start = point;
      else terrain.goals = [point];
    },
    finish() {
      if (isStart) actions.change(["start"], terrain.start);
      else if (isGoal) actions.change(["goal"], terrain.goals[0]);
      else actions.change(["model", "rows"], terrain.rows());
    },
  };
}

function listenToPointer(map: SVGSVGElement, terrain: Terrain, redraw: () => void): void {
  let stroke: ReturnType<typeof beginStroke> | undefined;
  let previous: Point = [0, 0];
  const cellAt = ({ clientX, clientY }: PointerEvent): Point => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(map.getScreenCTM()?.inverse());
    return [Math.floor(x), Math.floor(y)];
  };
  const extend = (event: PointerEvent) => {
    if (!stroke) return;
    const [[x0, y0], [x, y]] = [previous, cellAt(event)];
    const count = Math.max(Math.abs(x - x0), Math.abs(y - y0), 1);
    for (let step = 1; step <= count; step++) {
      const [column, row] = [x0 + ((x - x0) * step) / count, y0 + ((y - y0) * step) / count];
      if (column >= 0 && column <= terrain.size[0] - 1)
        stroke.visit([Math.round(column), Math.round(row)]);
    }
    previous = [x, y];
    redraw();
  };
  map.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    map.setPointerCapture(event.pointerId);
    previous = cellAt(event);
    stroke = beginStroke(terrain, previous);
    extend(event);
  });
  map.addEventListener("pointermove", extend);
  map.addEventListener("lostpointercapture", () => {
    stroke?.finish();
    stroke = undefined;
  });
}

function listenToKeys(map: SVGSVGElement, terrain: Terrain): void {
  const box = map.appendChild(svg("path", { class: "cursor" }));
  const move = ([dx, dy]: Point) => {
    const clamp = (value: number, size: number) => Math.max(0, Math.min(size - 1, value));
    cursor = [clamp(cursor[0] + dx, terrain.size[0]), clamp(cursor[1] + dy, terrain.size[1])];
    box.setAttribute("d", squares([cursor]));
  };
  move([0, 0]);
  map.addEventListener("keydown", (event) => {
    const side = SIDES[ARROW_KEYS.indexOf(event.key)];
    if (side) move(side);
    else if (event.key === " ") {
      const stroke = beginStroke(terrain, cursor);
      stroke.visit(cursor);
      stroke.finish();
    } else return;
    event.preventDefault();
  });
}

export const grid: Picture = (scene) => {
  if (scene.model.type !== "grid") return undefined;
  const terrain = new Terrain(scene);
  if (terrain.size[0] * terrain.size[1] > MAX_CELLS) return undefined;
  const ground = svg("g", {}, terrain.ground());
  const search = svg("g", {}, searchLayer(terrain, undefined));
  const ends = svg("g", {}, terrain.ends());
  const name = "The grid. Arrow keys move the cursor, and Space adds or removes a wall.";
  const map = drawing(name, terrain.size, 44, ground, search, ends);
  map.classList.add("paintable");
  map.role = "application";
  map.tabIndex = 0;
  map.dataset.focus = "grid";
  listenToKeys(map, terrain);
  listenToPointer(map, terrain, () => {
    fill(ground, terrain.ground());
    fill(ends, terrain.ends());
  });
  const costs = Object.entries(object(scene.model.costs)).map(
    ([cell, cost], index) => [`${cell} costs ${label(cost)}`, groundColour(index)] as const,
  );
  const traced = scene.trace.length > 0 && {
    expanded: "var(--expanded)",
    frontier: "var(--frontier)",
  };
  return {
    title: "Map",
    note: "Draw or erase walls, and drag S or G",
    element: html(
      "div",
      { class: "stage" },
      map,
      legend({ ...Object.fromEntries(costs), ...traced }),
    ),
    replay: (steps) => fill(search, searchLayer(terrain, steps)),
  };
};

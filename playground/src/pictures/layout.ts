/** Places for the nodes of a graph. */
import { range } from "../json.js";
import { extent, type Point } from "./scene.js";

export interface Link {
  from: number;
  to: number;
  length: number;
}

export const MAX_LAID_OUT_NODES = 120;
const ROUNDS = 200;
const WIDTH = 680;
const MARGIN = 52;

export const ring = (count: number): Point[] =>
  range(count).map((index) => {
    const angle = (2 * Math.PI * index) / count;
    return [Math.sin(angle), Math.cos(angle)];
  });

/** Floyd-Warshall. Nodes with no path between them are put a middling way apart. */
function distances(count: number, links: Link[]): (a: number, b: number) => number {
  const table = new Float64Array(count * count).fill(Infinity);
  const get = (a: number, b: number) => (a === b ? 0 : (table[a * count + b] ?? Infinity));
  for (const { from, to, length } of links)
    table[from * count + to] = table[to * count + from] = Math.min(length, get(from, to));
  const nodes = range(count);
  for (const via of nodes)
    for (const a of nodes)
      for (const b of nodes) table[a * count + b] = Math.min(get(a, b), get(a, via) + get(via, b));
  const apart = 0.75 * table.reduce((most, d) => (d < Infinity ? Math.max(most, d) : most), 1);
  return (a, b) => (get(a, b) < Infinity ? get(a, b) : apart);
}

/** Turns the points so that their longest axis is level. */
function level(points: Point[]): Point[] {
  const mean = (of: (point: Point) => number) =>
    points.reduce((sum, point) => sum + of(point), 0) / points.length;
  const [x0, y0] = [mean(([x]) => x), mean(([, y]) => y)];
  const skew = mean(([x, y]) => 2 * (x - x0) * (y - y0));
  const angle =
    Math.atan2(
      skew,
      mean(([x, y]) => (x - x0) ** 2 - (y - y0) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const turned = points.map(([x, y]): Point => [x * cos + y * sin, y * cos - x * sin]);
  const isFirstOnRight = (turned[0]?.[0] ?? 0) > x0 * cos + y0 * sin;
  return turned.map(([x, y]) => [isFirstOnRight ? -x : x, y]);
}

/** Lowers the stress a pair at a time, with a shrinking step: each two nodes move towards being
 * as far apart on the page as in the graph. The same graph always gets the same layout. */
export function layOut(count: number, links: Link[]): Point[] {
  const distance = distances(count, links);
  const points = ring(count);
  const pairs = points.flatMap((p, a) =>
    points.slice(0, a).map((q, b) => ({ p, q, wanted: distance(a, b) })),
  );
  const [nearest, farthest] = extent(pairs.map(({ wanted }) => wanted));
  for (const round of range(ROUNDS)) {
    const rate = farthest ** 2 * ((0.02 * nearest ** 2) / farthest ** 2) ** (round / ROUNDS);
    for (const { p, q, wanted } of round % 2 ? pairs : pairs.toReversed()) {
      const [dx, dy] = [p[0] - q[0], p[1] - q[1]];
      const actual = Math.hypot(dx, dy) || 1e-9;
      const pull = (Math.min(1, rate / wanted ** 2) * (actual - wanted)) / actual / 2;
      p[0] -= pull * dx;
      p[1] -= pull * dy;
      q[0] += pull * dx;
      q[1] += pull * dy;
    }
  }
  return level(points);
}

/** Scales points, whose y goes up, into a drawing of at most `height`. */
export function fit(points: Point[], height = 430): { size: Point; at: (node: number) => Point } {
  const [left, right] = extent(points.map(([x]) => x));
  const [bottom, top] = extent(points.map(([, y]) => y));
  const room = Math.min((WIDTH - 2 * MARGIN) / (right - left), (height - MARGIN) / (top - bottom));
  const scale = Number.isFinite(room) ? room : 0;
  const placed = points.map(([x, y]): Point => [
    WIDTH / 2 + (x - (left + right) / 2) * scale,
    0.65 * MARGIN + (top - y) * scale,
  ]);
  return {
    size: [WIDTH, (top - bottom) * scale + 1.4 * MARGIN],
    at: (node) => placed[node] ?? [0, 0],
  };
}

const CHARACTER_WIDTH = 7;
const LINE_HEIGHT = 16;
// prettier-ignore
const LABEL_SIDES: Point[] = [[0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1], [1, 0], [-1, 0]];

const along = ([x0, y0]: Point, [x1, y1]: Point, count: number): Point[] =>
  range(count + 1).map((step) => [
    x0 + ((x1 - x0) * step) / count,
    y0 + ((y1 - y0) * step) / count,
  ]);

/** Puts each node's name on the side where it covers the least of the edges and earlier names.
 * Gives the attributes of its text, relative to the node. */
export function placeLabels(
  names: string[],
  at: (node: number) => Point,
  edges: [Point, Point][],
  width: number,
) {
  const obstacles = edges.flatMap(([from, to]) => along(from, to, 12));
  return names.map((name, node) => {
    const half = (name.length * CHARACTER_WIDTH) / 2;
    const options = LABEL_SIDES.map(([dx, dy]) => {
      const offset = { x: dx * (dy ? 4 : 13), y: dy * 19 };
      const [x, y] = [at(node)[0] + offset.x + dx * half, at(node)[1] + offset.y];
      const covered = obstacles.filter(
        ([u, v]) => Math.abs(u - x) < half + 4 && Math.abs(v - y) < 0.7 * LINE_HEIGHT,
      );
      const isOffPage = x < half || x + half > width;
      const style = `text-anchor: ${dx > 0 ? "start" : dx < 0 ? "end" : "middle"}`;
      return {
        x,
        y,
        cost: isOffPage ? Infinity : covered.length,
        attributes: { ...offset, style },
      };
    });
    const { x, y, attributes } = options.reduce((a, b) => (b.cost < a.cost ? b : a));
    obstacles.push(...along([x - half, y], [x + half, y], 2 * name.length + 1));
    return attributes;
  });
}

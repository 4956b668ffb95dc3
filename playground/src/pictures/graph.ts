/** A graph with its route, and the nodes that the search has expanded. */
import { type Child, svg } from "../dom.js";
import {
  identity,
  isList,
  type Json,
  type JsonObject,
  label,
  list,
  object,
  stateMap,
} from "../json.js";
import { fit, layOut, type Link, MAX_LAID_OUT_NODES, placeLabels } from "./layout.js";
import {
  animated,
  drawing,
  expansions,
  legend,
  type Picture,
  type Point,
  shorten,
} from "./scene.js";

const MAX_EDGES = 5000;
const MAX_LABELLED_NODES = 60;

function readGraph(model: JsonObject) {
  const labels: Json[] = [];
  const numbers = new Map<string, number>();
  const numberOf = (node: Json = null) => {
    if (!numbers.has(identity(node))) numbers.set(identity(node), labels.push(node) - 1);
    return numbers.get(identity(node)) ?? 0;
  };
  list(model.nodes).forEach((node) => numberOf(node));
  const edges = list(model.edges).map((row) => {
    const named = object(row);
    const [from, to, cost] = isList(row) ? row : [named.from, named.to, named.cost];
    return { from: numberOf(from), to: numberOf(to), length: Number(cost ?? 1) };
  });
  return { labels, edges, find: (node: Json | undefined) => numbers.get(identity(node)) ?? -1 };
}

/** Costs shape the layout only mildly, so that a cheap edge still has room for its label. */
function places(model: JsonObject, labels: Json[], edges: Link[]): Point[] | undefined {
  const coordinates = stateMap(model.coordinates);
  if (coordinates.size) return labels.map((node) => list(coordinates.get(identity(node))) as Point);
  if (labels.length > MAX_LAID_OUT_NODES) return undefined;
  const mean = edges.reduce((sum, { length }) => sum + length, 0) / edges.length || 1;
  const links = edges.map((edge) => ({
    ...edge,
    length: 1 + Math.min(1.5, edge.length / mean / 2),
  }));
  return layOut(labels.length, links);
}

/** A line that ends in an arrowhead, `gap` short of its target. */
export function arrow([x0, y0]: Point, [x1, y1]: Point, gap: number): string {
  const length = Math.hypot(x1 - x0, y1 - y0) || 1;
  const [ux, uy] = [(x1 - x0) / length, (y1 - y0) / length];
  const [x, y] = [x1 - ux * gap, y1 - uy * gap];
  const barb = (side: number) => `${x - 8 * ux + side * uy} ${y - 8 * uy - side * ux}`;
  return `M${x0} ${y0}L${x} ${y}M${barb(4)}L${x} ${y}L${barb(-4)}`;
}

export const graph: Picture = ({ model, request, reply, trace }) => {
  if (model.type !== "graph" || !isList(model.edges)) return undefined;
  if (model.edges.length > MAX_EDGES) return undefined;
  const { labels, edges, find } = readGraph(model);
  const points = places(model, labels, edges);
  if (!points) return undefined;
  const { size, at } = fit(points, Math.min(430, 150 + 22 * labels.length));
  const isLabelled = labels.length <= MAX_LABELLED_NODES;
  const radius = isLabelled ? 8 : 3;
  const isDirected = model.directed !== false;
  const ways = edges.flatMap((edge) =>
    isDirected ? [edge] : [edge, { ...edge, from: edge.to, to: edge.from }],
  );
  const line = (from: number, to: number) =>
    isDirected && isLabelled
      ? arrow(at(from), at(to), radius + 3)
      : `M${at(from).join(" ")}L${at(to).join(" ")}`;
  const costs = edges.map(({ from, to, length }) => {
    const [[x0, y0], [x1, y1]] = [at(from), at(to)];
    const share = isDirected ? 0.42 : 0.5; // keeps the costs of opposite edges apart
    const place = { x: x0 + (x1 - x0) * share, y: y0 + (y1 - y0) * share };
    return svg("text", { class: "cost", ...place }, label(length));
  });
  const names = labels.map((node) => shorten(label(node), 30));
  const segments = edges.map(({ from, to }): [Point, Point] => [at(from), at(to)]);
  const labelPlaces = isLabelled ? placeLabels(names, at, segments, size[0]) : [];
  const roles = {
    start: [find(request.start)],
    goal: list(request.goals ?? [request.goal ?? null]).map(find),
    avoided: list(request.avoid).map(find),
  };

  return animated("Graph", (steps): Child => {
    const expanded = expansions(steps ?? trace).map(({ state }) => find(state));
    const route = steps ? [] : list(reply.states).map(find);
    const isExpanded = new Set(expanded);
    const reached = ways.filter(({ from }) => isExpanded.has(from)).map(({ to }) => to);
    const frontier = reached.filter((node) => !isExpanded.has(node));
    const current = steps ? expanded.slice(-1) : [];
    const classes = Object.entries({ ...roles, expanded, frontier, current, "on-route": route });
    const nodes = labels.map((name, node) => {
      const held = classes.filter(([, members]) => members.includes(node)).map(([role]) => role);
      return svg(
        "g",
        { class: `node ${held.join(" ")}`, transform: `translate(${at(node).join(" ")})` },
        svg("title", {}, label(name)),
        svg("circle", { r: radius }),
        isLabelled && svg("text", labelPlaces[node], names[node]),
      );
    });
    const taken = route.slice(1).map((node, index) => line(route[index] ?? node, node));
    return [
      drawing(
        "The graph and its route",
        size,
        1.15,
        svg("path", { class: "edge", d: edges.map(({ from, to }) => line(from, to)).join("") }),
        svg("path", { class: "edge taken", d: taken.join("") }),
        isLabelled && costs,
        nodes,
      ),
      legend({
        start: "var(--good)",
        goal: "var(--goal)",
        ...(trace.length > 0 && { expanded: "var(--expanded)", frontier: "var(--frontier)" }),
      }),
    ];
  });
};

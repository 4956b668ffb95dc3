/** A game tree with its values and its pruned branches: a `tree` model, or the top of a trace. */
import { type Child, svg } from "../dom.js";
import {
  formatNumber,
  identity,
  isNumber,
  isObject,
  type Json,
  type JsonObject,
  label,
  list,
} from "../json.js";
import {
  animated,
  drawing,
  legend,
  type Picture,
  type Point,
  type Scene,
  shorten,
  type Steps,
} from "./scene.js";

const MAX_LEAVES = 40;
const [WIDTH, LEVEL, MARGIN] = [680, 92, 30];

interface TreeNode {
  path: Json[];
  /** Who moves; a leaf has none. */
  player?: Json;
  utility?: Json;
  children: TreeNode[];
}

function fromModel(source: Json, path: Json[], above: Json): TreeNode {
  if (!isObject(source)) return { path, utility: source, children: [] };
  const player = source.player ?? (above === "max" ? "min" : "max");
  const children = list(source.children).map((child, index) =>
    fromModel(
      child,
      [...path, list(source.actions)[index] ?? index],
      player === "chance" ? above : player,
    ),
  );
  return { path, player, children };
}

function fromTrace(trace: JsonObject[], depth: number): TreeNode {
  const root: TreeNode = { path: [], children: [] };
  for (const step of trace) {
    let node = root;
    for (const action of list(step.path).slice(0, depth)) {
      const { path, children } = node;
      const known = children.find((child) => identity(child.path.at(-1)) === identity(action));
      node = known ?? { path: [...path, action], children: [] };
      if (!known) children.push(node);
    }
  }
  return root;
}

const leafCount = ({ children }: TreeNode): number =>
  children.reduce((sum, child) => sum + leafCount(child), 0) || 1;
const height = ({ children }: TreeNode): number =>
  children.reduce((most, child) => Math.max(most, 1 + height(child)), 0);

function treeOf({ model, request, trace }: Scene): TreeNode | undefined {
  if (model.type === "tree") {
    let root: TreeNode | undefined = fromModel(model.root ?? 0, [], "min");
    for (const move of list(request.moves))
      root = root?.children.find(({ path }) => path.at(-1) === move);
    return root && leafCount(root) <= 2 * MAX_LEAVES ? root : undefined;
  }
  if (model.type === "mnk" || !trace.length) return undefined;
  return [4, 3, 2, 1]
    .map((depth) => fromTrace(trace, depth))
    .find((root) => leafCount(root) <= MAX_LEAVES / 2);
}

function outline({ player, children }: TreeNode, width: number): Child {
  if (player === "max") return svg("path", { d: "M0-24L25 16H-25z" });
  if (player === "min") return svg("path", { d: "M0 24L25-16H-25z" });
  if (player === "chance") return svg("circle", { r: 18 });
  return svg("rect", { x: -width / 2, y: -14, width, height: 28, rx: children.length ? 14 : 5 });
}

function brief(value: Json | undefined): string {
  if (value === undefined) return "";
  return isNumber(value) ? formatNumber(value, 3) : list(value).map(brief).join(",");
}

function drawTree(scene: Scene, root: TreeNode, steps: Steps): Child {
  const events = steps ?? scene.trace;
  const byPath = (name: string) =>
    new Map(
      events.filter(({ event }) => event === name).map((step) => [identity(step.path), step]),
    );
  const [visited, valued, pruned] = [byPath("visit"), byPath("value"), byPath("prune")];
  const followed = list(steps ? steps.at(-1)?.path : scene.reply.line);
  const spacing = Math.min(96, (WIDTH - MARGIN) / leafCount(root));
  const edges: Child[] = [];
  const nodes: Child[] = [];

  function place(node: TreeNode, left: number, parent?: Point, isCut = false): void {
    const path = node.path.slice(root.path.length); // a trace's paths start where play stands
    const key = identity(path);
    const [x, y] = [left + (leafCount(node) * spacing) / 2, MARGIN + path.length * LEVEL];
    const isPruned = isCut || pruned.has(key);
    const isFollowed = !isPruned && key === identity(followed.slice(0, path.length));
    if (parent) {
      const style = isPruned ? "pruned" : isFollowed ? "taken" : "";
      const middle = { x: 0.45 * parent[0] + 0.55 * x, y: y - 0.45 * LEVEL };
      const action = path.at(-1);
      const room = Math.floor((leafCount(node) * spacing * 0.55) / 5.5);
      edges.push(svg("path", { class: `edge ${style}`, d: `M${parent.join(" ")}L${x} ${y}` }));
      if (pruned.has(key)) nodes.push(svg("text", { class: "cut", ...middle }, "✕"));
      else if (typeof action === "string" && room >= 4)
        nodes.push(svg("text", { class: "cost", ...middle }, shorten(action, room + 3)));
    }
    const found = valued.get(key);
    const atRoot = parent || steps ? undefined : (scene.reply.values ?? scene.reply.value);
    const text = brief(node.utility ?? found?.values ?? found?.value ?? atRoot);
    const state = isPruned ? "pruned" : isFollowed ? "followed" : visited.has(key) ? "visited" : "";
    nodes.push(
      svg(
        "g",
        { class: `position ${state}`, transform: `translate(${x} ${y})` },
        svg("title", {}, path.map(label).join(" › ")),
        outline(
          node,
          Math.min(spacing * leafCount(node) - 3, Math.max(34, 14 + 7.5 * text.length)),
        ),
        svg(
          "text",
          { "font-size": Math.min(13, (1.7 * spacing * leafCount(node)) / (text.length + 1)) },
          text,
        ),
      ),
    );
    for (const child of node.children) {
      place(child, left, [x, y], isPruned);
      left += leafCount(child) * spacing;
    }
  }

  place(root, (WIDTH - leafCount(root) * spacing) / 2);
  const size: Point = [WIDTH, 2 * MARGIN + height(root) * LEVEL];
  return [
    drawing("The game tree", size, 1.15, edges, nodes),
    legend({
      [steps ? "being searched" : "expected play"]: "var(--accent)",
      ...(scene.trace.some(({ event }) => event === "prune") && { pruned: "var(--bad)" }),
    }),
  ];
}

export const gameTree: Picture = (scene) => {
  const root = treeOf(scene);
  if (!root) return undefined;
  const isWhole = scene.model.type === "tree";
  const hasSides = root.player === "max" || root.player === "min";
  const note = hasSides ? "△ maximises, ▽ minimises, ○ is chance" : undefined;
  return animated(
    isWhole ? "Game tree" : "Top of the search",
    (steps) => drawTree(scene, root, steps),
    note,
  );
};

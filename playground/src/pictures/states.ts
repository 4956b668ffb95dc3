/** States of `tiles` and `rules`: along a plan, as a search expands them, or as a game stands. */
import { type Child, fill, html } from "../dom.js";
import { isList, type Json, label, leaves, list, object } from "../json.js";
import { player } from "../player.js";
import { board, named, valueBoard } from "./board.js";
import { floorPlan } from "./floor-plan.js";
import { animated, expansions, type Picture, type Scene } from "./scene.js";

function drawTiles({ model, request }: Scene, state: Json): Child {
  const goal = request.goal ? leaves(request.goal) : undefined;
  const cells = leaves(state).map((tile, index) => ({
    content: tile === 0 ? "" : label(tile),
    class: tile === 0 ? "blank" : tile === (goal?.[index] ?? index) ? "placed" : "",
  }));
  return board([Number(model.height), Number(model.width)], cells, "tiles");
}

/** `others` are the states of the plan that it is part of. */
function drawState(scene: Scene, state: Json, others: Json[] = [state]): Child {
  if (scene.model.type === "tiles") return drawTiles(scene, state);
  const plan = floorPlan(scene, object(state), others.map(object));
  const variables = Object.entries(object(state))
    .filter(([name]) => !plan?.shown.has(name))
    .map(([name, value = null]) => {
      if (!isList(value)) return named(name, html("b", {}, label(value)));
      const all = others.flatMap((other) => leaves(object(other)[name]));
      return named(name, valueBoard(value, all));
    });
  return [plan?.element, html("div", { class: "variables" }, variables)];
}

const hasStates = ({ model }: Scene) => model.type === "tiles" || model.type === "rules";

export const plan: Picture = (scene) => {
  const states = list(scene.reply.states);
  const actions = list(scene.reply.actions);
  if (!hasStates(scene) || !states.length) return undefined;
  const stage = html("div", { class: "stage" });
  const controls = player("plan", actions.length, 0, (step) => {
    fill(stage, drawState(scene, states[step] ?? null, states));
    if (step === 0) return "The start. Press play to follow the plan.";
    return ["After ", html("b", {}, label(actions[step - 1]))];
  });
  return { title: "Plan", element: [stage, controls] };
};

export const expandedState: Picture = (scene) => {
  if (!hasStates(scene) || !expansions(scene.trace).length) return undefined;
  return animated("The state last expanded", (steps) => {
    const step = expansions(steps ?? scene.trace).at(-1) ?? expansions(scene.trace)[0];
    return drawState(scene, step?.state ?? null);
  });
};

/** Only the server can apply `moves` to a `rules` state, so this is the position before them. */
export const position: Picture = (scene) => {
  const { model, request } = scene;
  if (model.type !== "rules" || list(request.moves).length) return undefined;
  const initial = Object.entries(object(model.state)).map(([name, variable]) => {
    const { shape, init = null } = object(variable);
    const fills = typeof shape === "number" && !isList(init);
    return [name, fills ? Array<Json>(shape).fill(init) : init] as const;
  });
  const state = { ...Object.fromEntries(initial), ...object(request.start) };
  return { title: "Position", element: html("div", { class: "stage" }, drawState(scene, state)) };
};

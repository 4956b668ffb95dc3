/** Which pictures each kind tries. */
import type { Kind } from "../../../client/src/index.js";
import { assignment } from "./assignment.js";
import { constraintGraph } from "./constraint-graph.js";
import { learningCurve, objectiveCurve, regretCurve } from "./curves.js";
import { gameTree } from "./game-tree.js";
import { gantt } from "./gantt.js";
import { graph } from "./graph.js";
import { grid } from "./grid.js";
import { mnk } from "./mnk.js";
import type { Figure, Picture, Scene } from "./scene.js";
import { expandedState, plan, position } from "./states.js";
import { actionValues, culprits, otherFields, route, valueTable, weights } from "./tables.js";
import { tour } from "./tour.js";
import { valueCurve, valueMap } from "./values.js";

const firstOf =
  (...pictures: Picture[]): Picture =>
  (scene) =>
    pictures.reduce<Figure | undefined>((figure, picture) => figure ?? picture(scene), undefined);

const values = firstOf(valueMap, valueCurve, valueTable);

const PICTURES: Record<Kind, Picture[]> = {
  search: [firstOf(grid, graph, plan), expandedState, route],
  csp: [culprits, firstOf(gantt, tour), objectiveCurve, firstOf(constraintGraph, assignment)],
  game: [firstOf(mnk, position), gameTree, actionValues],
  mdp: [values],
  rl: [values, learningCurve, regretCurve, weights],
};

export function figuresOf(scene: Scene): Figure[] {
  return [...PICTURES[scene.kind], otherFields].flatMap((picture) => {
    try {
      return picture(scene) ?? [];
    } catch (error) {
      reportError(error); // a fault in one picture must not hide the answer
      return [];
    }
  });
}

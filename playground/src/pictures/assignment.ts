/** Each variable of a `csp` as a board, with what is left of the domains of its open cells. */
import { type Child, html } from "../dom.js";
import { type Json, label } from "../json.js";
import { board, type Cell, cellText, MAX_BOARD_CELLS, named, palette } from "./board.js";
import {
  byCell,
  constraintsOf,
  type Standing,
  standingAt,
  type Variable,
  variablesOf,
} from "./csp.js";
import { animated, type Picture, type Scene } from "./scene.js";

const MAX_CHEQUERBOARD = 24;

function remaining(domain: Json[]): Child {
  if (!domain.length) return "∅";
  const text = domain.length <= 9 ? domain.map(label).join(" ") : `${domain.length} left`;
  return html("small", {}, text);
}

/** n cells that take n different values are n pieces on a square: one in each row and column. */
function isPermutation(scene: Scene, { name, shape, domain }: Variable): boolean {
  const isSquare = shape.length === 1 && shape[0] === domain.length;
  const differs = ({ source }: { source: string }) => source === `all_different(${name})`;
  return isSquare && domain.length <= MAX_CHEQUERBOARD && constraintsOf(scene).some(differs);
}

function chequerboard({ cells, domain }: Variable, { values, domains, touched }: Standing): Child {
  const squares = cells.flatMap((cell, row) =>
    domain.map((value, column): Cell => {
      const isOut = !values.has(cell) && domains.get(cell)?.includes(value) === false;
      const content = values.get(cell) === value ? html("i", { class: "piece" }) : isOut && "×";
      const classes = [(row + column) % 2 ? "dark" : "", touched[0] === cell ? "current" : ""];
      return { content, class: classes.join(" "), title: `${cell} = ${label(value)}` };
    }),
  );
  return board([cells.length, domain.length], squares, "chequered");
}

function cellBoard(variable: Variable, standing: Standing, fixed: Map<string, Json>): Child {
  const { shape, cells, domain } = variable;
  // A Latin square whose side is a square number is ruled into boxes, and needs no colours.
  const box = Math.sqrt(domain.length);
  const isBoxed =
    Number.isInteger(box) &&
    box > 1 &&
    shape.length === 2 &&
    shape.every((side) => side === domain.length);
  const colourOf = palette(domain.length ? domain : [...standing.values.values()]);
  const drawn = cells.slice(0, MAX_BOARD_CELLS).map((cell, index): Cell => {
    const value = standing.values.get(cell);
    const left = standing.domains.get(cell);
    const [row, column] = [Math.floor(index / domain.length), index % domain.length];
    const classes = {
      fixed: fixed.has(cell),
      current: standing.touched.includes(cell),
      wiped: value === undefined && left?.length === 0,
      "box-top": isBoxed && row > 0 && row % box === 0,
      "box-left": isBoxed && column > 0 && column % box === 0,
    };
    return {
      content: value === undefined ? left && remaining(left) : cellText(value),
      colour: isBoxed ? undefined : colourOf(value),
      class: Object.entries(classes)
        .flatMap(([name, holds]) => (holds ? name : []))
        .join(" "),
      title: value === undefined ? cell : `${cell} = ${label(value)}`,
    };
  });
  const rest = cells.length - drawn.length;
  return [board(shape, drawn, isBoxed ? "boxed" : ""), rest > 0 && `and ${label(rest)} more`];
}

export const assignment: Picture = (scene) => {
  const variables = variablesOf(scene);
  const { reply, trace } = scene;
  if (!variables.length || !(reply.assignment ?? reply.domains ?? trace.length)) return undefined;
  const fixed = byCell(variables, scene.request.fix);
  return animated(reply.domains ? "Domains" : "Assignment", (steps) => {
    const standing = standingAt(scene, variables, steps);
    const boards = variables.map((variable) =>
      named(
        variable.name,
        isPermutation(scene, variable)
          ? chequerboard(variable, standing)
          : cellBoard(variable, standing, fixed),
      ),
    );
    return html("div", { class: "variables" }, boards);
  });
};

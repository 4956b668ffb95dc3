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

/** A Latin square with a third `all_different` is taken for a Sudoku, and ruled into boxes. */
function hasBoxes(scene: Scene, { shape, domain }: Variable): boolean {
  const groups = constraintsOf(scene).filter(({ source }) => source.includes("all_different"));
  const isSquare = shape.length === 2 && shape.every((side) => side === domain.length);
  return isSquare && groups.length > 2 && [4, 9, 16].includes(domain.length);
}

function cellBoard(scene: Scene, variable: Variable, standing: Standing): Child {
  const { shape, cells, domain } = variable;
  const fixed = byCell([variable], scene.request.fix);
  const isBoxed = hasBoxes(scene, variable);
  const box = Math.sqrt(domain.length);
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

  return animated(reply.domains ? "Domains" : "Assignment", (steps) => {
    const standing = standingAt(scene, variables, steps);
    const boards = variables.map((variable) =>
      named(
        variable.name,
        isPermutation(scene, variable)
          ? chequerboard(variable, standing)
          : cellBoard(scene, variable, standing),
      ),
    );
    return html("div", { class: "variables" }, boards);
  });
};

/** An `mnk` board, on which to play against the server. */
import { type Child, html } from "../dom.js";
import {
  formatNumber,
  identity,
  isNumber,
  type Json,
  label,
  list,
  range,
  stateMap,
} from "../json.js";
import { animated, type Picture, type Point, type Scene, type Steps } from "./scene.js";

const PLAYERS = ["Blue", "Orange"];
const ARROW_KEYS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The board is one stop for the Tab key: this cell, which outlives each redrawing. */
let tabStop = 0;

class Position {
  /** By cell, the number of the move that filled it. */
  readonly stones = new Map<number, number>();
  readonly width: number;
  readonly height: number;
  readonly hasGravity: boolean;

  constructor({ model }: Scene, moves: Json[]) {
    this.width = Number(model.width);
    this.height = Number(model.height);
    this.hasGravity = model.gravity === true;
    moves.forEach((move, turn) => this.stones.set(this.target(move) ?? -1, turn));
  }

  moveAt(cell: number): Json {
    return this.hasGravity ? cell % this.width : [cell % this.width, Math.floor(cell / this.width)];
  }

  /** The cell that a move would fill, if it is free. */
  target(move: Json | undefined): number | undefined {
    const [x, y] = list(move).map(Number);
    const cells = isNumber(move)
      ? range(this.height).map((row) => row * this.width + move)
      : [(y ?? NaN) * this.width + (x ?? NaN)];
    return cells.findLast((cell) => !this.stones.has(cell));
  }
}

const isOver = ({ phase, reply }: Scene) => phase === "done" && reply.action === undefined;

function verdict(scene: Scene, turn: number): string {
  const { value, status } = scene.reply;
  const winner = PLAYERS[Number(value) > 0 ? 0 : 1] ?? "";
  if (isOver(scene)) return value === 0 ? "A draw." : `${winner} has won.`;
  const outlook = value === 0 ? "With best play it is a draw." : `${winner} can force a win.`;
  return `${PLAYERS[turn % 2] ?? ""} to move. ${status === "optimal" ? outlook : ""}`;
}

function moveFocus(event: KeyboardEvent, width: number): void {
  const [dx, dy] = ARROW_KEYS[event.key] ?? [0, 0];
  const next = (event.currentTarget as Element).children[tabStop + dx + dy * width];
  if (!(dx || dy) || !(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

function drawBoard(scene: Scene, steps: Steps): Child {
  const { request, reply, actions } = scene;
  const moves = list(request.moves);
  const position = new Position(scene, [...moves, ...list(steps?.at(-1)?.path)]);
  const { width, height, stones } = position;
  const values = stateMap(steps ? [] : reply.action_values);
  if (tabStop >= width * height) tabStop = 0;
  const cells = range(width * height).map((cell) => {
    const turn = stones.get(cell);
    const move = position.moveAt(cell);
    const target = position.target(move);
    const value = target === cell ? values.get(identity(move)) : undefined;
    const isBest = !steps && target === cell && identity(move) === identity(reply.action);
    const age = turn === moves.length - 1 ? "last" : Number(turn) >= moves.length ? "imagined" : "";
    const stone = turn === undefined ? "empty" : (PLAYERS[turn % 2] ?? "");
    const isLegal = !steps && target !== undefined && !isOver(scene);
    const button = html(
      "button",
      {
        class: `${stone.toLowerCase()} ${age} ${isBest ? "best" : ""}`,
        "aria-label": `Column ${cell % width}, row ${Math.floor(cell / width)}: ${stone}`,
        title: value === undefined ? undefined : `Worth ${label(value)} to Blue`,
        "aria-disabled": String(!isLegal),
        "data-focus": `cell ${cell}`,
        tabindex: cell === tabStop ? 0 : -1,
        onfocus: () => {
          cells[tabStop]?.setAttribute("tabindex", "-1");
          button.tabIndex = 0;
          tabStop = cell;
        },
        onclick: () => {
          if (isLegal && !actions.isThinking) void actions.play([...moves, move]);
        },
      },
      isNumber(value) && formatNumber(+value.toFixed(2)),
    );
    return button;
  });
  const onkeydown = (event: KeyboardEvent) => moveFocus(event, width);
  return html("div", { class: "mnk", style: `--columns: ${width}`, onkeydown }, cells);
}

export const mnk: Picture = (scene) => {
  if (scene.model.type !== "mnk") return undefined;
  const { request, actions } = scene;
  const moves = list(request.moves);
  const button = (name: string, isOn: boolean, onclick: () => void) =>
    html("button", { disabled: !isOn, "data-focus": name, onclick }, name);
  const draw = (steps: Steps) => [
    drawBoard(scene, steps),
    html("p", { class: "turn" }, verdict(scene, moves.length)),
    html(
      "div",
      { class: "buttons" },
      button("New game", moves.length > 0, () => actions.setMoves([])),
      button("Take back", moves.length > 0, () => actions.setMoves(moves.slice(0, -2))),
      button("Let the server move", !isOver(scene), () => void actions.play(moves)),
    ),
  ];
  return animated("Board", draw, "Make a move and the server answers. The ring is its advice");
};

"""A generated request for each kind and model type. `size` is roughly its number of states."""

import math
from collections.abc import Callable
from typing import Any

from harness import Json, seeded


def graph(size: int) -> Json:
    side, draw = math.isqrt(size), seeded(size).randint
    edges = [
        [f"n{at}", f"n{at + step}", draw(1, 99)]
        for at in range(side * side)
        for step, fits in ((1, (at + 1) % side), (side, at + side < side * side))
        if fits
    ]
    model = {"type": "graph", "directed": False, "edges": edges}
    return {"model": model, "start": "n0", "goal": f"n{side * side - 1}"}


def grid(size: int) -> Json:
    side, draw = math.isqrt(size), seeded(size).random
    rows = [
        "".join("#" if x and y < side - 1 and draw() < 0.25 else "." for x in range(side))
        for y in range(side)
    ]
    model = {"type": "grid", "rows": rows, "moves": 8}
    return {"model": model, "start": [0, 0], "goal": [side - 1, side - 1]}


def tiles(size: int) -> Json:
    board, path, choose = list(range(16)), [0], seeded(size).choice
    for _ in range(3 * size.bit_length()):
        blank = path[-1]
        near = [c for c in range(16) if abs(c % 4 - blank % 4) + abs(c // 4 - blank // 4) == 1]
        path.append(choose([cell for cell in near if cell not in path[-2:]]))
        board[blank], board[path[-1]] = board[path[-1]], 0
    return {"model": {"type": "tiles", "width": 4, "height": 4}, "start": board}


def walk(size: int) -> Json:
    """A model: crossing a square, where a step may be blown back."""
    step = {"name": "step", "for": ["i in range(2)"], "if": "at[i] < n", "reward": -1}
    return {
        "type": "rules",
        "constants": {"n": math.isqrt(size) - 1},
        "state": {"at": {"shape": 2, "min": 0, "max": "n", "init": 0}},
        "actions": [step | {"set": {"at[i]": "at[i] + 1"}, "cost": "1 + (at[0] * at[1] + i) % 7"}],
    }


def windy_walk(size: int) -> Json:
    model = walk(size)
    step = model["actions"][0]
    back = {"at[i]": "max(0, at[i] - 1)"}
    step["outcomes"] = [{"p": 0.8, "set": step.pop("set")}, {"p": 0.2, "set": back}]
    return model


def colouring(size: int) -> Json:
    count, draw = max(8, size // 10), seeded(size).randrange
    model = {
        "type": "csp",
        "constants": {"edges": [[i, draw(i)] for i in range(1, count)]},
        "variables": {"c": {"shape": count, "min": 0, "max": 3}},
        "constraints": [{"for": ["a, b in edges"], "require": "abs(c[a] - c[b]) > 1"}],
    }
    return {"model": model}


def game_tree(size: int) -> Json:
    draw = seeded(size).randint

    def node(leaves: int, player: str) -> Any:
        other = "min" if player == "max" else "max"
        ways = min(5, leaves // 3)
        if ways < 2:
            return {"player": player, "children": [draw(-99, 99) for _ in range(leaves)]}
        children = [node((leaves + i) // ways, other) for i in range(ways)]
        return {"player": player, "children": children}

    return {"model": {"type": "tree", "root": node(size, "max")}}


def board_game(size: int) -> Json:
    width, k = (3, 3) if size < 1000 else (5, 4) if size < 50000 else (6, 4)
    return {"model": {"type": "mnk", "width": width, "height": k, "k": k, "gravity": True}}


def nim(size: int) -> Json:
    most = max(2, round(size ** (1 / 3) / 2))
    take = {"name": "take", "for": ["h in range(3)", "n in range(1, heap[h] + 1)"]}
    model = {
        "type": "rules",
        "state": {
            "heap": {"shape": 3, "min": 0, "max": most, "init": [most, most - 1, most - 2]},
            "turn": {"min": 0, "max": 1, "init": 0},
        },
        "actions": [take | {"set": {"heap[h]": "heap[h] - n", "turn": "1 - turn"}}],
        "player": "turn",
        "utility": "2 * turn - 1",
    }
    return {"model": model}


def table(size: int) -> Json:
    source = seeded(size)
    rows = [
        [s, a, source.randrange(size), p, source.randint(0, 9), p < 0.5 and s % 9 == 0]
        for s in range(size)
        for a in range(2)
        for p in (0.75, 0.25)
    ]
    return {"model": {"type": "table", "transitions": rows}, "discount": 0.9, "start": 0}


def gridworld(size: int) -> Json:
    side = math.isqrt(size)
    rows: list[list[Any]] = [[" "] * side for _ in range(side)]
    rows[-1][-1], rows[side // 2][side // 2] = 1, -1
    return {"model": {"type": "gridworld", "rows": rows}, "discount": 0.95, "start": [0, 0]}


def learning(make: Callable[[int], Json]) -> Callable[[int], Json]:
    return lambda size: make(size) | {"episodes": max(50, size // 10), "max_steps": 200}


def windy_mdp(size: int) -> Json:
    return {"model": windy_walk(size), "discount": 0.95}


# Puzzles and boards get harder with `size`, but not in proportion to it.
UNSCALED = ("tiles", "mnk")
FEATURES = {
    "gridworld": {"1": 1, "x": "x / 100", "y": "y / 100"},
    "rules": {"1": 1, "across": "at[0] / n", "down": "at[1] / n"},
}
WORKLOADS: dict[tuple[str, str], Callable[[int], Json]] = {
    ("search", "graph"): graph,
    ("search", "grid"): grid,
    ("search", "tiles"): tiles,
    ("search", "rules"): lambda size: {"model": walk(size), "goal": "at[0] == n and at[1] == n"},
    ("csp", "csp"): colouring,
    ("game", "tree"): game_tree,
    ("game", "mnk"): board_game,
    ("game", "rules"): nim,
    ("mdp", "table"): table,
    ("mdp", "gridworld"): gridworld,
    ("mdp", "rules"): windy_mdp,
    ("rl", "table"): learning(table),
    ("rl", "gridworld"): learning(gridworld),
    ("rl", "rules"): learning(windy_mdp),
}

"""The named search algorithms on roads, grids and tiles, against baselines/search.c.

Both sides must find the same cost after the same number of expansions.
"""

import math
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import harness
from harness import HAND_WRITTEN, Daemon, Json, heading, row
from search_maps import MAPS, PASSES, Query, read_campo_grande, read_map


@dataclass
class World:
    case: str
    model: str  # a stored one
    baseline: str
    text: str  # the baseline's input, up to its queries


def compare(
    server: Daemon, world: World, algorithm: str, queries: Sequence[tuple[Any, Any, int, int]]
) -> None:
    """A query is its start and goal as solverd takes them, and then as the baseline does."""
    ends = " ".join(f"{start} {goal}" for _, _, start, goal in queries)
    text = f"{world.text} {len(queries)} {ends}"
    theirs = harness.run_baseline("search", world.baseline, algorithm, text=text)
    request = {"model": world.model, "algorithm": algorithm, "omit": ["states", "actions"]}

    def ask(start: Any, goal: Any, cost: float, expanded: int) -> float:
        reply = server.post("search", request | {"start": start, "goal": goal})
        if reply.json["stats"]["expanded"] != expanded or not math.isclose(
            reply.json.get("cost", -1), cost
        ):
            sys.exit(f"{algorithm} by hand costs {cost} after {expanded}, but not {reply.json}")
        return reply.solve_ms

    cases = [(*query[:2], *answer) for query, answer in zip(queries, theirs["answers"])]
    ours = harness.best_of(PASSES, lambda: fmean(ask(*case) for case in cases))
    case = f"{world.case} by `{algorithm}`"
    row(case, ours, "ms", "hand-written C", theirs["ms"], aim=HAND_WRITTEN)


def on_roads(server: Daemon) -> None:
    found = read_campo_grande()
    if not found:
        return
    network, queries = found
    network.arcs.sort(key=lambda arc: arc[0])
    lines = [(network.nodes, len(network.arcs)), *network.arcs, *(network.points or [])]
    text = "\n".join(" ".join(map(str, line)) for line in lines)
    world = World("Campo Grande's roads", server.store(network.model()), "graph", text)
    far = [(query.start, query.goal) * 2 for query in queries[::5]]
    nearest = sorted((query for query in queries if query.length > 0), key=lambda q: q.length)
    near = [(query.start, query.goal) * 2 for query in nearest[:30:3]]
    for algorithm in ("bfs", "dfs", "ucs", "greedy", "astar"):
        compare(server, world, algorithm, far)
    for algorithm in ("iterative_deepening", "idastar"):
        compare(server, world, algorithm, near)


def on_a_grid(server: Daemon, family: str) -> None:
    found = read_map(MAPS[family])
    if not found:
        return
    width = len(found.rows[0]) + 2
    rows = ["@" * width, *(f"@{line}@" for line in found.rows), "@" * width]
    text = "\n".join([f"{width} {len(rows)}", *rows])
    world = World(f"512x512 {family} map", server.store(found.model()), "grid", text)

    def numbered(queries: list[Query]) -> list[tuple[Any, Any, int, int]]:
        def cell(at: list[int]) -> int:
            return (at[1] + 1) * width + at[0] + 1

        return [(q.start, q.goal, cell(q.start), cell(q.goal)) for q in queries]

    for algorithm in ("bfs", "dfs", "ucs", "greedy", "astar"):
        compare(server, world, algorithm, numbered(found.queries[:: len(found.queries) // 10]))
    for algorithm in ("iterative_deepening", "idastar"):
        compare(server, world, algorithm, numbered(found.queries[50:100:5]))


def shuffle(moves: int, generator: random.Random) -> list[int]:
    """Slides the blank of a 15-puzzle, never straight back."""
    board, blank, before = list(range(16)), 0, 0
    for _ in range(moves):
        near = [c for c in range(16) if abs(c % 4 - blank % 4) + abs(c // 4 - blank // 4) == 1]
        cell = generator.choice([c for c in near if c != before])
        board[blank], board[cell], blank, before = board[cell], 0, cell, blank
    return board


def on_tiles(server: Daemon) -> None:
    model: Json = {"type": "tiles", "width": 4, "height": 4}
    world, goal = World("15-puzzle", server.store(model), "puzzle", ""), list(range(16))

    def packed(board: list[int]) -> int:
        return sum(tile << 4 * square for square, tile in enumerate(board))

    depths = {"bfs": 15, "ucs": 15, "iterative_deepening": 15, "greedy": 99, "astar": 36}
    for algorithm, moves in (depths | {"idastar": 40}).items():
        boards = [shuffle(moves, harness.seeded(seed)) for seed in range(5)]
        compare(server, world, algorithm, [(b, goal, packed(b), packed(goal)) for b in boards])


def main() -> None:
    heading("Named search algorithms: solve_ms a query")
    with harness.daemon("--index-time-ms", "0") as server:
        on_roads(server)
        on_a_grid(server, "game")
        on_a_grid(server, "random")
        on_tiles(server)

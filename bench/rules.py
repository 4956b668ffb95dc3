"""`rules` models against hand-written C and Regular Boardgames, and the cost of large ones.

A part is a search's name, or `games`, `mcts`, `compiling` or `memory`.
"""

import json
import math
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness import HAND_WRITTEN, ROOT, THREADS, Daemon, Json
from harness import best_of, built_peer, daemon, example, heading, row, run_baseline, seeded

WAYS = {"dx": [0, 0, 1, -1], "dy": [-1, 1, 0, 0]}
LIMITS = {"time_ms": 60000, "memory_mb": 2048}

WAREHOUSE = [
    "#########",
    "##  #   #",
    "# $   $ #",
    "#  #..  #",
    "#   ..# #",
    "# $   $ #",
    "#@  #  ##",
    "#########",
]
MAZE = [
    "####################",
    "#.     .#   .     .#",
    "# ## ## # ### #### #",
    "# #.    .   #.   # #",
    "# # ### ### #### # #",
    "#.  #. @  .    .  .#",
    "### # ### # ## ### #",
    "#.    #.    #.    .#",
    "####################",
]


@dataclass
class Case:
    title: str
    problem: str  # as bench/baselines/rules.c names it
    algorithm: str
    data: Sequence[int | str]
    request: Json


def spots(rows: list[str], sign: str) -> list[list[int]]:
    return [[x, y] for y, line in enumerate(rows) for x, cell in enumerate(line) if cell == sign]


def walker(rows: list[str]) -> Json:
    [[x, y]] = spots(rows, "@")
    return {
        "x": {"min": 0, "max": len(rows[0]) - 1, "init": x},
        "y": {"min": 0, "max": len(rows) - 1, "init": y},
    }


def puzzle(algorithm: str, tiles: list[int]) -> Case:
    last, blank = len(tiles) - 1, tiles.index(0)
    model = {
        "constants": WAYS | {"n": math.isqrt(len(tiles))},
        "state": {
            "tile": {"shape": len(tiles), "min": 0, "max": last, "init": tiles},
            "blank": {"min": 0, "max": last, "init": blank},
        },
        "actions": [
            {
                "name": "slide",
                "for": ["d in range(4)"],
                "let": {"to": "blank + dx[d] + n * dy[d]"},
                "if": "0 <= blank % n + dx[d] < n and 0 <= blank // n + dy[d] < n",
                "set": {"tile[blank]": "tile[to]", "tile[to]": 0, "blank": "to"},
            }
        ],
    }
    request = {
        "model": model,
        "goal": "all(tile[i] == i for i in range(n * n))",
        "heuristic": "sum(abs(t % n - i % n) + abs(t // n - i // n)"
        " for i, t in enumerate(tile) if t)",
        "params": {"mode": "tree" if algorithm == "idastar" else "graph"},
    }
    return Case(f"{last}-puzzle", "puzzle" if last == 15 else "wide", algorithm, tiles, request)


def scrambled(side: int, moves: int, seed: int) -> list[int]:
    tiles, blank, before, draw = list(range(side * side)), 0, 0, seeded(seed)
    for _ in range(moves):
        near = [
            i for i in tiles if abs(i % side - blank % side) + abs(i // side - blank // side) == 1
        ]
        before, blank = blank, draw.choice(sorted(set(near) - {before}))
        tiles[before], tiles[blank] = tiles[blank], 0
    return tiles


def pancakes() -> Case:
    stack = seeded(1).sample(range(40), 40)
    flip = {"name": "flip", "for": ["k in range(2, n + 1)"]}
    model = {
        "constants": {"n": len(stack)},
        "state": {"size": {"shape": "n", "min": 0, "max": "n - 1", "init": stack}},
        "actions": [flip | {"set": {"size[i] for i in range(k)": "size[k - 1 - i]"}}],
    }
    request = {
        "model": model,
        "goal": "size == range(n)",
        "heuristic": "sum(abs(a - b) > 1 for a, b in zip(size, size[1:] + [n]))",
    }
    return Case("40 pancakes", "pancakes", "astar", stack, request)


def courier(towns: int) -> Case:
    draw = seeded(1)
    ring = [(town + 1) % towns for town in range(towns)]  # so that every town can be reached
    roads = [sorted({on, *draw.sample(range(towns), draw.randint(1, 5))}) for on in ring]
    delivery = {"at": "to", "parcel[k] for k in range(9)": "parcel[k] and to != k"}
    model = {
        "constants": {"roads": roads},
        "state": {
            "at": {"min": 0, "max": towns - 1, "init": towns - 1},
            "parcel": {"shape": 9, "type": "bool", "init": True},
        },
        "actions": [{"name": "drive", "for": ["to in roads[at]"], "set": delivery}],
    }
    data = [town for row in roads for town in [*row, -1]]
    request = {"model": model, "goal": "not any(parcel)"}
    return Case(f"a courier among {towns:,} towns", "courier", "bfs", data, request)


def drone() -> Case:
    model = {
        "constants": WAYS,
        "state": {name: {"type": "real", "init": 0} for name in "xyuv"},
        "actions": [
            {
                "name": "thrust",
                "for": ["d in range(4)"],
                "let": {"p": "u + 0.25 * dx[d]", "q": "v + 0.25 * dy[d]"}
                | {"i": "x + 0.5 * p", "j": "y + 0.5 * q"},
                "if": "0 <= i <= 10 and 0 <= j <= 10 and sqrt((i - 5) ** 2 + (j - 5) ** 2) > 3",
                "set": {"x": "i", "y": "j", "u": "p", "v": "q"},
            }
        ],
    }
    request = {"model": model, "goal": "x > 9 and y > 9 and u == 0 and v == 0"}
    return Case("a drone, in reals", "drone", "bfs", [], request)


def sokoban(rows: list[str]) -> Case:
    boxes = [[cell == "$" for cell in line] for line in rows]
    model = {
        "constants": WAYS | {"map": rows, "targets": spots(rows, ".")},
        "state": walker(rows)
        | {"box": {"shape": [len(rows), len(rows[0])], "type": "bool", "init": boxes}},
        "define": {"free(i, j)": "map[j][i] != '#' and not box[j][i]"},
        "actions": [
            {
                "name": "move",
                "for": ["d in range(4)"],
                "let": {"i": "x + dx[d]", "j": "y + dy[d]"},
                "if": "free(i, j) or box[j][i] and free(i + dx[d], j + dy[d])",
                "set": {
                    "x": "i",
                    "y": "j",
                    "box[j][i]": False,
                    "box[j + dy[d]][i + dx[d]] for _ in range(box[j][i])": True,
                },
            }
        ],
    }
    request = {"model": model, "goal": "all(box[j][i] for i, j in targets)"}
    return Case("Sokoban", "sokoban", "bfs", rows, request)


def pacman(rows: list[str]) -> Case:
    dots = spots(rows, ".")
    model = {
        "constants": WAYS | {"map": rows, "dots": dots},
        "state": walker(rows) | {"dot": {"shape": len(dots), "type": "bool", "init": True}},
        "actions": [
            {
                "name": "move",
                "for": ["d in range(4)"],
                "let": {"i": "x + dx[d]", "j": "y + dy[d]"},
                "if": "map[j][i] != '#'",
                "set": {
                    "x": "i",
                    "y": "j",
                    "dot[k] for k in range(len(dots))": "dot[k] and dots[k] != [i, j]",
                },
            }
        ],
    }
    request = {
        "model": model,
        "goal": "not any(dot)",
        "heuristic": "max((abs(x - i) + abs(y - j) for (i, j), left in zip(dots, dot) if left),"
        " default=0)",
    }
    return Case("Pacman, all the dots", "pacman", "astar", rows, request)


def blocks(count: int) -> Case:
    model = {
        "constants": {"n": count, "wanted": [count - 1, count, *range(1, count - 1)]},
        "state": {"on": {"shape": "n", "min": 0, "max": "n", "init": list(range(1, count + 1))}},
        "define": {"clear(b)": "b == n or b not in on"},
        "actions": [
            {
                "name": "put",
                "for": ["a in range(n) if clear(a)", "b in range(n + 1) if a != b"],
                "if": "clear(b) and on[a] != b",
                "set": {"on[a]": "b"},
            }
        ],
    }
    return Case("blocks", "blocks", "bfs", [count], {"model": model, "goal": "on == wanted"})


def jugs(capacities: list[int], wanted: list[int]) -> Case:
    each = ["i in range(4)"]
    model = {
        "constants": {"cap": capacities, "wanted": wanted},
        "state": {"jug": {"shape": 4, "min": 0, "max": "max(cap)", "init": 0}},
        "define": {"room(i)": "cap[i] - jug[i]"},
        "actions": [
            {"name": "fill", "for": each, "if": "room(i) > 0", "cost": "room(i)"}
            | {"set": {"jug[i]": "cap[i]"}},
            {"name": "empty", "for": each, "if": "jug[i] > 0", "cost": "jug[i]"}
            | {"set": {"jug[i]": 0}},
            {
                "name": "pour",
                "for": [*each, "j in range(4) if i != j"],
                "let": {"q": "min(jug[i], room(j))"},
                "if": "q > 0",
                "set": {"jug[i]": "jug[i] - q", "jug[j]": "jug[j] + q"},
                "cost": "q",
            },
        ],
    }
    request = {"model": model, "goal": "jug == wanted"}
    return Case("four jugs", "jugs", "ucs", capacities + wanted, request)


CASES = [
    puzzle("astar", [14, 1, 9, 6, 4, 8, 12, 5, 7, 2, 3, 0, 10, 11, 13, 15]),
    puzzle("idastar", [6, 5, 1, 11, 4, 2, 3, 7, 12, 8, 14, 10, 9, 0, 13, 15]),
    sokoban(WAREHOUSE),
    pacman(MAZE),
    blocks(9),
    jugs([53, 59, 61, 63], [0, 29, 31, 30]),
    puzzle("astar", scrambled(7, 64, 1)),
    puzzle("idastar", scrambled(16, 40, 2)),
    pancakes(),
    courier(2000),
    drone(),
]


def compare(server: Daemon, case: Case) -> None:
    request: Json = case.request | {
        "algorithm": case.algorithm,
        "limits": LIMITS,
        "omit": ["states"],
    }
    request["model"] = {"type": "rules"} | request["model"]
    if "heuristic" in request:
        request["admissible"] = True
    answers: set[tuple[float, int]] = set()

    def by_rules() -> float:
        reply = server.post("search", request)
        assert reply.json["status"] == "optimal", reply.json
        answers.add((reply.json["cost"], reply.json["stats"]["expanded"]))
        return reply.solve_ms

    def by_hand() -> float:
        reply = run_baseline("rules", case.problem, case.algorithm, *case.data)
        answers.add((reply["cost"], reply["expanded"]))
        return float(reply["ms"])

    ours, theirs = best_of(2, by_rules), best_of(2, by_hand)
    assert len(answers) == 1, answers
    title = f"{case.title}, {case.algorithm}, {answers.pop()[1]:,} expanded"
    row(title, ours, "ms", "hand-written C", theirs, HAND_WRITTEN)


# A model, its name in Regular Boardgames, the simulations, and a depth to count lines of play to.
GAMES = [
    ("Connect Four", "connect4", 200_000, 7),
    ("Breakthrough", "breakthrough", 15_000, 4),
    ("Knightthrough", "knightthrough", 20_000, 3),
    ("Gomoku", "gomoku_freeStyle", 30_000, 2),
    ("Reversi", "reversi", 6_000, 7),
    ("Hex", "hex", 8_000, 2),
    ("Amazons", "amazons_split2", 8_000, 3),
    ("Yavalath", "yavalath", 80_000, 3),
]
WITHIN_TWICE = 0.5


def game_model(title: str) -> Json:
    if title == "Connect Four":
        return dict(example("game", "connect-four-rules")["model"])
    return dict(json.loads((ROOT / "bench/games" / f"{title.lower()}.json").read_text()))


def simulate(server: Daemon, model: Json, simulations: int, threads: int = 1) -> Json:
    """The rate and the value of `mcts` from the start, named as the peers name them."""
    request = {"model": model, "algorithm": "mcts", "params": {"simulations": simulations}}
    reply = server.post("game", request | {"limits": LIMITS, "threads": threads})
    assert reply.json["stats"]["simulations"] == simulations, reply.json
    return {"rate": 1000 * simulations / reply.solve_ms, "value": reply.json["value"]}


def race(
    server: Daemon, model: Json, simulations: int, depth: int, peer: Callable[[int, int], Json]
) -> tuple[float, float]:
    """Our best rate and the peer's, once their lines of play show that they play one game."""
    request: Json = {"model": model, "algorithm": "minimax", "params": {"depth": depth}}
    request |= {"limits": LIMITS} | ({"evaluation": 0} if model["type"] == "rules" else {})
    assert server.post("game", request).json["stats"]["leaves"] == peer(100, depth)["lines"]
    runs = [(simulate(server, model, simulations), peer(simulations, 0)) for _ in range(2)]
    assert all(abs(ours["value"] - theirs["value"]) < 0.2 for ours, theirs in runs), runs
    return max(ours["rate"] for ours, _ in runs), max(theirs["rate"] for _, theirs in runs)


def compare_game(server: Daemon, title: str, name: str, simulations: int, depth: int) -> None:
    driver = built_peer(f"rbg/rbg_driver_{name}")
    case, model = f"{title} as `rules`, MCTS from the start", game_model(title)
    if not driver:
        return row(case, simulate(server, model, simulations)["rate"], "simulations/s")

    def peer(*arguments: int) -> Json:
        return dict(json.loads(subprocess.check_output([str(driver), *map(str, arguments)])))

    ours, theirs = race(server, model, simulations, depth, peer)
    row(case, ours, "simulations/s", "RBG", theirs, WITHIN_TWICE)


def compare_mcts(server: Daemon) -> None:
    drop = {"type": "mnk", "width": 7, "height": 6, "k": 4, "gravity": True}
    for model in drop, game_model("Connect Four"):
        case = f"`mcts` on Connect Four as `{model['type']}`"
        ours, theirs = race(server, model, 200_000, 7, lambda *rest: run_baseline("mcts", *rest))
        row(case, ours, "simulations/s", "hand-written C", theirs, HAND_WRITTEN)
        both = max(simulate(server, model, 200_000, 2)["rate"] for _ in range(2))
        row(f"{case}, two threads", both, "simulations/s", "one thread", ours, THREADS)


def measure_compiling(server: Daemon) -> None:
    for title, sizes in ("Gomoku", (15, 47)), ("Hex", (11, 35)), ("Reversi", (8, 16)):
        for size in sizes:
            model = game_model(title)
            model["constants"]["n"] = size
            request = {"model": model, "algorithm": "mcts", "params": {"simulations": 1}}
            stats = server.post("game", request | {"limits": LIMITS}).json["stats"]
            row(f"compiling {title} on {size}x{size}", stats["compile_ms"], "ms")


def measure_memory(algorithm: str) -> None:
    side = 3163  # squared, just over ten million
    wide = {"min": 0, "max": 2**32 - 1, "init": 0}
    model = {
        "type": "rules",
        "state": {"x": wide, "y": wide},
        "actions": [{"name": v, "if": f"{v} < {side - 1}", "set": {v: f"{v} + 1"}} for v in "xy"],
    }
    request = {"model": model, "goal": f"x + y == {2 * side - 2}", "algorithm": algorithm}
    with daemon() as server:
        reply = server.post("search", request | {"limits": LIMITS, "omit": ["states"]})
        assert reply.json["stats"]["expanded"] >= 10**7, reply.json["stats"]
        title = f"ten million 64-bit states, {algorithm}, the daemon's peak"
        row(title, server.peak_megabytes(), "MB")


def main() -> None:
    part = sys.argv[1] if len(sys.argv) > 1 else ""
    heading("Rules against hand-written C; the searches run on the same engines")
    with daemon() as server:
        for case in CASES:
            if case.problem.startswith(part):
                compare(server, case)
        if "mcts".startswith(part):
            compare_mcts(server)
        if "compiling".startswith(part):
            measure_compiling(server)
        if "games".startswith(part):
            heading("Games as rules against Regular Boardgames, with UCT on both sides")
            for game in GAMES:
                compare_game(server, *game)
    if "memory".startswith(part):
        measure_memory("bfs")
        measure_memory("astar")


if __name__ == "__main__":
    main()

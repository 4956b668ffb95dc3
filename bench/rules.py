"""`rules` models against the same searches written by hand in C, and the memory of a large one."""

import json
import subprocess
import sys
from dataclasses import dataclass

from harness import BUILD, Daemon, Json, best_of, daemon, heading, row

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
    data: list[int] | list[str]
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
    model = {
        "constants": WAYS,
        "state": {
            "tile": {"shape": 16, "min": 0, "max": 15, "init": tiles},
            "blank": {"min": 0, "max": 15, "init": tiles.index(0)},
        },
        "actions": [
            {
                "name": "slide",
                "for": ["d in range(4)"],
                "let": {"to": "blank + dx[d] + 4 * dy[d]"},
                "if": "0 <= blank % 4 + dx[d] < 4 and 0 <= blank // 4 + dy[d] < 4",
                "set": {"tile[blank]": "tile[to]", "tile[to]": 0, "blank": "to"},
            }
        ],
    }
    request = {
        "model": model,
        "goal": "all(tile[i] == i for i in range(16))",
        "heuristic": "sum(abs(t % 4 - i % 4) + abs(t // 4 - i // 4)"
        " for i, t in enumerate(tile) if t)",
        "params": {"mode": "tree" if algorithm == "idastar" else "graph"},
    }
    return Case("15-puzzle", "puzzle", algorithm, tiles, request)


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
    command = [str(BUILD / "bench/baseline-rules"), case.problem, case.algorithm]
    answers: set[tuple[float, int]] = set()

    def by_rules() -> float:
        reply = server.post("search", request)
        assert reply.json["status"] == "optimal", reply.json
        answers.add((reply.json["cost"], reply.json["stats"]["expanded"]))
        return reply.solve_ms

    def by_hand() -> float:
        reply = json.loads(subprocess.check_output(command + [str(item) for item in case.data]))
        answers.add((reply["cost"], reply["expanded"]))
        return float(reply["ms"])

    ours, theirs = best_of(2, by_rules), best_of(2, by_hand)
    assert len(answers) == 1, answers
    title = f"{case.title}, {case.algorithm}, {answers.pop()[1]:,} expanded"
    row(title, ours, "ms", "hand-written C", theirs)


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
    part = sys.argv[1] if len(sys.argv) > 1 and sys.argv[1] != "--full" else ""
    heading("Rules against hand-written C, on the same engines")
    with daemon() as server:
        for case in CASES:
            if case.problem.startswith(part):
                compare(server, case)
    if "memory".startswith(part):
        measure_memory("bfs")
        measure_memory("astar")


if __name__ == "__main__":
    main()

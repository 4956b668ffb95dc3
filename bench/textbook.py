"""The named complete methods for constraints, each beside C written for its one problem; and the
time that grounding takes.

    ./dev bench textbook [backtracking|consistency|structure|grounding] [--seed=N]

solverd's time includes grounding the model and checking the answer.
"""

import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import csp_families
import harness
from harness import HAND_WRITTEN, Daemon, Json, heading, row

APART = "x[a] != x[b] and abs(x[a] - x[b]) != k"
LABELLING = (
    "sum(3 * abs(x[v] - v * 7 % d) for v in range(n))"
    " + sum(k * abs(x[a] - x[b]) for a, b, k in edges)"
)


@dataclass
class Graph:
    name: str
    count: int
    values: int
    edges: list[tuple[int, int, int]]  # two variables, and the number `k` in their rule

    def text(self, *more: int) -> str:
        """As the baselines read it."""
        numbers = [self.count, self.values, len(self.edges), *itertools.chain(*self.edges), *more]
        return " ".join(map(str, numbers))

    def model(self, require: str | None = None, **objective: str) -> Json:
        return csp_families.model(
            {"n": self.count, "d": self.values, "edges": self.edges},
            {"x": csp_families.integers("n", "d - 1")},
            [csp_families.each("a, b, k in edges", require)] if require else [],
            **objective,
        )


def queens(size: int) -> Graph:
    pairs = itertools.combinations(range(size), 2)
    return Graph(f"{size} queens", size, size, [(a, b, b - a) for a, b in pairs])


def random_graph(random: Random, count: int, values: int, edges: int, most: int = 0) -> Graph:
    """Connected, with the edges of a tree first."""
    pairs = dict.fromkeys((random.randrange(v), v) for v in range(1, count))
    while len(pairs) < edges:
        a, b = sorted(random.sample(range(count), 2))
        pairs[a, b] = None
    numbered = [(a, b, random.randint(min(most, 1), most)) for a, b in pairs]
    return Graph(
        f"{count:,} variables of {values} values, {edges:,} edges", count, values, numbered
    )


def grid(random: Random, width: int, height: int, values: int) -> Graph:
    cells = width * height
    pairs = [(v - 1, v) for v in range(cells) if v % width]
    pairs += [(v - width, v) for v in range(width, cells)]
    edges = [(a, b, random.randint(1, 5)) for a, b in pairs]
    return Graph(f"a {width}x{height} grid of {values} values", cells, values, edges)


def answer_of(result: Json) -> int:
    if "domains" in result:
        return sum(len(domain) for domain in result["domains"]["x"])
    return int(result.get("objective", result.get("count")))


def race(server: Daemon, case: str, request: Json, method: str, graph: Graph, *more: int) -> None:
    text = graph.text(*more)
    runs = [
        (server.post("csp", request), harness.run_baseline("textbook", method, text=text))
        for _ in range(3)
    ]
    result, theirs = runs[0][0].json, runs[0][1]
    assert result["stopped"] == "finished" and answer_of(result) == theirs["answer"], (case, theirs)
    assert theirs["nodes"] in (0, result["stats"]["nodes"]), (case, result["stats"], theirs)
    ours_ms, their_ms = min(run[0].solve_ms for run in runs), min(run[1]["ms"] for run in runs)
    row(f"{case}: {graph.name}", ours_ms, "ms", "hand-written C", their_ms, aim=HAND_WRITTEN)


def backtracking(server: Daemon, random: Random) -> None:
    for method, order, board, graph in (
        ("none", "static", 11, random_graph(random, 24, 4, 70)),
        ("forward_checking", "mrv", 11, random_graph(random, 50, 4, 180)),
        ("ac3", "mrv", 11, random_graph(random, 50, 4, 180)),
        ("lcv", "mrv", 11, random_graph(random, 50, 4, 180)),
    ):
        request = {"algorithm": "backtracking", "solutions": "count"}
        param = "value" if method == "lcv" else "filter"
        request_with = request | {"params": {param: method, "variable": order}}
        for problem, rule in ((queens(board), APART), (graph, "x[a] != x[b]")):
            case = f"`backtracking` with {param} {method}, counting"
            race(server, case, request_with | {"model": problem.model(rule)}, method, problem)


def consistency(server: Daemon, random: Random) -> None:
    graph = random_graph(random, 500, 200, 1500, 9)
    request: Json = {"algorithm": "consistency", "model": graph.model("x[a] + k <= x[b]")}
    race(server, "`consistency` of arcs, on precedences", request, "arcs", graph)
    graph = random_graph(random, 60, 6, 200, 3)
    request |= {"model": graph.model("abs(x[a] - x[b]) not in [0, k]"), "params": {"k": 3}}
    race(server, "`consistency` of paths", request, "paths", graph)


def structure(server: Daemon, random: Random) -> None:
    graph = random_graph(random, 5000, 50, 4999, 5)
    request: Json = {"algorithm": "tree", "model": graph.model(minimize=LABELLING)}
    race(server, "`tree`, the best labelling", request, "tree", graph)

    graph = random_graph(random, 36, 4, 62)
    request = {"algorithm": "cutset", "model": graph.model("x[a] != x[b]")}
    names = server.post("csp", request | {"include": ["structure"]}).json["structure"]["cutset"]
    cut = [int(name[2:-1]) for name in names]
    request["solutions"] = "count"
    race(server, "`cutset`, counting colourings", request, "cutset", graph, len(cut), *cut)

    graph = grid(random, 7, 30, 4)
    request = {"algorithm": "tree_decomposition", "model": graph.model(minimize=LABELLING)}
    case = "`tree_decomposition`, the best labelling"
    race(server, case, request, "tree_decomposition", graph, 7)


def grounding(server: Daemon, random: Random) -> None:
    pairwise = csp_families.model(
        {"n": 1000},
        {"x": csp_families.integers("n", "n - 1")},
        [csp_families.each("a in range(n); b in range(a); k in [a - b]", APART)],
    )
    for case, model in {
        "1,000 queens as 499,500 pairs": pairwise,
        "packing 160 items": csp_families.packing(random, 160),
        "60 nurses for a month": csp_families.roster(random, 60, 30),
        "40 tables of 4 variables": csp_families.tables(random, 24, 7, 40),
    }.items():
        request = {"model": model, "algorithm": "hill_climbing", "limits": {"nodes": 1}}
        time = harness.best_of(3, lambda: server.post("csp", request).solve_ms)
        row(f"grounding and scoring one assignment: {case}", time, "ms")


def run_parts(title: str, *parts: Callable[[Daemon, Random], None]) -> None:
    """Runs those that the command line names, or else all."""
    wanted = sys.argv[1:]
    heading(title)
    with harness.daemon() as server:
        for part in parts:
            if not wanted or part.__name__ in wanted:
                part(server, harness.seeded())


if __name__ == "__main__":
    run_parts(
        "The textbook methods for constraints", backtracking, consistency, structure, grounding
    )

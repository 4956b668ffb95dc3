"""Local search: each method beside C written for its one problem, tours beside their proved optima,
and `auto` beside `annealing` and `portfolio`.

    ./dev bench local [methods|queens|tours|auto|proofs] [--seed=N]
"""

import math
from random import Random

import csp_families
import harness
import textbook
from csp_families import each, integers
from harness import HAND_WRITTEN, Daemon, Json, row, skip
from textbook import Graph

TOURS = {
    "successors": ("circuit(x)", "sum(d[i][x[i]] for i in range(n))"),
    "positions": ("all_different(x)", "sum(d[x[i]][x[(i + 1) % n]] for i in range(n))"),
}


def tour(size: int, seed: int, form: str) -> Json:
    draw = Random(seed).uniform
    cities = [(draw(0, 1000), draw(0, 1000)) for _ in range(size)]
    return {
        "type": "csp",
        "constants": {"n": size, "d": [[round(math.dist(a, b)) for b in cities] for a in cities]},
        "variables": {"x": {"shape": "n", "min": 0, "max": "n - 1"}},
        "constraints": [TOURS[form][0]],
        "minimize": TOURS[form][1],
    }


def anneal_tours(server: Daemon, seed: int) -> None:
    exact = server.post("csp", {"model": tour(100, seed, "successors")}).json
    if exact["status"] != "optimal":
        skip(f"the optimum of tour {seed}", "not proved in time, so its bound stands in")
    for form in TOURS:
        request = {"model": tour(100, seed, form), "algorithm": "annealing"}
        reply = server.post("csp", request | {"limits": {"time_ms": 2000}})
        excess = 100 * (reply.json["objective"] / exact["bound"] - 1)
        case = f"100 cities (seed {seed}) as {form}, after {reply.solve_ms:,.0f} ms"
        row(case, excess, "% above the optimum")


def tours(server: Daemon, random: Random) -> None:
    for _ in range(3):
        anneal_tours(server, random.randrange(1000))


def affinities(random: Random, guests: int, tables: int, pairs: int) -> Graph:
    edges = textbook.random_graph(random, guests, tables, pairs).edges
    liked = [(a, b, random.choice([-5, -2, 1, 2, 3, 5, 8])) for a, b, _ in edges]
    return Graph(f"{guests} guests at {tables} tables, {pairs:,} affinities", guests, tables, liked)


def seats_of(graph: Graph) -> int:
    return math.ceil(graph.count / graph.values)


def seating(graph: Graph) -> Json:
    fits = f"sum(x[v] == t for v in range(n)) <= {seats_of(graph)}"
    model = graph.model(maximize="sum(k * (x[a] == x[b]) for a, b, k in edges)")
    return model | {"constraints": [each("t in range(d)", fits)]}


def race(server: Daemon, method: str, moves: int, model: Json, graph: Graph, seats: int) -> None:
    """Neither finds the other's moves, so each must only come near the other's score."""
    request = {"model": model, "algorithm": method, "limits": {"nodes": moves}}
    ours, theirs = 0.0, 0.0
    for _ in range(3):
        reply = server.post("csp", request)
        other = harness.run_baseline("local", method, moves, text=graph.text(seats))
        ours = max(ours, reply.json["stats"]["nodes"] / reply.solve_ms)
        theirs = max(theirs, other["moves"] / other["ms"])
    if method == "min_conflicts":
        assert reply.json["status"] == "unknown" and other["score"] > 0, "it is too easy to time"
    else:
        assert 0.6 < reply.json["objective"] / other["score"] < 1.6, (reply.json, other)
    row(
        f"`{method}`: {graph.name}",
        ours,
        "thousand tries/s",
        "hand-written C",
        theirs,
        HAND_WRITTEN,
    )


def methods(server: Daemon, random: Random) -> None:
    for graph in affinities(random, 120, 12, 600), affinities(random, 60, 6, 1500):
        for method in "annealing", "hill_climbing":
            race(server, method, 1_000_000, seating(graph), graph, seats_of(graph))
    graph = textbook.random_graph(random, 1000, 5, 9000)
    graph.name = f"colouring {graph.name}"
    race(server, "min_conflicts", 1_000_000, graph.model("x[a] != x[b]"), graph, 0)
    items = [(random.randint(1, 99), 0, random.randint(1, 99)) for _ in range(200)]
    graph, room = Graph("a knapsack of 200 items", 200, 2, items), 4000
    model = graph.model(maximize="sum(x[i] * edges[i][2] for i in range(n))")
    model["constraints"] = [f"sum(x[i] * edges[i][0] for i in range(n)) <= {room}"]
    race(server, "genetic", 50_000, model, graph, room)


def queens(server: Daemon, random: Random) -> None:
    """Both start from a greedy permutation and repair it by swaps. Neither writes its answer."""
    diagonals = each("d in [-1, 1]", "all_different(q[i] + d * i for i in range(n))")
    for size in 100_000, 1_000_000:
        rules = ["all_different(q)", diagonals]
        model = csp_families.model({"n": size}, {"q": integers("n", "n - 1")}, rules)
        request = {"model": model, "algorithm": "min_conflicts", "seed": random.randrange(1000)}
        ours, theirs = math.inf, math.inf
        for _ in range(3):
            reply = server.post("csp", request | {"omit": ["assignment"]})
            other = harness.run_baseline("local", "queens", 0, text=f"{size} 0 0")
            assert reply.json["status"] == "feasible" and other["score"] == 0, (reply.json, other)
            ours, theirs = min(ours, reply.solve_ms), min(theirs, other["ms"])
        case = f"`min_conflicts`: {size:,} queens, grounding and check included"
        row(case, ours, "ms", "hand-written C", theirs, HAND_WRITTEN)


def auto(server: Daemon, random: Random) -> None:
    """Each has a second. No optimum is proved, so the ratio is that of the objectives."""
    sizes = (60, 6, 400), (120, 12, 600), (100, 10, 2500), (400, 40, 3000)
    parties = [affinities(random, *size) for size in sizes]
    models = {graph.name: seating(graph) for graph in parties}
    cut = textbook.random_graph(random, 500, 2, 3000, 9)
    models[f"the greatest cut of {cut.name}"] = cut.model(
        maximize="sum(k * (x[a] != x[b]) for a, b, k in edges)"
    )
    models["a layout of 30 departments"] = csp_families.layout(random, 30)
    models["100 exams in 20 periods"] = csp_families.exams(random, 100, 20)
    for name, model in models.items():
        request = {"model": model, "limits": {"time_ms": 1000}}
        ours, named = (
            server.post("csp", request | {"algorithm": method}).json.get("objective", math.nan)
            for method in ("auto", "annealing")
        )
        ratio = ours / named if "maximize" in model else named / ours
        case = f"`auto`, the objective after 1 s: {name}"
        harness.line(
            case, ours, "`annealing`", named, harness.compare(case, "`annealing`", ratio, 0.99)
        )


def proofs(server: Daemon, random: Random) -> None:
    """Costs of the form that `auto` anneals, but sparse enough to prove."""
    graph, party = textbook.random_graph(random, 100, 8, 250, 3), affinities(random, 40, 8, 60)
    for name, model in {
        f"labelling {graph.name}": graph.model(minimize=textbook.LABELLING),
        party.name: seating(party),
    }.items():
        times = {"auto": math.inf, "portfolio": math.inf}
        for method in [*times] * 3:
            reply = server.post("csp", {"model": model, "algorithm": method})
            assert reply.json["status"] == "optimal", reply.json
            times[method] = min(times[method], reply.solve_ms)
        row(f"`auto`, a proof: {name}", times["auto"], "ms", "`portfolio`", times["portfolio"], 0.9)


if __name__ == "__main__":
    textbook.run_parts("Local search", methods, queens, tours, auto, proofs)

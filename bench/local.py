"""Local search: queens by min-conflicts, and tours by annealing beside their proved optima."""

import json
import math
import random

from harness import Daemon, Json, daemon, data_set, heading, row, skip

TOURS = {
    "successors": ("circuit(x)", "sum(d[i][x[i]] for i in range(n))"),
    "positions": ("all_different(x)", "sum(d[x[i]][x[(i + 1) % n]] for i in range(n))"),
}


def tour(size: int, seed: int, form: str) -> Json:
    draw = random.Random(seed).uniform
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


def main() -> None:
    heading("Local search")
    with daemon() as server:
        if path := data_set("csp/queens-100000.json"):
            for size in (100_000, 1_000_000):
                reply = server.post(
                    "csp", json.loads(path.read_text()) | {"constants": {"n": size}}
                )
                assert reply.json["status"] == "feasible", reply.json
                row(f"{size:,} queens, round trip", reply.round_trip_ms, "ms")
        for seed in range(3):
            anneal_tours(server, seed)


if __name__ == "__main__":
    main()

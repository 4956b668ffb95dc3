"""MDPs against QuantEcon's best method, on one thread and to an error of 1e-6.

A solve is timed on a stored model, as QuantEcon's is on matrices that are already built. Storing
also finds the inventory's equal rows, so the time for an inline model is shown as well. A round
trip sends the model inline; the peer's is Python's `json`, building the matrices, and the solve.
"""

import argparse
import json
import math
import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import harness
from harness import Json

TOLERANCE = 1e-6
LIMITS = {"time_ms": 120_000, "memory_mb": 2048}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def table(rows: list[str]) -> str:
    return '{"type":"table","transitions":[' + ",".join(rows) + "]}"


def random_table(states: int, actions: int = 4, outcomes: int = 10) -> str:
    draw = random.Random(states)
    rows = []
    for state in range(states):
        for action in range(actions):
            reward = round(draw.random(), 4)
            cuts = [0, *sorted(draw.sample(range(1, 10_000), outcomes - 1)), 10_000]
            rows += [
                f"[{state},{action},{int(draw.random() * states)},{(high - low) / 10_000},{reward}]"
                for low, high in zip(cuts, cuts[1:])
            ]
    return table(rows)


def inventory(capacity: int = 500, largest_order: int = 100, mean_demand: int = 20) -> str:
    """Orders arrive at once, at a fixed and a unit cost; demand that is not met is lost."""
    weights = [mean_demand**d / math.factorial(d) for d in range(mean_demand * 5 // 2 + 1)]
    demand = [round(weight / sum(weights), 12) for weight in weights]
    demand[mean_demand] = round(demand[mean_demand] + 1 - sum(demand), 12)
    rows = []
    for stock in range(capacity + 1):
        for order in range(min(largest_order, capacity - stock) + 1):
            cost = 3 * order + (40 if order else 0)
            for wanted, chance in enumerate(demand):
                sold = min(wanted, stock + order)
                left = stock + order - sold
                rows.append(f"[{stock},{order},{left},{chance},{8 * sold - cost - left / 8}]")
    return table(rows)


def gridworld(size: int = 500) -> str:
    """A tenth of the cells are walls, and the exits are in a corner, as in the 4x3 world."""
    draw = random.Random(size)
    rows: list[list[str | int]] = [
        ["#" if draw.random() < 0.1 else " " for _ in range(size)] for _ in range(size)
    ]
    rows[0][-2:], rows[1][-2:] = [" ", 1], [" ", -1]
    return compact({"type": "gridworld", "rows": rows, "noise": 0.2, "living_reward": -0.04})


@dataclass
class Case:
    name: str
    model: Callable[[], str]
    discount: float
    methods: list[tuple[str, int]]  # QuantEcon's that come near its best here
    runs: int


def modified(*lengths: int) -> list[tuple[str, int]]:
    return [("modified_policy_iteration", k) for k in lengths]


EXACT, PLAIN = [("policy_iteration", 0)], [("value_iteration", 0)]
CASES = [
    Case("random-2e4", partial(random_table, 20_000), 0.99, modified(3, 5, 10, 20), 5),
    Case("random-1e5", partial(random_table, 100_000), 0.99, modified(3, 5, 10, 20), 3),
    Case("gridworld-0.99", gridworld, 0.99, modified(50, 100), 1),
    Case("gridworld-0.999", gridworld, 0.999, modified(200, 400), 1),
    Case("inventory", inventory, 0.99, modified(5, 20, 50, 100) + EXACT, 5),
]


def check(name: str, result: Json, values: list[float] | None) -> None:
    if result["status"] != "optimal" or result["error_bound"] > TOLERANCE:
        sys.exit(f"{name}: {result['status']}, with the bound {result.get('error_bound')}")
    distance = max(abs(a - b) for a, b in zip(result["values"], values)) if values else 0
    if distance > result["error_bound"] + TOLERANCE:
        sys.exit(f"{name}: the values are {distance} from QuantEcon's")


def compare(daemon: harness.Daemon, case: Case, is_full: bool) -> None:
    model = case.model()
    rest: Json = {"discount": case.discount, "limits": LIMITS}
    request = f'{{"model":{model},{compact(rest)[1:]}'.encode()
    with tempfile.NamedTemporaryFile() as file:
        file.write(request)
        file.flush()
        methods = case.methods + (modified(1, 200) + PLAIN if is_full else [])
        task = {"path": file.name, "methods": methods, "runs": case.runs}
        peer = harness.run_python_peer("mdp_quantecon.py", task) or {}

    inline = daemon.post("mdp", request)
    stored = {"model": daemon.store(model.encode()), **rest}
    replies = [daemon.post("mdp", stored) for _ in range(max(3, case.runs * 2))]
    for reply in inline, replies[0]:
        check(case.name, reply.json, peer.get("values"))
    solve_ms = min(reply.solve_ms for reply in replies)
    name = f"QuantEcon ({peer['method']})" if peer else ""
    harness.row(f"{case.name}: solve", solve_ms, "ms", name, peer.get("solve_ms"))
    label = f"{case.name}: round trip, {len(request) / 1e6:.0f} MB"
    name = "json + QuantEcon" if peer else ""
    harness.row(label, inline.round_trip_ms, "ms", name, peer.get("round_trip_ms"))
    harness.row(f"{case.name}: of which reading", inline.json["stats"]["read_ms"], "ms")
    harness.row(f"{case.name}: of which compiling and solving", inline.solve_ms, "ms")


def warehouse(capacity: int) -> Json:
    """Three stocks, of which one can be refilled at a time: (capacity + 1) ** 3 states."""
    sales = [{"p": 0.3, "set": {"stock[i]": "max(stock[i] - 1, 0)"}, "reward": "min(stock[i], 1)"}]
    refill = {"p": 0.7, "set": {"stock[i]": "min(stock[i] + 2, capacity)"}, "reward": -0.1}
    return {
        "type": "rules",
        "constants": {"capacity": capacity},
        "state": {"stock": {"shape": 3, "min": 0, "max": "capacity", "init": 0}},
        "actions": [
            {
                "name": "tend",
                "for": ["i in range(3)"],
                "reward": "-sum(stock) / 1000",
                "outcomes": [*sales, refill],
            }
        ],
    }


def measure_rules() -> None:
    request = {"model": warehouse(170), "discount": 0.95, "limits": LIMITS, "omit": ["states"]}
    with harness.daemon() as daemon:
        reply = daemon.post("mdp", request)
        check("rules", reply.json, None)
        name = f"rules, {reply.json['stats']['states']:,} states"
        harness.row(f"{name}: list and solve", reply.solve_ms, "ms")
        harness.row(f"{name}: peak memory", daemon.peak_megabytes(), "MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="", help="the start of a case's name, or rules")
    parser.add_argument("--full", action="store_true", help="also try QuantEcon's slower methods")
    arguments = parser.parse_args()
    harness.heading("MDPs, to an error of 1e-6")
    for case in CASES:
        if case.name.startswith(arguments.part):
            with harness.daemon("--max-body-mb", "256") as daemon:
                compare(daemon, case, arguments.full)
    if "rules".startswith(arguments.part):
        measure_rules()


if __name__ == "__main__":
    main()

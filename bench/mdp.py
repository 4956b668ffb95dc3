"""MDPs to an error of 1e-6, against QuantEcon, hand-written C and one thread.

A stored model is timed as QuantEcon is, on matrices that are already built. An inline one is also
compiled. A round trip sends the model inline; the peer reads the same request with Python's `json`,
builds its matrices, solves and writes a reply. --full also tries QuantEcon's slower methods.
"""

import base64
import json
import math
import struct
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import harness
from harness import HAND_WRITTEN, ROUND_TRIP, THREADS, Daemon, Json, Reply

TOLERANCE = 1e-6
LIMITS = {"time_ms": 120_000, "memory_mb": 2048}
ARRAYS = ["states", "values", "policy", "policies"]

Row = tuple[int, int, int, float, float]
Method = tuple[str, int, object]  # QuantEcon's name, its k or horizon, and its input


def random_table(states: int, actions: int = 4, outcomes: int = 10) -> Json:
    draw = harness.seeded(states)
    rows: list[Row] = []
    for state in range(states):
        for action in range(actions):
            reward = round(draw.random(), 4)
            cuts = [0, *sorted(draw.sample(range(1, 10_000), outcomes - 1)), 10_000]
            rows += [
                (state, action, int(draw.random() * states), (high - low) / 10_000, reward)
                for low, high in zip(cuts, cuts[1:])
            ]
    return {"type": "table", "transitions": rows}


def dense_table(states: int = 500, actions: int = 4) -> Json:
    draw = harness.seeded(states)

    def chances() -> list[float]:
        cuts = [0, *sorted(draw.sample(range(1, 10**6), states - 1)), 10**6]
        return [(high - low) / 10**6 for low, high in zip(cuts, cuts[1:])]

    return {
        "type": "table",
        "P": [[chances() for _ in range(states)] for _ in range(actions)],
        "R": [[round(draw.random(), 4) for _ in range(actions)] for _ in range(states)],
    }


def inventory(capacity: int = 500, largest_order: int = 100, mean_demand: int = 20) -> Json:
    """Orders arrive at once, at a fixed and a unit cost; demand that is not met is lost."""
    weights = [mean_demand**d / math.factorial(d) for d in range(mean_demand * 5 // 2 + 1)]
    demand = [round(weight / sum(weights), 12) for weight in weights]
    demand[mean_demand] = round(demand[mean_demand] + 1 - sum(demand), 12)
    rows: list[Row] = []
    for stock in range(capacity + 1):
        for order in range(min(largest_order, capacity - stock) + 1):
            cost = 3 * order + (40 if order else 0)
            for wanted, chance in enumerate(demand):
                sold = min(wanted, stock + order)
                left = stock + order - sold
                rows.append((stock, order, left, chance, 8 * sold - cost - left / 8))
    return {"type": "table", "transitions": rows}


def gridworld(size: int = 500) -> Json:
    """A tenth of the cells are walls, and the exits are in a corner, as in the 4x3 world."""
    draw = harness.seeded(size)
    rows: list[list[str | int]] = [
        ["#" if draw.random() < 0.1 else " " for _ in range(size)] for _ in range(size)
    ]
    rows[0][-2:], rows[1][-2:] = [" ", 1], [" ", -1]
    return {"type": "gridworld", "rows": rows, "noise": 0.2, "living_reward": -0.04}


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


def packed(table: Json) -> Json:
    if "P" in table:
        cube = table["P"]
        data = b"".join(struct.pack(f"<{len(row)}d", *row) for matrix in cube for row in matrix)
        shape = f"{len(cube)}x{len(cube[0])}x{len(cube[0])}"
        return table | {"P": f"packed:f64:{shape}:{base64.b64encode(data).decode()}"}
    return table | {"transitions": harness.packed(table["transitions"], "i32,u8,i32,f64,f64")}


def request_for(model: Json | str, discount: float, **members: object) -> bytes:
    request: Json = {"model": model, "discount": discount, "limits": LIMITS} | members
    return json.dumps(request, separators=(",", ":")).encode()


def quickest(replies: Iterable[Reply]) -> Reply:
    return min(replies, key=lambda reply: reply.solve_ms)


def fastest(daemon: Daemon, request: bytes, runs: int = 10) -> Reply:
    return quickest(daemon.post("mdp", request) for _ in range(runs))


def run_quantecon(requests: list[bytes], methods: list[Method]) -> list[Json]:
    """An answer for each method, which is empty if QuantEcon is not installed."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{index}" for index in range(len(requests))]
        for path, request in zip(paths, requests):
            Path(path).write_bytes(request)
        peer = harness.run_python_peer("mdp_quantecon.py", {"paths": paths, "methods": methods})
    answers: list[Json] = peer["answers"] if peer else [{} for _ in methods]
    return answers


def check(name: str, result: Json, values: list[float] | None = None) -> None:
    if result["status"] != "optimal" or result["error_bound"] > TOLERANCE:
        sys.exit(f"{name}: {result['status']}, with the bound {result.get('error_bound')}")
    distance = max(abs(a - b) for a, b in zip(result["values"], values)) if values else 0
    if distance > result["error_bound"] + TOLERANCE:
        sys.exit(f"{name}: the values are {distance} from the peer's")


def beside_quantecon(name: str, reply: Reply, peer: Json) -> None:
    check(name, reply.json, peer.get("values"))
    label = f"QuantEcon ({peer['method']})" if peer else ""
    harness.row(name, reply.solve_ms, "ms", label, peer.get("solve_ms"))


@dataclass
class Case:
    part: str
    name: str
    model: Callable[[], Json]
    discount: float
    methods: list[Method]  # QuantEcon's that come near its best here


def modified(*lengths: int) -> list[Method]:
    return [("modified_policy_iteration", k, None) for k in lengths]


EXACT: list[Method] = [("policy_iteration", 0, None)]
PLAIN: list[Method] = [("value_iteration", 0, None)]
SHORT = modified(3, 5, 10, 20)
CASES = [
    Case("random-2e4", "random MDP, 20,000 states", partial(random_table, 20_000), 0.99, SHORT),
    Case("random-1e5", "random MDP, 100,000 states", partial(random_table, 100_000), 0.99, SHORT),
    Case(
        "sparse-2e5",
        "random MDP, 200,000 states, 2 outcomes an action",
        partial(random_table, 200_000, 2, 2),
        0.9,
        modified(10, 20),
    ),
    Case(
        "sparse-5e4",
        "random MDP at 0.99, 50,000 states, 2 outcomes an action",
        partial(random_table, 50_000, 2, 2),
        0.99,
        modified(10, 20, 50),
    ),
    Case("dense", "dense MDP, 500 states", dense_table, 0.99, modified(1, 3, 5) + EXACT),
    Case("gridworld-0.99", "500x500 gridworld at 0.99", gridworld, 0.99, modified(100)),
    Case("gridworld-0.999", "500x500 gridworld at 0.999", gridworld, 0.999, modified(400)),
    Case("inventory", "inventory MDP", inventory, 0.99, modified(5, 20, 50, 100) + EXACT),
]


def compare_auto(daemon: Daemon, case: Case) -> None:
    model = case.model()
    forms = {"JSON": model} | ({"packed": packed(model)} if model["type"] == "table" else {})
    requests = [request_for(form, case.discount) for form in forms.values()]
    methods = case.methods + (modified(1, 50, 200) + PLAIN if harness.FULL else [])
    peer = min(run_quantecon(requests, methods), key=lambda answer: answer.get("solve_ms", 0))

    stored = request_for(daemon.store(list(forms.values())[-1]), case.discount)
    beside_quantecon(f"{case.name}, stored", fastest(daemon, stored), peer)
    beside_quantecon(f"{case.name}, inline", fastest(daemon, requests[-1], 3), peer)
    for index, (form, request) in enumerate(zip(forms, requests)):
        reply = daemon.post("mdp", request)
        check(case.name, reply.json, peer.get("values"))
        name = f"{case.name}, round trip of {len(request) / 1e6:.0f} MB, {form}"
        theirs = peer["round_trip_ms"][index] if peer else None
        harness.row(name, reply.round_trip_ms, "ms", "json + QuantEcon", theirs, ROUND_TRIP)


def compare_named(daemon: Daemon, name: str, table: Json, algorithms: list[str]) -> None:
    """Each algorithm beside QuantEcon's of the same name."""
    discount, horizon, form = 0.95, 100, packed(table)
    model = daemon.store(form)
    best = daemon.post("mdp", request_for(model, discount, params={"tolerance": 1e-9})).json
    ways: dict[str, tuple[Json, Method]] = {
        "value_iteration": ({}, PLAIN[0]),
        "policy_iteration": ({}, EXACT[0]),
        "policy_evaluation": (
            {"states": best["states"], "policy": best["policy"]},
            ("evaluate_policy", 0, best["policy"]),
        ),
        "policy_extraction": (
            {"states": best["states"], "values": best["values"]},
            ("compute_greedy", 0, best["values"]),
        ),
        "horizon": ({"horizon": horizon}, ("backward_induction", horizon, None)),
    }
    answers = run_quantecon([request_for(form, discount)], [ways[way][1] for way in algorithms])
    for way, peer in zip(algorithms, answers):
        members = ways[way][0] | ({} if way == "horizon" else {"algorithm": way})
        reply = fastest(daemon, request_for(model, discount, **members), 3)
        label = f"a horizon of {horizon}" if way == "horizon" else f"`{way}`"
        beside_quantecon(f"{name}, stored, {label}", reply, peer)


def measure_named(daemon: Daemon) -> None:
    # QuantEcon solves for a policy's values by sparse LU, which takes minutes on the larger table.
    sweeping = ["value_iteration", "policy_extraction", "horizon"]
    solving = ["policy_iteration", "policy_evaluation"]
    compare_named(daemon, "random MDP, 20,000 states", random_table(20_000), sweeping)
    compare_named(daemon, "random MDP, 1,000 states", random_table(1000), solving)
    compare_named(daemon, "inventory MDP", inventory(), sweeping + solving)


def measure_baselines(daemon: Daemon) -> None:
    size, start, discount = 150, (130, 20), 0.95
    model = gridworld(size)
    model["rows"][start[1]][start[0]] = " "
    cells = "".join({1: "+", -1: "-"}.get(cell, cell) for row in model["rows"] for cell in row)
    ways = [("value_iteration", 0), ("q_value_iteration", 0), ("value_iteration", 200)]
    for algorithm, steps in [*ways, ("expectimax", 200)]:
        name = f"{size}x{size} gridworld, `{algorithm}`" + (f", {steps} steps" if steps else "")
        members = {"algorithm": algorithm, "horizon": steps or None, "start": start, "omit": ARRAYS}
        reply = fastest(daemon, request_for(model, discount, **members), 3)
        arguments = algorithm, discount, steps, size, size, start[1] * size + start[0]
        peers = [harness.run_baseline("mdp", *arguments, text=cells) for _ in range(3)]
        check(name, reply.json | {"values": [reply.json["value"]]}, [peers[0]["value"]])
        theirs = min(peer["ms"] for peer in peers)
        harness.row(name, reply.solve_ms, "ms", "hand-written C", theirs, HAND_WRITTEN)


def measure_threads(daemon: Daemon) -> None:
    model = daemon.store(packed(random_table(100_000)))
    ways: dict[str, Json] = {
        "`value_iteration`": {"algorithm": "value_iteration"},
        "a horizon of 30": {"horizon": 30},
        "`policy_iteration`": {"algorithm": "policy_iteration"},
        "modified policy iteration": {},
    }
    for way, members in ways.items():
        name = f"random MDP, 100,000 states, {way} on two threads"
        ask = partial(request_for, model, 0.99, omit=["policies"], **members)
        turns = [[daemon.post("mdp", ask(threads=count)) for count in (1, 2)] for _ in range(8)]
        one, two = map(quickest, zip(*turns))
        check(name, two.json, one.json["values"])
        harness.row(name, two.solve_ms, "ms", "one thread", one.solve_ms, THREADS)


def measure_rules(daemon: Daemon) -> None:
    reply = daemon.post("mdp", request_for(warehouse(170), 0.95, omit=["states"]))
    check("rules", reply.json)
    name = f"`rules` MDP, {reply.json['stats']['states']:,} states"
    harness.row(f"{name}, listed and solved", reply.solve_ms, "ms")
    harness.row(f"{name}, peak memory", daemon.peak_megabytes(), "MB")


def main() -> None:
    wanted = sys.argv[1] if len(sys.argv) > 1 else ""
    parts: dict[str, Callable[[Daemon], None]] = {
        **{case.part: partial(compare_auto, case=case) for case in CASES},
        "named": measure_named,
        "baselines": measure_baselines,
        "threads": measure_threads,
        "rules": measure_rules,
    }
    harness.heading("MDPs, to an error of 1e-6")
    for part, measure in parts.items():
        if part.startswith(wanted):
            with harness.daemon("--max-body-mb", "256") as daemon:
                measure(daemon)


if __name__ == "__main__":
    main()

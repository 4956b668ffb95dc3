"""Times QuantEcon's DiscreteDP on a solverd request for a `table` or a `gridworld`.

The task has `path` (the request), `methods` ([name, k] pairs to try) and `runs`. The answer has the
best method, its values, its time, and the time to read the request and write a reply.
"""

import gc
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_matrix

EPSILON = 2e-6  # QuantEcon's values are within half of its epsilon


def from_rows(rows: Any, discount: float) -> Any:
    """Rows are [state, action, next state, probability, reward], all numbers."""
    state, action, target = (rows[:, column].astype(np.int32) for column in range(3))
    width = int(action.max()) + 1
    keys = state * width + action
    is_used = np.bincount(keys) > 0
    pairs, pair = np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1)[keys]
    moves = csr_matrix((rows[:, 3], (pair, target)), shape=(len(pairs), int(state.max()) + 1))
    rewards = np.bincount(pair, rows[:, 3] * rows[:, 4])
    return DiscreteDP(rewards, moves, discount, pairs // width, pairs % width)


def gridworld_rows(model: dict[str, Any]) -> Any:
    """The rows of a gridworld, with one more state in which play stays after an exit."""
    marks = np.array([[c if isinstance(c, str) else "exit" for c in row] for row in model["rows"]])
    payments = [cell for row in model["rows"] for cell in row if not isinstance(cell, str)]
    y, x = np.nonzero(marks != "#")
    over = len(x)
    index = np.full((marks.shape[0] + 2, marks.shape[1] + 2), -1)
    index[y + 1, x + 1] = np.arange(over)
    is_exit = marks[y, x] == "exit"
    free, exits = np.flatnonzero(~is_exit), np.flatnonzero(is_exit)
    entered = []
    for dx, dy in (0, -1), (0, 1), (1, 0), (-1, 0):
        neighbour = index[y[free] + 1 + dy, x[free] + 1 + dx]
        entered.append(np.where(neighbour < 0, free, neighbour))
    parts: list[Any] = [(exits, 0, over, 1, payments), ([over], 0, over, 1, 0)]
    noise = model["noise"]
    for action in range(4):
        side = 2 if action < 2 else 0
        for way, chance in (action, 1 - noise), (side, noise / 2), (side + 1, noise / 2):
            parts.append((free, action, entered[way], chance, model["living_reward"]))
    return np.vstack([np.column_stack(np.broadcast_arrays(*part)) for part in parts])


def read(text: bytes) -> Any:
    request = json.loads(text)
    model = request["model"]
    rows = np.array(model["transitions"]) if model["type"] == "table" else gridworld_rows(model)
    return from_rows(rows, request["discount"])


def solve(problem: Any, method: str, k: int) -> tuple[float, Any]:
    started = time.perf_counter()
    result = problem.solve(method, epsilon=EPSILON, max_iter=10**6, k=k)
    return (time.perf_counter() - started) * 1000, result


def main() -> None:
    task = json.load(sys.stdin)
    gc.disable()  # the collector would double the time to parse millions of rows
    warm_up = from_rows(np.array([[0, 0, 0, 1.0, 1]]), 0.5)  # compiles the numba kernels
    for method, k in task["methods"]:
        solve(warm_up, method, k)

    text = Path(task["path"]).read_bytes()
    started = time.perf_counter()
    problem = read(text)
    read_ms = (time.perf_counter() - started) * 1000
    trials = [(*solve(problem, *way), way) for way in task["methods"] * task["runs"]]
    solve_ms, result, (method, k) = min(trials, key=lambda trial: trial[0])
    started = time.perf_counter()
    json.dumps({"values": result.v.tolist(), "policy": result.sigma.tolist()})
    write_ms = (time.perf_counter() - started) * 1000
    answer = {
        "method": f"{method}, k={k}" if k else method,
        "values": result.v.tolist(),
        "solve_ms": solve_ms,
        "round_trip_ms": read_ms + solve_ms + write_ms,
    }
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()

"""Times QuantEcon's DiscreteDP on a solverd request for a `table` or a `gridworld`.

The task has `paths` (forms of one request) and `methods` (rows of name, k and input). Each method's
answer has its values, its time, and for each form the time to read, solve and write a reply.
"""

import base64
import gc
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from quantecon.markov import DiscreteDP, backward_induction
from scipy.sparse import csr_matrix

EPSILON = 2e-6  # QuantEcon's values are within half of its epsilon
PACKED_ROW = np.dtype("<i4,u1,<i4,<f8,<f8")


def from_columns(columns: Any, discount: float) -> Any:
    """The columns are state, action, next state, probability and reward."""
    state, action, target = (column.astype(np.int32) for column in columns[:3])
    width = int(action.max()) + 1
    keys = state * width + action
    is_used = np.bincount(keys) > 0
    pairs, pair = np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1)[keys]
    moves = csr_matrix((columns[3], (pair, target)), shape=(len(pairs), int(state.max()) + 1))
    rewards = np.bincount(pair, columns[3] * columns[4])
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


def unpack(text: str) -> Any:
    columns = np.frombuffer(base64.b64decode(text[text.rindex(":", 0, 40) + 1 :]), PACKED_ROW)
    return [columns[name] for name in PACKED_ROW.names or ()]


def read_dense(chances: Any) -> Any:
    if not isinstance(chances, str):
        return np.array(chances)
    _, _, shape, data = chances.split(":", 3)
    return np.frombuffer(base64.b64decode(data), "<f8").reshape([*map(int, shape.split("x"))])


def read(text: bytes) -> Any:
    request = json.loads(text)
    model, discount = request["model"], request["discount"]
    if "P" in model:
        moves = np.ascontiguousarray(read_dense(model["P"]).transpose(1, 0, 2))
        return DiscreteDP(np.array(model["R"]), moves, discount)
    if model["type"] == "gridworld":
        return from_columns(gridworld_rows(model).T, discount)
    rows = model["transitions"]
    return from_columns(unpack(rows) if isinstance(rows, str) else np.array(rows).T, discount)


def solve(problem: Any, method: str, k: int, given: Any) -> tuple[Any, Any]:
    """The values and the policy. `given` is a policy to evaluate, or values to be greedy for."""
    if method == "evaluate_policy":
        return problem.evaluate_policy(given), given
    if method == "compute_greedy":
        return given, problem.compute_greedy(given)
    if method == "backward_induction":
        values, policies = backward_induction(problem, k)
        return values[0], policies[0]
    result = problem.solve(method, epsilon=EPSILON, max_iter=10**6, k=k)
    return result.v, result.sigma


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = action(*arguments)
    return (time.perf_counter() - started) * 1000, result


def write(values: Any, policy: Any) -> str:
    return json.dumps({"values": values.tolist(), "policy": policy.tolist()})


def main() -> None:
    task = json.load(sys.stdin)
    gc.disable()  # the collector would double the time to parse millions of rows
    from_columns(np.array([[0, 0, 0, 1.0, 1]]).T, 0.5)  # compiles the numba kernels of reading
    reads = [timed(read, Path(path).read_bytes()) for path in task["paths"]]
    problem, answers = reads[0][1], []
    for method, k, given in task["methods"]:
        trial = partial(timed, solve, problem, method, k, np.array(given))
        trials = [trial()]  # this also loads the numba kernels, so only a long one stands alone
        repeats = 0 if trials[0][0] > 5000 else 10
        while len(trials) < repeats and sum(ms for ms, _ in trials[1:]) < 500:
            trials.append(trial())
        solve_ms, (values, policy) = min(trials, key=lambda one: one[0])
        rest_ms = solve_ms + timed(write, values, policy)[0]
        answers.append(
            {
                "method": f"{method}, k={k}" if k else method,
                "values": values.tolist(),
                "solve_ms": solve_ms,
                "round_trip_ms": [read_ms + rest_ms for read_ms, _ in reads],
            }
        )
    json.dump({"answers": answers}, sys.stdout)


if __name__ == "__main__":
    main()

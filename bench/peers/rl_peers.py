"""The peers of bench/rl.py. Reads one task as JSON, and answers with JSON."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numba
import numpy as np

Json = dict[str, Any]


@numba.njit(fastmath=True, error_model="numpy")  # type: ignore
def numba_q_learning(
    entered: Any,
    reward: Any,
    done: Any,
    starts: Any,
    settings: tuple[int, int, float, float, float],
) -> tuple[int, Any]:
    """Sure transitions in dense arrays, an inline generator, and one scan of each state."""
    episodes, max_steps, alpha, epsilon, discount = settings
    q = np.zeros(reward.shape)
    actions = q.shape[1]
    odds = np.uint64(epsilon * 2**32)
    low, half = np.uint64(2**32 - 1), np.uint64(32)
    bits = np.uint64(88172645463325252)
    steps = 0
    for _ in range(episodes):
        state = starts[((bits >> half) * np.uint64(len(starts))) >> half]
        best = 0
        for other in range(1, actions):
            if q[state, other] > q[state, best]:
                best = other
        for _ in range(max_steps):
            bits ^= bits << np.uint64(13)
            bits ^= bits >> np.uint64(7)
            bits ^= bits << np.uint64(17)
            action = best
            if (bits & low) < odds:
                action = np.int64(((bits >> half) * np.uint64(actions)) >> half)
            after = entered[state, action]
            best, later = 0, q[after, 0]
            for other in range(1, actions):
                if q[after, other] > later:
                    best, later = other, q[after, other]
            steps += 1
            if done[state, action]:
                q[state, action] += alpha * (reward[state, action] - q[state, action])
                break
            q[state, action] += alpha * (
                reward[state, action] + discount * later - q[state, action]
            )
            state = after
    return steps, q


def taxi() -> Any:
    return gymnasium.make(next(name for name in gymnasium.registry if name.startswith("Taxi-")))


def taxi_numba(task: Json) -> Json:
    rows = np.array([row[:5] + [len(row) > 5 and row[5]] for row in task["model"]["transitions"]])
    pairs = rows[:, 0].astype(int), rows[:, 1].astype(int)
    shape = pairs[0].max() + 1, pairs[1].max() + 1
    entered, reward, done = np.zeros(shape, np.uint32), np.zeros(shape), np.zeros(shape, bool)
    entered[pairs], reward[pairs], done[pairs] = rows[:, 2], rows[:, 4], rows[:, 5]
    starts = np.array([state for state, _ in task["starts"]], np.uint32)
    params = task["params"]
    settings = task["episodes"], task["max_steps"], params["alpha"], params["epsilon"]
    rate = 0.0
    for _ in range(task["runs"] + 1):  # the first run compiles
        started = time.perf_counter()
        steps, q = numba_q_learning(entered, reward, done, starts, (*settings, task["discount"]))
        rate = max(rate, steps / (time.perf_counter() - started))
    return {"rate": rate, "value": q.max(axis=1)[starts].mean()}


def taxi_gymnasium(task: Json) -> Json:
    environment = taxi()
    q = np.zeros((environment.observation_space.n, environment.action_space.n))
    random = np.random.default_rng(0)
    alpha, epsilon, discount = task["params"]["alpha"], task["params"]["epsilon"], task["discount"]
    environment.reset(seed=0)
    steps, started = 0, time.perf_counter()
    while time.perf_counter() - started < task["seconds"]:
        state, _ = environment.reset()
        done = cut = False
        while not (done or cut):
            action = random.integers(q.shape[1]) if random.random() < epsilon else q[state].argmax()
            after, reward, done, cut, _ = environment.step(int(action))
            later = 0 if done else q[after].max()
            q[state, action] += alpha * (reward + discount * later - q[state, action])
            state = after
            steps += 1
    return {"rate": steps / (time.perf_counter() - started)}


def cartpole_weights(task: Json) -> Any:
    names = "x", "x_dot", "theta", "theta_dot"
    return np.array([[task["weights"][f"push({a})"][name] for name in names] for a in range(2)])


@numba.njit(fastmath=True, error_model="numpy")  # type: ignore
def numba_balance(gap: Any, starts: Any) -> int:
    """The steps of an episode from each start; `gap` is one action's weights less the other's."""
    steps = 0
    for x, x_dot, theta, theta_dot in starts:
        for _ in range(500):
            lead = gap[0] * x + gap[1] * x_dot + gap[2] * theta + gap[3] * theta_dot
            sine, cosine = np.sin(theta), np.cos(theta)
            drive = ((10.0 if lead > 0 else -10.0) + 0.05 * theta_dot**2 * sine) / 1.1
            turn = (9.8 * sine - cosine * drive) / (0.5 * (4 / 3 - 0.1 * cosine**2 / 1.1))
            x, x_dot = x + 0.02 * x_dot, x_dot + 0.02 * (drive - 0.05 * turn * cosine / 1.1)
            theta, theta_dot = theta + 0.02 * theta_dot, theta_dot + 0.02 * turn
            steps += 1
            if abs(x) > 2.4 or abs(theta) > 0.20943951023931953:
                break
    return steps


def cartpole_numba(task: Json) -> Json:
    weights = cartpole_weights(task)
    starts = np.random.default_rng(0).uniform(-0.05, 0.05, (task["episodes"], 4))
    rate = 0.0
    for _ in range(6):  # the first run compiles
        started = time.perf_counter()
        steps = numba_balance(weights[1] - weights[0], starts)
        rate = max(rate, steps / (time.perf_counter() - started))
    return {"rate": rate, "mean": steps / len(starts)}


def cartpole_gymnasium(task: Json) -> Json:
    """Plays the greedy policy of solverd's weights."""
    environment = gymnasium.make("CartPole-v1")
    weights = cartpole_weights(task)
    environment.reset(seed=0)
    lengths = np.zeros(task["episodes"])
    started = time.perf_counter()
    for episode in range(len(lengths)):
        state, _ = environment.reset()
        done = cut = False
        steps = 0
        while not (done or cut):
            state, _, done, cut, _ = environment.step(int((weights @ state).argmax()))
            steps += 1
        lengths[episode] = steps
    rate = lengths.sum() / (time.perf_counter() - started)
    return {"rate": rate, "mean": lengths.mean(), "stderr": lengths.std() / len(lengths) ** 0.5}


if __name__ == "__main__":
    peers: list[Callable[[Json], Json]] = [
        taxi_numba,
        taxi_gymnasium,
        cartpole_numba,
        cartpole_gymnasium,
    ]
    given = json.load(sys.stdin)
    json.dump({peer.__name__: peer for peer in peers}[given["peer"]](given), sys.stdout)

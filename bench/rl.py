"""Reinforcement learning: steps a second beside numba and Gymnasium, and how often it works.

    ./dev bench rl [speed | named | large | threads | tabular | cartpole | mountain | pacman |
                    self-play | gambler | chain]
"""

import json
import os
import random
import statistics
import sys
from collections.abc import Callable
from typing import Any

import harness
from harness import Daemon, Json
from workloads import WORKLOADS

SEEDS = range(20)
QUIET = {"omit": ["returns"], "limits": {"time_ms": 120000}}
PASSIVE = "direct_evaluation", "td", "passive_adp"
PASSIVE_WITH_FEATURES = "approximate_td", "least_squares"


def example(name: str) -> Json:
    return harness.example("rl", name) | QUIET


def shared(name: str) -> Json | None:
    path = harness.data_set(f"mdp/{name}.rl.json")
    return json.loads(path.read_text()) | QUIET if path else None


def peer(name: str, task: Json) -> Json | None:
    return harness.run_python_peer("rl_peers.py", task | {"peer": name})


def rate(daemon: Daemon, request: Json, runs: int) -> tuple[float, Json]:
    """Steps of learning a second, with all of the solve counted, and the result."""
    reply = min((daemon.post("rl", request) for _ in range(runs)), key=lambda one: one.solve_ms)
    return reply.json["stats"]["steps"] / reply.solve_ms / 1000, reply.json


def playing_rate(daemon: Daemon, weights: Json, episodes: int) -> float:
    """Steps a second of CartPole by given weights, as the peers play it. Each step earns 1."""
    request = example("cartpole") | {"initial": {"version": 1, "weights": weights}, "episodes": 0}
    request["params"] = {"evaluation_episodes": episodes}
    reply = min((daemon.post("rl", request) for _ in range(5)), key=lambda one: one.solve_ms)
    return float(reply.json["evaluation"]["mean"] * episodes / reply.solve_ms / 1000)


def compare(case: str, ours: float, name: str, answer: Json | None) -> None:
    harness.row(case, ours, "M steps/s", name, answer["rate"] / 1e6 if answer else None)


def speed(daemon: Daemon) -> None:
    harness.heading("Reinforcement learning, one thread")
    if taxi := shared("taxi"):
        taxi |= {"episodes": 200000, "params": {"alpha": 0.5, "epsilon": 0.1}}
        ours, result = rate(daemon, taxi, 15)
        value = statistics.mean(result["values"][state] for state, _ in taxi["starts"])
        compiled = peer("taxi_numba", taxi | {"runs": 30})
        if abs(value - 6.327464) > 0.01 or (compiled and abs(compiled["value"] - value) > 0.01):
            sys.exit(f"Taxi's starts are worth 6.327464, not {value} or {compiled}")
        ours = max(ours, rate(daemon, taxi, 15)[0])  # 30 runs each, ours around the peer's
        compare("Q-learning on Taxi", ours, "numba", compiled)
        plain = peer("taxi_gymnasium", taxi | {"seconds": 1.5})
        compare("Q-learning on Taxi", ours, "Gymnasium + NumPy", plain)
    good = daemon.post("rl", example("cartpole") | {"episodes": 5000}).json
    ours = playing_rate(daemon, good["weights"], 2000)
    played = replay(good, 200)
    compiled = peer("cartpole_numba", {"weights": good["weights"], "episodes": 2000})
    if compiled and abs(compiled["mean"] - good["evaluation"]["mean"]) > 10:
        sys.exit(f"in numba the weights earn {compiled['mean']}")
    compare("CartPole as rules, a linear policy", ours, "numba", compiled)
    compare("CartPole as rules, a linear policy", ours, "Gymnasium + NumPy", played)
    print("\n| CartPole's weights | mean return here | in Gymnasium |\n|---|---|---|")
    check_replay("trained", good, played)
    poor = daemon.post("rl", example("cartpole") | {"episodes": 5}).json
    check_replay("barely trained", poor, replay(poor, 500))


def named_requests() -> list[tuple[str, str, Json]]:
    """The problems of bench/baselines/rl.c: an algorithm, what it learns, and its request."""
    rows: list[list[Any]] = [[" "] * 12 for _ in range(12)]
    rows[-1][-1] = 1
    grid = {"model": {"type": "gridworld", "rows": rows}, "start": [0, 0], "episodes": 5000}
    moves = [{"name": name, "set": {"x": f"x {name} 1"}, "reward": "next.x == 20"} for name in "+-"]
    corridor: Json = {"type": "rules", "state": {"x": {"min": 0, "max": 20, "init": 10}}}
    corridor |= {"actions": [move | {"name": f"go{i}"} for i, move in enumerate(moves)]}
    walk = {"model": corridor | {"terminal": "x == 0 or x == 20"}, "discount": 1, "episodes": 20000}
    walk["features"] = {f"power {i}": " * ".join(["x / 20"] * i) or "1" for i in range(4)}
    alpha, epsilon = {"alpha": 0.1}, {"epsilon": 0.2}
    tabular: dict[str, Json] = {"direct_evaluation": {}, "td": alpha, "passive_adp": {}}
    tabular |= {"active_adp": epsilon | {"backups": 10}}
    tabular |= {name: alpha | epsilon for name in ("active_td", "q_learning", "sarsa")}
    car = example("mountain-car") | {"episodes": 3000, "params": {"alpha": 0.01, "epsilon": 0}}
    pole = example("cartpole") | {"episodes": 5000}
    return [
        *(
            (
                name,
                "a 12x12 gridworld",
                grid | {"params": params, "episodes": 20000 if "epsilon" in params else 3000},
            )
            for name, params in tabular.items()
        ),
        ("approximate_td", "a random walk as `rules`", walk | {"params": {"alpha": 0.002}}),
        ("least_squares", "a random walk as `rules`", walk),
        ("approximate_q", "MountainCar as `rules`", car),
        ("policy_search", "CartPole as `rules`", pole),
        ("genetic", "CartPole as `rules`", pole),
    ]


def evaluated_by_c(algorithm: str) -> int:
    """The episodes that bench/baselines/rl.c plays after learning, within its time."""
    if algorithm in PASSIVE + PASSIVE_WITH_FEATURES:
        return 0
    return 100 if algorithm in ("approximate_q", "policy_search", "genetic") else 1000


def score_of(algorithm: str, result: Json) -> float:
    """What bench/baselines/rl.c prints as its score."""
    if algorithm in PASSIVE_WITH_FEATURES:
        return float(sum(w / 2**i for i, w in enumerate(result["weights"]["*"].values())))
    return float(result["value"] if algorithm in PASSIVE else result["evaluation"]["mean"])


def named(daemon: Daemon) -> None:
    harness.heading("Each learner beside hand-written C")
    for algorithm, problem, request in named_requests():
        params = request.get("params", {}) | {"evaluation_episodes": evaluated_by_c(algorithm)}
        ours, result = rate(daemon, request | QUIET | {"algorithm": algorithm, "params": params}, 3)
        runs = [harness.run_baseline("rl", algorithm, request["episodes"]) for _ in range(3)]
        scores = score_of(algorithm, result), runs[0]["score"]
        assert abs(scores[0] - scores[1]) < 0.02 + 0.15 * abs(scores[1]), (algorithm, scores)
        theirs = max(run["steps"] / run["ms"] / 1000 for run in runs)
        case = f"`{algorithm}` on {problem}"
        harness.row(case, ours, "M steps/s", "hand-written C", theirs, aim=harness.HAND_WRITTEN)


def large(daemon: Daemon) -> None:
    harness.heading("`auto` on large models, with an episode for every ten states")
    for model in "table", "gridworld", "rules":
        for size in 10_000, 100_000:
            request: Json = WORKLOADS["rl", model](size)
            request |= {
                "model": daemon.store(request["model"]),
                "omit": ["states", "values", "policy"],
            }
            solve_ms = min(daemon.post("rl", request).solve_ms for _ in range(2))
            harness.row(f"rl `auto` on a `{model}` of {size:,} states", solve_ms, "ms")


def threads(daemon: Daemon) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        harness.skip("threads", "only one core is available")
        return
    harness.heading("Learning on two threads")
    pole = example("cartpole") | {"episodes": 10000}
    cases = {
        "`evaluation` of CartPole": pole
        | {"episodes": 200, "params": {"evaluation_episodes": 10000}},
        "`evaluation` of a gridworld": example("gridworld")
        | {"include": None, "params": {"evaluation_episodes": 1_000_000}},
        "CartPole by `policy_search`": pole,
        "CartPole by `genetic`": pole | {"algorithm": "genetic"},
    }
    for case, request in cases.items():
        replies = [daemon.post("rl", request | {"threads": 1 + i % 2}) for i in range(8)]
        assert all(one.json["evaluation"] == replies[0].json["evaluation"] for one in replies)
        one, two = (min(reply.solve_ms for reply in replies[i::2]) for i in range(2))
        harness.row(f"two threads: {case}", two, "ms", "one thread", one, aim=harness.THREADS)


def replay(result: Json, episodes: int) -> Json | None:
    return peer("cartpole_gymnasium", {"weights": result["weights"], "episodes": episodes})


def check_replay(case: str, result: Json, played: Json | None) -> None:
    if played:
        both = result["evaluation"], played
        print(
            f"| {case} | " + " | ".join(f"{x['mean']:.1f} ± {x['stderr']:.1f}" for x in both) + " |"
        )
        if abs(both[0]["mean"] - played["mean"]) > 1 + 4 * sum(x["stderr"] for x in both):
            sys.exit("those should be alike")


def trial(case: str, target: float, score: Callable[[int], float]) -> None:
    scores = sorted(score(seed) for seed in SEEDS)
    passed = sum(one >= target for one in scores)
    cells = target, scores[0], statistics.median(scores)
    print(
        f"| {case} | {passed} of 20 | " + " | ".join(f"{x:.4g}" for x in cells) + " |", flush=True
    )


def evaluated(daemon: Daemon, request: Json) -> Callable[[int], float]:
    return lambda seed: float(
        daemon.post("rl", request | {"seed": seed}).json["evaluation"]["mean"]
    )


def exact_value(daemon: Daemon, request: Json) -> float:
    """What the learned policy earns from the request's starts, by /v1/mdp."""
    learned = daemon.post("rl", request).json
    question = {key: request[key] for key in ("model", "discount")}
    question |= {key: learned[key] for key in ("states", "policy")}
    exact = daemon.post("mdp", question | {"algorithm": "policy_evaluation"}).json
    values = dict(zip(exact["states"], exact["values"]))
    starts = request.get("starts") or [[request["start"], 1]]
    return float(sum(values[s] * weight for s, weight in starts) / sum(w for _, w in starts))


def tabular(daemon: Daemon) -> None:
    optima = {"frozenlake-8x8": 0.414640, "cliffwalking": -12.247898, "taxi": 6.327464}
    for name, optimum in optima.items():
        if request := shared(name):
            for algorithm in "q_learning", "auto":
                asked = request | {"algorithm": algorithm}
                if algorithm == "auto":
                    del asked["episodes"]
                target = optimum - 0.02 * abs(optimum)
                trial(
                    f"{name}, {algorithm}, exact",
                    target,
                    lambda seed: exact_value(daemon, asked | {"seed": seed}),
                )


def cartpole(daemon: Daemon) -> None:
    if request := shared("cartpole"):
        for algorithm in "policy_search", "genetic":
            trial(
                f"CartPole, {algorithm}", 475, evaluated(daemon, request | {"algorithm": algorithm})
            )


def mountain(daemon: Daemon) -> None:
    trial("MountainCar, tile coding", -110, evaluated(daemon, example("mountain-car")))


def pacman(daemon: Daemon) -> None:
    request = example("pacman")
    counting = {"constants": {"pay": {"step": 0, "dot": 0, "win": 1, "loss": 0}}, "discount": 1}

    def share_won(seed: int) -> float:
        learned = daemon.post("rl", request | {"seed": seed, "include": ["checkpoint"]}).json
        playing = request | counting | {"initial": learned["checkpoint"], "episodes": 0}
        return evaluated(daemon, playing)(seed)

    trial("Pacman, share of games won", 0.8, share_won)


def self_play(daemon: Daemon) -> None:
    """/v1/game at depth 1 plays the learned evaluation against random moves, on each side."""
    request = example("connect-four")
    model = daemon.store(request["model"])

    def wins(evaluation: str, side: int, dice: random.Random) -> bool:
        moves: list[Any] = []
        while True:
            question = {"model": model, "moves": moves, "evaluation": evaluation}
            answer = daemon.post(
                "game", question | {"algorithm": "alphabeta", "params": {"depth": 1}}
            ).json
            if "action" not in answer:
                return bool(answer["value"] == 1 - 2 * side)
            legal = [move for c in range(7) if moves.count(move := f"drop({c})") < 6]
            moves.append(answer["action"] if len(moves) % 2 == side else dice.choice(legal))

    def share_won(seed: int) -> float:
        evaluation = daemon.post("rl", request | {"seed": seed}).json["expression"]
        dice = random.Random(seed)
        return sum(wins(evaluation, game % 2, dice) for game in range(40)) / 40

    trial("Connect Four at depth 1, share won", 0.9, share_won)


def gambler(daemon: Daemon) -> None:
    """Bold play earns 0.4. A stake of 0 seems as good, and earns nothing."""
    request = harness.example("mdp", "gambler")
    request["model"]["actions"][0]["for"] = ["bet in range(goal // 2 + 1)"]

    def earned(asked: Json) -> float:
        learned = daemon.post("rl", asked | QUIET).json
        policy = {key: learned[key] for key in ("states", "policy")}
        exact = daemon.post("mdp", request | policy | {"algorithm": "policy_evaluation"})
        return float(exact.json["value"])

    for algorithm in "q_learning", "sarsa", "auto":
        asked = request | {"algorithm": algorithm}
        trial(f"gambler, {algorithm}, exact", 0.39, lambda seed: earned(asked | {"seed": seed}))


def chain(daemon: Daemon) -> None:
    """Going back pays a little at once; only 30 steps forward in a row pay well."""
    rows: list[list[Any]] = [[s, "back", 0, 1, 0.01] for s in range(30)]
    rows += [[s, "on", s + 1, 1, 10 * (s == 29), s == 29] for s in range(30)]
    request = {"model": {"type": "table", "transitions": rows}, "start": 0, "include": ["regret"]}
    request |= {"discount": 0.98, "episodes": 2000, "max_steps": 100}
    rules = "epsilon_greedy", "bonus", "optimistic", "ucb"
    print("\n| median regret on a chain | " + " | ".join(rules) + " |\n" + "|---" * 5 + "|")
    for algorithm in "q_learning", "active_adp":
        cells = []
        for rule in rules:
            asked = request | {"algorithm": algorithm, "params": {"exploration": rule}}
            regrets = [daemon.post("rl", asked | {"seed": s}).json["regret"][-1] for s in SEEDS]
            cells.append(harness.figure(statistics.median(regrets)))
        print(f"| {algorithm} | " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    trials = [tabular, cartpole, mountain, pacman, self_play, gambler]
    parts = {
        part.__name__.replace("_", "-"): part
        for part in [speed, named, large, threads, *trials, chain]
    }
    names = sys.argv[1:] or list(parts)
    if not set(names) <= set(parts):
        sys.exit(__doc__)
    with harness.daemon() as daemon:
        has_heading = False
        for part in (parts[name] for name in names):
            if part in trials and not has_heading:
                print("\n| with default params | seeds that pass | target | worst | median |")
                print("|---" * 5 + "|")
                has_heading = True
            part(daemon)


if __name__ == "__main__":
    main()

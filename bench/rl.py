"""Reinforcement learning: steps a second beside numba and Gymnasium, and how often it works.

    ./dev bench rl [speed | tabular | cartpole | mountain | pacman | self-play | chain]
"""

import json
import random
import statistics
import sys
from collections.abc import Callable
from typing import Any

import harness
from harness import Daemon, Json

SEEDS = range(20)
QUIET = {"omit": ["returns"], "limits": {"time_ms": 120000}}


def example(name: str) -> Json:
    request: Json = json.loads((harness.ROOT / "api/examples/rl" / f"{name}.json").read_text())
    return request | QUIET


def shared(name: str) -> Json | None:
    path = harness.data_set(f"mdp/{name}.rl.json")
    return json.loads(path.read_text()) | QUIET if path else None


def peer(name: str, task: Json) -> Json | None:
    return harness.run_python_peer("rl_peers.py", task | {"peer": name})


def rate(daemon: Daemon, request: Json, runs: int) -> tuple[float, Json]:
    """Steps of learning a second, with all of the solve counted, and the result."""
    reply = min((daemon.post("rl", request) for _ in range(runs)), key=lambda one: one.solve_ms)
    return reply.json["stats"]["steps"] / reply.solve_ms / 1000, reply.json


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
    ours, good = rate(daemon, example("cartpole") | {"episodes": 5000}, 3)
    played = replay(good, 200)
    compare("CartPole as rules, a linear policy", ours, "Gymnasium + NumPy", played)
    print("\n| CartPole's weights | mean return here | in Gymnasium |\n|---|---|---|")
    check_replay("trained", good, played)
    poor = daemon.post("rl", example("cartpole") | {"episodes": 5}).json
    check_replay("barely trained", poor, replay(poor, 500))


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
    trials = [tabular, cartpole, mountain, pacman, self_play]
    parts = {part.__name__.replace("_", "-"): part for part in [speed, *trials, chain]}
    names = [name for name in sys.argv[1:] if name != "--full"] or list(parts)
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

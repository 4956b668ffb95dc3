"""Constraint problems beside CP-SAT and Gecode, each on one thread.

    ./dev bench csp [public|tuned|aside|large|NAME...] [--full] [--seed=N]

A peer is stopped once it has clearly lost to the other; --full lets both run to the time limit.
--seed draws other instances of the generated families.
"""

import sys
from collections.abc import Callable
from statistics import geometric_mean

import csp_peers
import csp_problems
import harness
from csp_peers import Outcome, Problem
from harness import Daemon, figure

LIMIT_SECONDS = 10.0
LEAST_MS = 1.0  # shorter times count as this
KNOWN_COUNTS = {"australia": 18, "magic-4-count": 7040, "queens-8-count": 92}
KNOWN_COUNTS |= {"queens-13-count": 73712}


def run_solverd(daemon: Daemon, problem: Problem, seconds: float) -> Outcome:
    reply = daemon.post("csp", problem.request | {"limits": {"time_ms": seconds * 1000}})
    result = reply.json
    if problem.enumerates and result.get("count") != KNOWN_COUNTS[problem.name]:
        sys.exit(f"{problem.name}: solverd counts {result.get('count')}")
    solved = result["status"] in ("optimal", "feasible")
    return Outcome(reply.solve_ms, result["stopped"] == "finished", solved, result.get("objective"))


def best_run(run: Callable[[], Outcome | None]) -> Outcome | None:
    """Short runs are noisy, so those are tried twice."""
    first = run()
    second = run() if first and first.proved and LEAST_MS < first.ms < 20 else None
    return second if first and second and second.ms < first.ms else first


def run_peers(problem: Problem, is_full: bool) -> dict[str, Outcome]:
    settings = csp_peers.SETTINGS.get(problem.name, csp_peers.SETTINGS[problem.family])
    peers: dict[str, Callable[[float], Outcome | None]] = {
        "CP-SAT": lambda seconds: csp_peers.cp_sat(problem, seconds, settings.linearization),
        "Gecode": lambda seconds: csp_peers.gecode(problem, seconds, settings.search),
    }
    outcomes: dict[str, Outcome] = {}
    seconds = LIMIT_SECONDS
    for name in sorted(peers, key=lambda name: name != settings.favourite):
        outcome = best_run(lambda: peers[name](seconds))
        if not outcome:
            continue
        outcomes[name] = outcome
        if outcome.proved and not is_full:
            seconds = min(seconds, 0.05 + outcome.ms / 1000)
    return outcomes


def cell(outcome: Outcome | None) -> str:
    return "" if not outcome else ("" if outcome.proved else ">") + figure(outcome.ms)


def describe(outcome: Outcome) -> str:
    if outcome.objective is not None:
        return str(outcome.objective)
    return "solved" if outcome.solved else "infeasible" if outcome.proved else "none"


def race(daemon: Daemon, title: str, problems: list[Problem], is_full: bool) -> None:
    print(f"\n### {title}: ms to a proved answer\n")
    print("| problem | answer | solverd | CP-SAT | Gecode | ratio |\n|---|---|---|---|---|---|")
    ratios = {}
    for problem in problems:
        ours = best_run(lambda: run_solverd(daemon, problem, LIMIT_SECONDS))
        assert ours
        peers = run_peers(problem, is_full)
        for name, theirs in peers.items():
            if ours.proved and theirs.proved and describe(ours) != describe(theirs):
                sys.exit(f"{problem.name}: {describe(ours)}, but {name} says {describe(theirs)}")
        times = [peer.ms if peer.proved else LIMIT_SECONDS * 1000 for peer in peers.values()]
        ratio = ""
        if times:
            ratios[problem.name] = max(min(times), LEAST_MS) / max(ours.ms, LEAST_MS)
            ratio = f"{figure(ratios[problem.name])}x"
        cells = [cell(ours), cell(peers.get("CP-SAT")), cell(peers.get("Gecode")), ratio]
        print(f"| {problem.name} | {describe(ours)} | {' | '.join(cells)} |", flush=True)
    if ratios:
        worst = min(ratios, key=lambda name: ratios[name])
        mean = figure(geometric_mean(ratios.values()))
        print(
            f"\nGeometric mean {mean}x the better peer; worst {figure(ratios[worst])}x ({worst})."
        )


def compare_objectives(daemon: Daemon, problems: list[Problem]) -> None:
    print("\n### Large problems: the least cost found\n")
    print("| problem | seconds | solverd | CP-SAT |\n|---|---|---|---|")
    for problem in problems:
        level = csp_peers.LINEARIZATION_WHEN_LARGE[problem.family]
        for seconds in (1, 10):
            ours = run_solverd(daemon, problem, seconds)
            theirs = csp_peers.cp_sat(problem, seconds, level)
            cells = [describe(ours), describe(theirs) if theirs else ""]
            print(f"| {problem.name} | {seconds} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    wanted = tuple(word for word in sys.argv[1:] if not word.startswith("--"))
    seed = next((int(word[7:]) for word in sys.argv if word.startswith("--seed=")), 0)
    parts = {
        "public": ("Public problems", csp_problems.public()),
        "tuned": ("Tuned families", csp_problems.generated(csp_problems.TUNED, seed)),
        "aside": ("Families set aside", csp_problems.generated(csp_problems.SET_ASIDE, seed)),
        "large": ("", csp_problems.generated(csp_problems.LARGE, seed)),
    }
    with harness.daemon() as daemon:
        for part, (title, problems) in parts.items():
            if wanted and part not in wanted:
                problems = [problem for problem in problems if problem.name.startswith(wanted)]
            if problems and part == "large":
                compare_objectives(daemon, problems)
            elif problems:
                race(daemon, title, problems, "--full" in sys.argv)


if __name__ == "__main__":
    main()

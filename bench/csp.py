"""Constraint problems beside CP-SAT and Gecode, each on one thread.

    ./dev bench csp [public|tuned|aside|large|learning|threads|NAME...] [--full] [--seed=N]

A peer is stopped once it has clearly lost to the other; --full lets both run to the time limit, and
gives the large problems ten seconds as well as one.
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


def run_solverd(daemon: Daemon, problem: Problem, seconds: float, **fields: object) -> Outcome:
    reply = daemon.post("csp", problem.request | fields | {"limits": {"time_ms": seconds * 1000}})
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


def run_peers(problem: Problem) -> dict[str, Outcome]:
    settings = csp_peers.settings_for(problem)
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
        if outcome.proved and not harness.FULL:
            seconds = min(seconds, 0.05 + outcome.ms / 1000)
    return outcomes


def cell(outcome: Outcome | None) -> str:
    return "" if not outcome else ("" if outcome.proved else ">") + figure(outcome.ms)


def describe(outcome: Outcome) -> str:
    if outcome.objective is not None:
        return str(outcome.objective)
    return "solved" if outcome.solved else "infeasible" if outcome.proved else "none"


def check_agreement(problem: Problem, ours: Outcome, name: str, theirs: Outcome) -> None:
    if ours.proved and theirs.proved and describe(ours) != describe(theirs):
        sys.exit(f"{problem.name}: {describe(ours)}, but {name} says {describe(theirs)}")


def counted_ms(outcome: Outcome) -> float:
    return max(outcome.ms if outcome.proved else LIMIT_SECONDS * 1000, LEAST_MS)


def compare(case: str, ours: Outcome, name: str, theirs: Outcome) -> str:
    """No more is aimed at than to take the least time that counts."""
    aim = min(harness.PEER, counted_ms(theirs) / LEAST_MS)
    return harness.compare(case, name, counted_ms(theirs) / counted_ms(ours), aim)


def race(daemon: Daemon, title: str, problems: list[Problem]) -> None:
    columns = ("problem", "answer", "solverd", "CP-SAT", "Gecode", "ratio")
    harness.table(f"{title}: ms to a proved answer", *columns)
    ratios = {}
    for problem in problems:
        ours = best_run(lambda: run_solverd(daemon, problem, LIMIT_SECONDS))
        assert ours
        peers = run_peers(problem)
        for name, theirs in peers.items():
            check_agreement(problem, ours, name, theirs)
        ratio = ""
        if peers:
            best = min(peers, key=lambda name: counted_ms(peers[name]))
            ratios[problem.name] = counted_ms(peers[best]) / counted_ms(ours)
            ratio = compare(problem.name, ours, best, peers[best])
        cells = [cell(ours), cell(peers.get("CP-SAT")), cell(peers.get("Gecode")), ratio]
        harness.line(problem.name, describe(ours), *cells)
    if ratios:
        worst = min(ratios, key=lambda name: ratios[name])
        mean = figure(geometric_mean(ratios.values()))
        print(
            f"\nGeometric mean {mean}x the better peer; worst {figure(ratios[worst])}x ({worst})."
        )


def race_learning(daemon: Daemon, problems: list[Problem]) -> None:
    """CP-SAT is the peer that learns clauses."""
    columns = ("problem", "answer", "solverd", "CP-SAT", "ratio")
    harness.table("`learning` alone: ms to a proved answer", *columns)
    for problem in problems:
        ours = best_run(lambda: run_solverd(daemon, problem, LIMIT_SECONDS, algorithm="learning"))
        level = csp_peers.settings_for(problem).linearization
        theirs = csp_peers.cp_sat(problem, LIMIT_SECONDS, level)
        if ours and theirs:
            check_agreement(problem, ours, "CP-SAT", theirs)
            ratio = compare(f"`learning` on {problem.name}", ours, "CP-SAT", theirs)
            harness.line(problem.name, describe(ours), cell(ours), cell(theirs), ratio)


def compare_threads(daemon: Daemon, title: str, problems: list[Problem]) -> None:
    """A search on two threads takes another path each time, so only the mean is aimed at."""
    harness.table(f"Threads: ms for {title}", "problem", "answer", "one", "two", "ratio")
    ratios = []
    for problem in problems:
        one, two = (run_solverd(daemon, problem, LIMIT_SECONDS, threads=n) for n in (1, 2))
        check_agreement(problem, two, "one thread", one)
        ratios.append(counted_ms(one) / counted_ms(two))
        harness.line(problem.name, describe(one), cell(one), cell(two), f"{figure(ratios[-1])}x")
    case = f"two threads: {title}, geometric mean"
    ratio = harness.compare(case, "one thread", geometric_mean(ratios), harness.THREADS)
    harness.line("geometric mean", "", "", "", ratio)


def compare_costs(case: str, ours: Outcome, theirs: Outcome | None) -> str:
    """The aim is a cost no higher than the peer's. Where that has none, there is no ratio."""
    if not theirs or theirs.objective is None:
        return ""
    ratio = 0.0 if ours.objective is None else max(theirs.objective, 1) / max(ours.objective, 1)
    return harness.compare(case, "CP-SAT", ratio, 1.0)


def compare_objectives(daemon: Daemon, problems: list[Problem]) -> None:
    columns = ("problem", "seconds", "solverd", "CP-SAT", "ratio")
    harness.table("Large problems: the least cost found", *columns)
    for problem in problems:
        level = csp_peers.LINEARIZATION_WHEN_LARGE[problem.family]
        for seconds in (1, 10) if harness.FULL else (1,):
            ours = run_solverd(daemon, problem, seconds)
            theirs = csp_peers.cp_sat(problem, seconds, level)
            ratio = compare_costs(f"{problem.name}: the cost after {seconds} s", ours, theirs)
            cells = [describe(ours), describe(theirs) if theirs else "", ratio]
            harness.line(problem.name, seconds, *cells)


def named(problems: list[Problem], prefixes: tuple[str, ...]) -> list[Problem]:
    return [problem for problem in problems if problem.name.startswith(prefixes)]


def main() -> None:
    wanted = tuple(sys.argv[1:])
    public = csp_problems.public()
    races = {
        "public": ("Public problems", public),
        "tuned": ("Tuned families", csp_problems.generated(csp_problems.TUNED)),
        "aside": ("Families set aside", csp_problems.generated(csp_problems.SET_ASIDE)),
    }
    with harness.daemon("--workers", "2") as daemon:
        for part, (title, problems) in races.items():
            if chosen := problems if not wanted or part in wanted else named(problems, wanted):
                race(daemon, title, chosen)
        if not wanted or "large" in wanted:
            compare_objectives(daemon, csp_problems.generated(csp_problems.LARGE))
        if not wanted or "learning" in wanted:
            race_learning(daemon, named(public, csp_problems.FOR_LEARNING))
        if not wanted or "threads" in wanted:
            for title, (sizes, names) in csp_problems.LONG.items():
                drawn = [csp_problems.generated(sizes, more) for more in (0, 1)]
                compare_threads(daemon, title, sum(drawn, named(public, names)))


if __name__ == "__main__":
    main()

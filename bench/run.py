"""Runs one area's benchmark, or all of them, and then ranks the rows that fell short of their aim.

    run.py [AREA [ARGUMENT...]] [--full] [--seed=N]

--full runs the long version of whatever has one. --seed draws other generated inputs.
"""

import runpy
import sys

import harness

AREAS = "search tiles rules csp textbook local game mdp rl interfaces service trials".split()


def run(area: str, arguments: list[str]) -> None:
    sys.argv = [f"{area}.py", *arguments]
    harness.comparisons.area = area
    runpy.run_path(str(harness.ROOT / "bench" / f"{area}.py"), run_name="__main__")


def rank_gaps() -> None:
    made = harness.comparisons.made
    gaps = sorted((one for one in made if one.ratio < one.aim), key=lambda one: one.ratio / one.aim)
    title = f"{len(gaps)} of {len(made)} comparisons fall short of their aim; the worst first"
    harness.table(title, "area", "case", "beside", "ratio", "aim")
    for gap in gaps:
        harness.line(gap.area, gap.case, gap.peer, gap.ratio, gap.aim)


def main() -> None:
    chosen, arguments = sys.argv[1:2], sys.argv[2:]
    if chosen and chosen[0] not in AREAS:
        sys.exit(f"there is no area {chosen[0]}; the areas are {', '.join(AREAS)}")
    for area in chosen or AREAS:
        run(area, arguments)
    rank_gaps()


if __name__ == "__main__":
    main()

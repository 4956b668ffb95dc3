"""The problems of the benchmark: the public files, and the generated families."""

import json

import csp_families
import harness
from csp_peers import Problem
from harness import Json

Sizes = dict[str, list[tuple[int, ...]]]

# The arguments of each generator, sized so that the better peer needs 10 ms to 10 s.
TUNED: Sizes = {
    "knapsack": [(30, 5), (50, 5)],
    "packing": [(120,), (160,)],
    "assignment": [(40, 5), (60, 8)],
    "roster": [(8, 14), (12, 14)],
    "routing": [(10, 3), (11, 3)],
    "cars": [(40,), (60,)],
    "tables": [(20, 6, 40), (24, 7, 40)],
    "colour": [(125, 736, 5), (70, 450, 5)],
    "quasigroup": [(25, 10), (28, 10)],
}
# The engine was not tuned on these, with one exception: `warehouses` showed that the relaxation
# should scale a capacity by the flag that its use implies.
SET_ASIDE: Sizes = {
    "cover": [(100, 500), (200, 1000)],
    "warehouses": [(10, 30), (15, 40)],
    "openshop": [(7,), (8,)],
    "exams": [(20, 7), (22, 7)],
    "tardiness": [(10,), (12,)],
    "layout": [(8,), (9,)],
    "crossword": [(4, 500), (5, 2000)],
}
LARGE: Sizes = {"jobshop": [(20, 20)], "roster": [(60, 30)], "routing": [(100, 10)]}
LARGE |= {"packing": [(1000,)]}
# Proofs that are long enough for a second thread to matter: generated ones, and public ones.
LONG: dict[str, tuple[Sizes, tuple[str, ...]]] = {
    "counts and refutations": (
        {"crossword": [(5, 3000)], "colour": [(160, 1200, 5)]},
        ("magic-4-count", "queens-13-count"),
    ),
    "proofs of an optimum": (
        {"knapsack": [(90, 8)], "assignment": [(70, 8)], "jobshop": [(14, 14)]},
        ("golomb-10",),
    ),
}
# What clause learning is for, and some that it is not.
FOR_LEARNING = ("jobshop", "rcpsp", "quasigroup-25", "colour", "golomb-8", "csp-nurse-roster")

# What the peers' models need that these files keep in their expressions.
AUSTRALIA = {
    "n": 7,
    "edges": [[0, 1], [0, 2], [1, 2], [1, 3], [2, 3], [2, 4], [2, 5], [3, 4], [4, 5]],
}
IMPLICIT: dict[str, tuple[str, Json]] = {
    "australia": ("colour", AUSTRALIA | {"colours": 3}),
    "australia-two-colours": ("colour", AUSTRALIA | {"colours": 2}),
    "csp-nurse-roster": ("roster", {"fewest": 7, "most_nights": 4}),
    "csp-delivery-routes": ("routing", {}),
}


def make_problem(name: str, family: str, request: Json, implicit: Json) -> Problem:
    data = request["model"].get("constants", {}) | implicit
    data.pop("duties", None)
    if "fix" in request:
        data["given"] = [[value or 0 for value in row] for row in request["fix"]["cell"]]
    return Problem(name, family, request, data)


def generated(sizes: Sizes, case: int = 0) -> list[Problem]:
    problems = []
    for family, cases in sizes.items():
        for arguments in cases:
            model = getattr(csp_families, family)(harness.seeded(case), *arguments)
            name = "-".join(map(str, (family, *arguments)))
            problems.append(make_problem(name, family, {"model": model}, {}))
    return problems


def public() -> list[Problem]:
    """The files that leave the algorithm to `auto`, under the default time limit."""
    problems = []
    for folder, pattern in (("csp", "*.json"), ("showcase", "csp-*.json")):
        place = harness.data_set(folder)
        for path in sorted(place.glob(pattern)) if place else []:
            request = json.loads(path.read_text())
            request.pop("limits", None)
            family, implicit = IMPLICIT.get(path.stem, (path.stem.split("-")[0], {}))
            if "algorithm" not in request:
                problems.append(make_problem(path.stem, family, request, implicit))
    return problems

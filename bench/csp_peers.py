"""Runs CP-SAT and Gecode on one thread, each with the settings that served it best on a family."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
from harness import Json

MODELS = harness.ROOT / "bench" / "peers" / "csp"


@dataclass
class Settings:
    favourite: str  # runs first, so that the other can be stopped early
    linearization: int  # CP-SAT's
    search: str = "afc_size_max indomain_min"  # Gecode's


RESTARTS = "afc_size_max indomain_min -restart luby -restart-scale 100 -nogoods true"
# By family, or by problem where something else served that one better.
SETTINGS = {
    "assignment": Settings("CP-SAT", 1),
    "cars": Settings("CP-SAT", 2),
    "colour": Settings("Gecode", 0),
    "colour-jean-9": Settings("CP-SAT", 2),
    "cover": Settings("CP-SAT", 2),
    "crossword": Settings("Gecode", 0),
    "exams": Settings("CP-SAT", 0),
    "golomb": Settings("CP-SAT", 1, "first_fail indomain_min"),
    "jobshop": Settings("CP-SAT", 0),
    "knapsack": Settings("CP-SAT", 1),
    "layout": Settings("Gecode", 2),
    "magic": Settings("Gecode", 1, "afc_size_max indomain_split"),
    "magic-6": Settings("Gecode", 1, RESTARTS),
    "openshop": Settings("CP-SAT", 0),
    "packing": Settings("Gecode", 2),
    "packing-160": Settings("Gecode", 2, "input_order indomain_min"),
    "quasigroup": Settings("CP-SAT", 0, RESTARTS),
    "queens": Settings("Gecode", 0, "first_fail indomain_min"),
    "rcpsp": Settings("CP-SAT", 0),
    "roster": Settings("CP-SAT", 2),
    "routing": Settings("CP-SAT", 1),
    "sudoku": Settings("Gecode", 0),
    "tables": Settings("Gecode", 0),
    "tardiness": Settings("CP-SAT", 2),
    "tour": Settings("CP-SAT", 2),
    "warehouses": Settings("CP-SAT", 2),
}
LINEARIZATION_WHEN_LARGE = {"jobshop": 0, "packing": 0, "roster": 0, "routing": 1}


@dataclass
class Problem:
    name: str
    family: str
    request: Json
    data: Json  # for the peers

    @property
    def enumerates(self) -> bool:
        return "solutions" in self.request


@dataclass
class Outcome:
    ms: float
    proved: bool
    solved: bool
    objective: int | None


def settings_for(problem: Problem) -> Settings:
    return SETTINGS.get(problem.name, SETTINGS[problem.family])


def cp_sat(problem: Problem, seconds: float, linearization: int) -> Outcome | None:
    settings = {"linearization_level": linearization, "enumerate_all_solutions": problem.enumerates}
    task = {"family": problem.family, "data": problem.data, "seconds": seconds}
    answer = harness.run_python_peer("csp_cpsat.py", task | {"settings": settings})
    return Outcome(**answer) if answer else None


def as_minizinc(value: Any) -> str:
    shape = []
    while isinstance(value, list) and isinstance(value[0], list):
        shape.append(len(value[0]))
        value = [item for row in value for item in row]
    if not shape:
        return json.dumps(value)
    rows = len(value)
    for extent in shape:
        rows //= extent
    ranges = "".join(f"1..{extent}, " for extent in [rows, *shape])
    return f"array{len(shape) + 1}d({ranges}{json.dumps(value)})"


def gecode(problem: Problem, seconds: float, settings: str) -> Outcome | None:
    """`settings` is a choice of variable, a choice of value, and any flags of the solver.

    Only the search is timed: not MiniZinc's translation, nor Gecode's reading of it.
    """
    if not harness.packaged_peer("minizinc") or not harness.packaged_peer("fzn-gecode"):
        return None
    variable, value, *flags = settings.split()
    data = [f"{name} = {as_minizinc(item)};" for name, item in problem.data.items()]
    data.append(f"which_variable = {variable}; which_value = {value};")
    with tempfile.TemporaryDirectory() as folder:
        source, flat = Path(folder) / "data.dzn", Path(folder) / "flat.fzn"
        source.write_text("\n".join(data))
        models = [str(MODELS / f"{name}.mzn") for name in (problem.family, "common")]
        translate = ["minizinc", "--solver", "gecode", "-c", "--no-output-ozn"]
        translate += ["--fzn", str(flat), *models, str(source)]
        subprocess.run(translate, check=True, capture_output=True)
        text = flat.read_text()
        goal = re.search(r"(?:minimize|maximize) (\w+);", text)
        text = re.sub(r"::\s*output_(array\(.*?\)|var)", "", text)  # printing would be timed
        if goal:
            text = re.sub(rf"^(var [^:]*: {goal[1]})\b", r"\1 :: output_var", text, flags=re.M)
        flat.write_text(text)
        flags += ["-a"] if problem.enumerates else []
        command = ["fzn-gecode", "-s", "-time", str(round(seconds * 1000)), *flags, str(flat)]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    solved = "----------" in output
    is_complete = "==========" in output or "=====UNSATISFIABLE" in output
    objectives = re.findall(rf"^{goal[1]} = (-?\d+);", output, re.MULTILINE) if goal else []
    return Outcome(
        ms=1000 * float(re.findall(r"solveTime=([\d.e+-]+)", output)[0]),
        proved=is_complete or (solved and not goal and not problem.enumerates),
        solved=solved,
        objective=int(objectives[-1]) if objectives else None,
    )

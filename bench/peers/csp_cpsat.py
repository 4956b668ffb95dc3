"""CP-SAT on one thread. Reads {family, data, seconds, settings}; writes {ms, proved, objective}.

Each model uses the constraints that CP-SAT is best at. Building it is not timed.
"""

import json
import sys
from collections.abc import Iterable, Sequence
from types import SimpleNamespace as Data
from typing import Any

from ortools.sat.python import cp_model

Model = Any


def integers(m: Model, count: int, most: int, least: int = 0) -> list[Any]:
    return [m.NewIntVar(least, most, "") for _ in range(count)]


def booleans(m: Model, count: int) -> list[Any]:
    return [m.NewBoolVar("") for _ in range(count)]


def choices(m: Model, count: int, options: int) -> list[list[Any]]:
    rows = [booleans(m, options) for _ in range(count)]
    for row in rows:
        m.AddExactlyOne(row)
    return rows


def dot(weights: Iterable[int], terms: Iterable[Any]) -> Any:
    return sum(weight * term for weight, term in zip(weights, terms))


def column(rows: Sequence[Sequence[Any]], index: int) -> list[Any]:
    return [row[index] for row in rows]


def task(m: Model, start: Any, duration: int) -> Any:
    return m.NewFixedSizeIntervalVar(start, duration, "")


def minimise_latest(m: Model, ends: list[Any], horizon: int) -> None:
    latest = m.NewIntVar(0, horizon, "")
    m.AddMaxEquality(latest, ends)
    m.Minimize(latest)


def colour(m: Model, d: Data) -> None:
    x = integers(m, d.n, d.colours - 1)
    for a, b in d.edges:
        m.Add(x[a] != x[b])


def quasigroup(m: Model, d: Data) -> list[list[Any]]:
    cell = [[m.NewIntVar(v or 1, v or d.n, "") for v in row] for row in d.given]
    for i in range(d.n):
        m.AddAllDifferent(cell[i])
        m.AddAllDifferent(column(cell, i))
    return cell


def sudoku(m: Model, d: Data) -> None:
    cell = quasigroup(m, d)
    for box in range(9):
        m.AddAllDifferent(cell[box // 3 * 3 + i // 3][box % 3 * 3 + i % 3] for i in range(9))


def magic(m: Model, d: Data) -> None:
    cell = [integers(m, d.n, d.n**2, 1) for _ in range(d.n)]
    m.AddAllDifferent(sum(cell, []))
    diagonals = [[cell[i][i] for i in range(d.n)], [cell[i][-1 - i] for i in range(d.n)]]
    for line in cell + [column(cell, i) for i in range(d.n)] + diagonals:
        m.Add(sum(line) == d.total)


def queens(m: Model, d: Data) -> None:
    q = integers(m, d.n, d.n - 1)
    for slope in (-1, 0, 1):
        m.AddAllDifferent(q[i] + slope * i for i in range(d.n))


def golomb(m: Model, d: Data) -> None:
    mark = integers(m, d.n, d.n**2)
    gap = {(i, j): m.NewIntVar(1, d.n**2, "") for j in range(d.n) for i in range(j)}
    for (i, j), length in gap.items():
        m.Add(length == mark[j] - mark[i])
    m.Add(mark[0] == 0)
    m.AddAllDifferent(gap.values())
    m.Add(gap[0, 1] < gap[d.n - 2, d.n - 1])
    m.Minimize(mark[-1])


def jobshop(m: Model, d: Data) -> None:
    start = [integers(m, d.machines, d.horizon) for _ in range(d.jobs)]
    on: list[list[Any]] = [[] for _ in range(d.machines)]
    for j in range(d.jobs):
        for k in range(d.machines):
            on[d.machine[j][k]].append(task(m, start[j][k], d.duration[j][k]))
            if k > 0:
                m.Add(start[j][k - 1] + d.duration[j][k - 1] <= start[j][k])
    for tasks in on:
        m.AddNoOverlap(tasks)
    minimise_latest(m, [start[j][-1] + d.duration[j][-1] for j in range(d.jobs)], d.horizon)


def rcpsp(m: Model, d: Data) -> None:
    start = integers(m, d.n, d.horizon)
    for a, b in d.before:
        m.Add(start[a] + d.duration[a] <= start[b])
    tasks = [task(m, s, length) for s, length in zip(start, d.duration)]
    for demand, capacity in zip(d.demand, d.capacity):
        m.AddCumulative(tasks, demand, capacity)
    minimise_latest(m, [s + length for s, length in zip(start, d.duration)], d.horizon)


def arcs_between(m: Model, distance: list[list[int]]) -> list[tuple[int, int, Any]]:
    places = range(len(distance))
    arcs = [(i, j, m.NewBoolVar("")) for i in places for j in places if i != j]
    m.Minimize(sum(distance[i][j] * taken for i, j, taken in arcs))
    return arcs


def tour(m: Model, d: Data) -> None:
    m.AddCircuit(arcs_between(m, d.distance))


def routing(m: Model, d: Data) -> None:
    parcels = d.parcels[d.vans - 1 :]
    arcs = arcs_between(m, d.km)
    load = [m.NewIntVar(own, d.capacity, "") for own in parcels]
    m.AddMultipleCircuit(arcs)
    m.Add(sum(taken for i, _, taken in arcs if i == 0) <= d.vans)
    for i, j, taken in arcs:
        if i > 0 and j > 0:
            m.Add(load[j] >= load[i] + parcels[j]).OnlyEnforceIf(taken)


def knapsack(m: Model, d: Data) -> None:
    take = booleans(m, d.n)
    for weight, room in zip(d.weight, d.room):
        m.Add(dot(weight, take) <= room)
    m.Maximize(dot(d.profit, take))


def packing(m: Model, d: Data) -> None:
    inside, used = choices(m, d.n, d.bins), booleans(m, d.bins)
    for b in range(d.bins):
        m.Add(dot(d.size, column(inside, b)) <= d.room * used[b])
    m.Minimize(sum(used))


def assignment(m: Model, d: Data) -> None:
    given = choices(m, d.n, d.agents)
    for a in range(d.agents):
        m.Add(dot(column(d.need, a), column(given, a)) <= d.room[a])
    m.Minimize(sum(map(dot, d.cost, given)))


def roster(m: Model, d: Data) -> None:
    shift = [choices(m, d.days, 4) for _ in range(d.nurses)]
    cost = sum(weight * (1 - shift[n][day][0]) for n, day, weight in d.wishes)
    for day in range(d.days):
        for k in range(3):
            m.Add(sum(own[day][k + 1] for own in shift) == d.need[k][day])
    for n, day in d.leave:
        m.Add(shift[n][day][0] == 1)
    for own, dislike in zip(shift, d.night_dislike):
        off, early, late, night = (column(own, k) for k in range(4))
        m.AddLinearConstraint(d.days - sum(off), d.fewest, d.fewest + 1)
        m.Add(sum(night) <= d.most_nights)
        cost += dislike * sum(night)
        for day in range(d.days - 1):
            m.AddBoolOr([night[day].Not(), night[day + 1], off[day + 1]])
            m.AddBoolOr([late[day].Not(), early[day + 1].Not()])
        for day in range(d.days - 4):
            m.AddBoolOr(off[day : day + 5])
        for day in range(5, d.days - 1, 7):
            split = m.NewBoolVar("")
            m.AddBoolOr([split, off[day], off[day + 1].Not()])
            m.AddBoolOr([split, off[day].Not(), off[day + 1]])
            cost += 3 * split
    m.Minimize(cost)


def cars(m: Model, d: Data) -> None:
    car = choices(m, d.n, d.kinds)
    for k in range(d.kinds):
        m.Add(sum(column(car, k)) == d.wanted[k])
    for has, most, span in zip(d.has, d.most, d.span):
        option = booleans(m, d.n)
        for i in range(d.n):
            m.Add(option[i] == dot(has, car[i]))
        for i in range(d.n - span + 1):
            m.Add(sum(option[i : i + span]) <= most)


def tables(m: Model, d: Data) -> None:
    x = integers(m, d.n, d.values - 1)
    for scope, rows in zip(d.scope, d.rows):
        m.AddAllowedAssignments([x[i] for i in scope], rows)


def cover(m: Model, d: Data) -> None:
    pick = booleans(m, d.n)
    for sets in d.met_by:
        m.AddBoolOr(pick[s] for s in sets)
    m.Minimize(dot(d.cost, pick))


def warehouses(m: Model, d: Data) -> None:
    supplies, used = choices(m, d.n, d.sites), booleans(m, d.sites)
    for w in range(d.sites):
        m.Add(dot(d.demand, column(supplies, w)) <= d.room[w] * used[w])
        for link in column(supplies, w):
            m.AddImplication(link, used[w])
    m.Minimize(dot(d.rent, used) + sum(map(dot, d.cost, supplies)))


def openshop(m: Model, d: Data) -> None:
    start = [integers(m, d.n, d.horizon) for _ in range(d.n)]
    tasks = [[task(m, *step) for step in zip(*job)] for job in zip(start, d.duration)]
    for i in range(d.n):
        m.AddNoOverlap(tasks[i])
        m.AddNoOverlap(column(tasks, i))
    ends = [s + length for job in zip(start, d.duration) for s, length in zip(*job)]
    minimise_latest(m, ends, d.horizon)


def exams(m: Model, d: Data) -> None:
    at, close = choices(m, d.n, d.periods), booleans(m, len(d.shared))
    for p in range(d.periods):
        m.Add(sum(column(at, p)) <= d.rooms)
        for (a, b, _), is_close in zip(d.shared, close):
            m.AddBoolOr([at[a][p].Not(), at[b][p].Not()])
            for q in {p - 1, p + 1} & set(range(d.periods)):
                m.AddBoolOr([at[a][p].Not(), at[b][q].Not(), is_close])
    m.Minimize(dot(column(d.shared, 2), close))


def tardiness(m: Model, d: Data) -> None:
    start = [m.NewIntVar(release, d.horizon, "") for release in d.release]
    late = integers(m, d.n, 2 * d.horizon)
    m.AddNoOverlap(task(m, *job) for job in zip(start, d.duration))
    for j in range(d.n):
        m.Add(late[j] >= start[j] + d.duration[j] - d.due[j])
    m.Minimize(dot(d.price, late))


def layout(m: Model, d: Data) -> None:
    place = integers(m, d.n, d.n - 1)
    m.AddAllDifferent(place)
    rows = [(i, j, d.km[i][j]) for i in range(d.n) for j in range(d.n) if i != j]
    apart = integers(m, len(d.traffic), max(max(row) for row in d.km))
    for (a, b, _), km in zip(d.traffic, apart):
        m.AddAllowedAssignments([place[a], place[b], km], rows)
    m.Minimize(dot(column(d.traffic, 2), apart))


def crossword(m: Model, d: Data) -> None:
    letter = [integers(m, d.n, 25) for _ in range(d.n)]
    for i in range(d.n):
        m.AddAllowedAssignments(letter[i], d.words)
        m.AddAllowedAssignments(column(letter, i), d.words)
    m.Add(letter[0][1] != letter[1][0])


def main() -> None:
    request = json.load(sys.stdin)
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    globals()[request["family"]](model, Data(**request["data"]))
    settings = request["settings"] | {"num_workers": 1, "max_time_in_seconds": request["seconds"]}
    for name, value in settings.items():
        setattr(solver.parameters, name, value)
    status = solver.Solve(model)
    is_solved = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    answer = {
        "ms": solver.WallTime() * 1000,
        "proved": status in (cp_model.OPTIMAL, cp_model.INFEASIBLE),
        "solved": is_solved,
        "objective": round(solver.ObjectiveValue()) if is_solved and model.HasObjective() else None,
    }
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()

"""Seeded generators of constraint problems, each modelled the way a user would first write it.

A generator returns a `csp` model. The peers build their own models from its `constants`.
"""

import itertools
import math
from random import Random
from typing import Any

from harness import Json


def model(constants: Json, variables: Json, constraints: list[Any], **objective: str) -> Json:
    return {
        "type": "csp",
        "constants": constants,
        "variables": variables,
        "constraints": constraints,
        **objective,
    }


def each(clauses: str, require: str, **more: str) -> Json:
    return {"for": clauses.split("; "), "require": require, **more}


def integers(shape: Any, most: Any) -> Json:
    return {"shape": shape, "min": 0, "max": most}


def matrix(random: Random, rows: int, columns: int, least: int, most: int) -> list[list[int]]:
    return [[random.randint(least, most) for _ in range(columns)] for _ in range(rows)]


def total_of(rows: list[list[int]]) -> int:
    return sum(sum(row) for row in rows)


def distances(random: Random, count: int) -> list[list[int]]:
    points = matrix(random, count, 2, 0, 100)
    return [[round(math.dist(a, b)) for b in points] for a in points]


def knapsack(random: Random, n: int, limits: int) -> Json:
    """Several limits, and profits that follow the weights (Chu and Beasley's recipe)."""
    weight = matrix(random, limits, n, 1, 1000)
    profit = [sum(column) // limits + random.randint(0, 500) for column in zip(*weight)]
    return model(
        {"n": n, "weight": weight, "room": [sum(row) // 2 for row in weight], "profit": profit},
        {"take": {"shape": "n", "type": "bool"}},
        [each("k in range(len(room))", "sum(weight[k][i] * take[i] for i in range(n)) <= room[k]")],
        maximize="sum(profit[i] * take[i] for i in range(n))",
    )


def packing(random: Random, n: int) -> Json:
    """The fewest bins of 150 for items of 20 to 100."""
    size = [random.randint(20, 100) for _ in range(n)]
    return model(
        {"n": n, "bins": sum(size) // 150 + 4, "room": 150, "size": size},
        {"bin": integers("n", "bins - 1")},
        [each("b in range(bins)", "sum(size[i] * (bin[i] == b) for i in range(n)) <= room")],
        minimize="max(bin) + 1",
    )


def assignment(random: Random, n: int, agents: int) -> Json:
    """Jobs for agents of limited capacity (Martello and Toth's type C)."""
    need = matrix(random, n, agents, 5, 25)
    room = [int(0.8 * sum(column) / agents) for column in zip(*need)]
    cost = matrix(random, n, agents, 10, 50)
    return model(
        {"n": n, "agents": agents, "need": need, "room": room, "cost": cost},
        {"agent": integers("n", "agents - 1")},
        [
            each(
                "a in range(agents)",
                "sum(need[j][a] * (agent[j] == a) for j in range(n)) <= room[a]",
            )
        ],
        minimize="sum(cost[j][agent[j]] for j in range(n))",
    )


def roster(random: Random, nurses: int, days: int) -> Json:
    """Early, late and night shifts to cover, rules of rest, and wishes for days off."""
    shares = [0.28, 0.16, 0.13]
    need = [
        [max(1, round(nurses * share * (0.7 if d % 7 >= 5 else 1))) for d in range(days)]
        for share in shares
    ]
    mean = total_of(need) // nurses
    wishes = [
        [n, d, random.randint(1, 5)]
        for n in range(nurses)
        for d in range(days)
        if random.random() < (0.5 if d % 7 >= 4 else 0.15)
    ]
    constants = {
        "nurses": nurses,
        "days": days,
        "duties": ["early", "late", "night"],
        "need": need,
        "leave": [[n, random.randrange(days)] for n in range(nurses)],
        "wishes": wishes,
        "night_dislike": [random.randint(0, 4) for _ in range(nurses)],
        "fewest": mean,
        "most_nights": 2 * days // 7,
    }
    every_night = "n in range(nurses); d in range(days - 1)"
    return model(
        constants,
        {"shift": {"shape": ["nurses", "days"], "values": ["off", "early", "late", "night"]}},
        [
            each(
                "k in range(3); d in range(days)",
                "sum(shift[n][d] == duties[k] for n in range(nurses)) == need[k][d]",
            ),
            each("a in leave", "not works(a[0], a[1])"),
            each(
                "n in range(nurses)",
                "fewest <= sum(works(n, d) for d in range(days)) <= fewest + 1",
            ),
            each("n in range(nurses)", "nights(n) <= most_nights"),
            each(every_night, "shift[n][d] != 'night' or shift[n][d + 1] in ['night', 'off']"),
            each(every_night, "not (shift[n][d] == 'late' and shift[n][d + 1] == 'early')"),
            each(
                "n in range(nurses); d in range(days - 4)",
                "not all(works(n, d + k) for k in range(5))",
            ),
        ],
        minimize="sum(w[2] * works(w[0], w[1]) for w in wishes)"
        " + 3 * sum(works(n, d) != works(n, d + 1)"
        " for n in range(nurses) for d in range(5, days - 1, 7))"
        " + sum(night_dislike[n] * nights(n) for n in range(nurses))",
    ) | {
        "define": {
            "works(n, d)": "shift[n][d] != 'off'",
            "nights(n)": "sum(shift[n][d] == 'night' for d in range(days))",
        }
    }


def routing(random: Random, customers: int, vans: int) -> Json:
    """Vans of one capacity. The tour passes the depot once for each van."""
    parcels = [random.randint(1, 9) for _ in range(customers)]
    constants = {
        "vans": vans,
        "stops": vans + customers,
        "capacity": math.ceil(1.15 * sum(parcels) / vans),
        "place": [0] * vans + list(range(1, customers + 1)),
        "parcels": [0] * vans + parcels,
        "km": distances(random, customers + 1),
    }
    return model(
        constants,
        {"then": integers("stops", "stops - 1"), "load": integers("stops", "capacity")},
        [
            "circuit(then)",
            each("v in range(vans)", "load[v] == 0"),
            each(
                "i in range(stops)", "then[i] < vans or load[then[i]] == load[i] + parcels[then[i]]"
            ),
        ],
        minimize="sum(km[place[i]][place[then[i]]] for i in range(stops))",
    )


def cars(random: Random, n: int) -> Json:
    """An assembly line on which at most p cars in any q may have an option. One order is known."""
    limits = [(1, 2), (2, 3), (1, 3), (2, 5), (1, 5)]
    line: list[tuple[int, ...]] = []
    for _ in range(n):
        fits = [sum(car[o] for car in line[1 - q :]) < p for o, (p, q) in enumerate(limits)]
        line.append(tuple(int(fit and random.random() < 0.8) for fit in fits))
    kinds = sorted(set(line))
    constants = {
        "n": n,
        "kinds": len(kinds),
        "wanted": [line.count(kind) for kind in kinds],
        "has": [list(option) for option in zip(*kinds)],
        "most": [p for p, _ in limits],
        "span": [q for _, q in limits],
    }
    return model(
        constants,
        {"car": integers("n", "kinds - 1")},
        [
            each("k in range(kinds)", "sum(car[i] == k for i in range(n)) == wanted[k]"),
            each(
                "o in range(len(most)); i in range(n - span[o] + 1)",
                "sum(has[o][car[i + j]] for j in range(span[o])) <= most[o]",
            ),
        ],
    )


def tables(random: Random, n: int, values: int, count: int) -> Json:
    """Random relations of four variables, so tight that about one solution is expected."""
    tuples = list(itertools.product(range(values), repeat=4))
    size = round(len(tuples) * values ** (-n / count))
    scope = [random.sample(range(n), 4) for _ in range(count)]
    rows = [[list(row) for row in random.sample(tuples, size)] for _ in range(count)]
    return model(
        {"n": n, "values": values, "scope": scope, "rows": rows},
        {"x": integers("n", "values - 1")},
        [each("c in range(len(scope))", "table([x[i] for i in scope[c]], rows[c])")],
    )


def colour(random: Random, n: int, edges: int, colours: int) -> Json:
    """A random graph, with about as many edges as can still be coloured."""
    pairs = sorted(random.sample(list(itertools.combinations(range(n), 2)), edges))
    return model(
        {"n": n, "colours": colours, "edges": [list(pair) for pair in pairs]},
        {"colour": integers("n", "colours - 1")},
        [each("a, b in edges", "colour[a] != colour[b]")],
    )


def latin_square(random: Random, n: int) -> list[list[int]]:
    """Each row is a random matching of the columns to the values that they still lack."""

    def match(column: int, taker: dict[int, int], seen: set[int]) -> bool:
        for value in random.sample(lacking[column], len(lacking[column])):
            if value not in seen:
                seen.add(value)
                if value not in taker or match(taker[value], taker, seen):
                    taker[value] = column
                    return True
        return False

    lacking = [list(range(1, n + 1)) for _ in range(n)]
    rows = []
    for _ in range(n):
        taker: dict[int, int] = {}
        for column in range(n):
            match(column, taker, set())
        rows.append(sorted(taker, key=taker.__getitem__))
        for value, column in taker.items():
            lacking[column].remove(value)
    return rows


def quasigroup(random: Random, n: int, holes: int) -> Json:
    """A Latin square to complete, with so many holes in each row and column."""
    rows = zip(latin_square(random, n), latin_square(random, n))
    given = [[0 if mark <= holes else value for value, mark in zip(*row)] for row in rows]
    return model(
        {"n": n, "given": given},
        {"cell": {"shape": ["n", "n"], "min": 1, "max": "n"}},
        [
            each("r in range(n); c in range(n)", "given[r][c] == 0 or cell[r][c] == given[r][c]"),
            each("r in range(n)", "all_different(cell[r])"),
            each("c in range(n)", "all_different(cell[r][c] for r in range(n))"),
        ],
    )


def jobshop(random: Random, jobs: int, machines: int) -> Json:
    duration = matrix(random, jobs, machines, 1, 99)
    constants = {
        "jobs": jobs,
        "machines": machines,
        "horizon": total_of(duration),
        "machine": [random.sample(range(machines), machines) for _ in range(jobs)],
        "duration": duration,
    }
    steps = "[j][k] for j in range(jobs) for k in range(machines) if machine[j][k] == m"
    return model(
        constants,
        {"start": integers(["jobs", "machines"], "horizon")},
        [
            each(
                "j in range(jobs); k in range(machines - 1)",
                "start[j][k] + duration[j][k] <= start[j][k + 1]",
            ),
            each("m in range(machines)", f"no_overlap([start{steps}], [duration{steps}])"),
        ],
        minimize="max(start[j][machines - 1] + duration[j][machines - 1] for j in range(jobs))",
    )


def cover(random: Random, needs: int, n: int) -> Json:
    """The cheapest sets that together meet every need."""
    met_by = [random.sample(range(n), n // 20) for _ in range(needs)]
    return model(
        {"n": n, "met_by": met_by, "cost": [random.randint(1, 100) for _ in range(n)]},
        {"pick": {"shape": "n", "type": "bool"}},
        [each("sets in met_by", "any(pick[s] for s in sets)")],
        minimize="sum(cost[s] * pick[s] for s in range(n))",
    )


def warehouses(random: Random, sites: int, n: int) -> Json:
    """Which warehouses of limited capacity to open, and which supplies each shop."""
    km = distances(random, sites + n)
    demand = [random.randint(5, 35) for _ in range(n)]
    constants = {
        "sites": sites,
        "n": n,
        "demand": demand,
        "room": [int(sum(demand) / sites * random.uniform(2, 4)) for _ in range(sites)],
        "rent": [random.randint(300, 700) for _ in range(sites)],
        "cost": [[km[sites + c][w] * demand[c] // 10 for w in range(sites)] for c in range(n)],
    }
    return model(
        constants,
        {"supplier": integers("n", "sites - 1"), "used": {"shape": "sites", "type": "bool"}},
        [
            each("c in range(n)", "used[supplier[c]]"),
            each(
                "w in range(sites)",
                "sum(demand[c] * (supplier[c] == w) for c in range(n)) <= room[w]",
            ),
        ],
        minimize="sum(rent[w] * used[w] for w in range(sites))"
        " + sum(cost[c][supplier[c]] for c in range(n))",
    )


def openshop(random: Random, n: int) -> Json:
    """Each job visits each machine, in any order. Written with `or`, not `no_overlap`."""
    duration = matrix(random, n, n, 40, 60)
    pairs = "a in range(n); b in range(n); c in range(b)"
    apart = "start{0} + duration{0} <= start{1} or start{1} + duration{1} <= start{0}"
    return model(
        {"n": n, "duration": duration, "horizon": total_of(duration)},
        {"start": integers(["n", "n"], "horizon")},
        [
            each(pairs, apart.format("[a][b]", "[a][c]")),
            each(pairs, apart.format("[b][a]", "[c][a]")),
        ],
        minimize="max(start[j][m] + duration[j][m] for j in range(n) for m in range(n))",
    )


def exams(random: Random, n: int, periods: int) -> Json:
    """Exams that share students must not clash, and had better not follow each other."""
    pairs = itertools.combinations(range(n), 2)
    shared = [[a, b, random.randint(1, 9)] for a, b in pairs if random.random() < 0.35]
    return model(
        {"n": n, "periods": periods, "rooms": n // periods + 1, "shared": shared},
        {"period": integers("n", "periods - 1")},
        [
            each("a, b, students in shared", "period[a] != period[b]"),
            each("p in range(periods)", "sum(period[e] == p for e in range(n)) <= rooms"),
            each("a, b, students in shared", "abs(period[a] - period[b]) > 1", penalty="students"),
        ],
    )


def tardiness(random: Random, n: int) -> Json:
    """Jobs on one machine, with release times, due times and a price for lateness."""
    duration = [random.randint(1, 30) for _ in range(n)]
    total = sum(duration)
    release = [random.randint(0, total // 2) for _ in range(n)]
    constants = {
        "n": n,
        "horizon": 2 * total,
        "duration": duration,
        "release": release,
        "due": [r + d + random.randint(0, total // 4) for r, d in zip(release, duration)],
        "price": [random.randint(1, 10) for _ in range(n)],
    }
    return model(
        constants,
        {"start": integers("n", "horizon")},
        [each("j in range(n)", "start[j] >= release[j]"), "no_overlap(start, duration)"],
        minimize="sum(price[j] * max(0, start[j] + duration[j] - due[j]) for j in range(n))",
    )


def layout(random: Random, n: int) -> Json:
    """Quadratic assignment: departments with traffic between them, and a place for each."""
    pairs = itertools.combinations(range(n), 2)
    traffic = [[a, b, random.randint(1, 9)] for a, b in pairs if random.random() < 0.5]
    return model(
        {"n": n, "traffic": traffic, "km": distances(random, n)},
        {"place": integers("n", "n - 1")},
        ["all_different(place)"],
        minimize="sum(trips * km[place[a]][place[b]] for a, b, trips in traffic)",
    )


def crossword(random: Random, n: int, count: int) -> Json:
    """A square whose rows and columns are all words of a made-up language."""
    frequency = [1 / (rank + 2) for rank in range(26)]
    words = {tuple(random.choices(range(26), frequency, k=n)) for _ in range(count)}
    return model(
        {"n": n, "words": [list(word) for word in sorted(words) if len(set(word)) == n]},
        {"letter": integers(["n", "n"], 25)},
        [
            each("r in range(n)", "table(letter[r], words)"),
            each("c in range(n)", "table([letter[r][c] for r in range(n)], words)"),
            "letter[0][1] != letter[1][0]",
        ],
    )

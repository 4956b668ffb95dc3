"""Routes on grids and roads, against Boost.Graph, Warthog, RoutingKit, pandana and plain C.

Usage: search.py [--full] [grids | roads | named | large]...
Every answer, ours and the peers', is checked against the published length where there is one.
"""

import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import harness
import search_named
from harness import FULL, Daemon, Json, heading, row
from search_maps import (
    MAPS,
    PASSES,
    Map,
    Network,
    Query,
    draw_queries,
    make_streets,
    read_campo_grande,
    read_map,
)

PEERS = harness.ROOT / "bench" / "peers"
SAMPLE = 300 if FULL else 40  # queries, where each takes milliseconds


@dataclass
class Timing:
    solve_ms: float
    round_trip_ms: float


def check(who: str, costs: list[float], queries: list[Query]) -> None:
    for cost, query in zip(costs, queries, strict=True):
        if not math.isclose(cost, query.length, rel_tol=1e-5, abs_tol=1e-9):
            sys.exit(f"{who} gives {cost} for {query}")


def sample(queries: list[Query]) -> list[Query]:
    return queries[:: max(1, len(queries) // SAMPLE)]


def bodies_of(model: Json | str, queries: list[Query], **fields: Any) -> list[bytes]:
    head = json.dumps({"model": model, **fields})[:-1]
    return [f'{head}, "start": {q.start}, "goal": {q.goal}}}'.encode() for q in queries]


def check_results(results: list[Json], queries: list[Query]) -> None:
    if any(result["status"] not in ("optimal", "infeasible") for result in results):
        sys.exit("solverd left a query unproved")
    check("solverd", [result.get("cost", -1) for result in results], queries)


def ask(server: Daemon, model: Json | str, queries: list[Query], **fields: Any) -> Timing:
    """One request at a time, each for the whole route."""
    solve_ms, round_trip_ms, results = [], [], []
    for body in bodies_of(model, queries, **fields):
        reply = server.post("search", body)
        solve_ms.append(reply.solve_ms)
        round_trip_ms.append(reply.round_trip_ms)
        results.append({key: reply.json[key] for key in ("status", "cost") if key in reply.json})
    check_results(results, queries)
    return Timing(fmean(solve_ms), fmean(round_trip_ms))


def ask_for_detours(server: Daemon, model: str, queries: list[Query]) -> float:
    """Each query avoids the middle of its own best route, so that no index can answer it."""
    requests, detours = [], []
    for query in queries:
        request = {"model": model, "start": query.start, "goal": query.goal}
        between = server.post("search", request).json.get("states", [])[1:-1]
        requests.append(request | {"avoid": between[len(between) // 2 :][:1]})
        textbook = server.post("search", requests[-1] | {"algorithm": "astar"}).json
        detours.append(Query(query.start, query.goal, textbook.get("cost", -1)))

    def ask_all() -> float:
        replies = [server.post("search", request) for request in requests]
        check_results([reply.json for reply in replies], detours)
        return fmean(reply.solve_ms for reply in replies)

    return harness.best_of(PASSES, ask_all)


def ask_without_index(model: Json, queries: list[Query]) -> float:
    with harness.daemon("--index-time-ms", "0") as server:
        return ask_repeatedly(server, server.store(model), queries)


def ask_repeatedly(server: Daemon, model: str, queries: list[Query], **fields: Any) -> float:
    return harness.best_of(PASSES, lambda: ask(server, model, queries, **fields).solve_ms)


def learn_lengths(server: Daemon, model: str, queries: list[Query]) -> None:
    """Where none is published, the length to match is that of the textbook A*."""
    bodies = bodies_of(model, queries, algorithm="astar", limits={"time_ms": 60_000})
    for query, body in zip(queries, bodies):
        query.length = server.post("search", body).json.get("cost", -1)


def store(server: Daemon, case: str, model: Json | bytes) -> str:
    reply = server.post("models", model)
    row(f"{case}: storing", reply.round_trip_ms / 1000, "s")
    return str(reply.json["id"])


def compile_peer(name: str, *flags: str) -> Path | None:
    source, program = PEERS / f"{name}.cpp", harness.CACHE / name
    compiler = harness.packaged_peer("g++")
    changed = max(source.stat().st_mtime, (PEERS / "search_task.h").stat().st_mtime)
    if compiler and not (program.exists() and program.stat().st_mtime > changed):
        program.parent.mkdir(parents=True, exist_ok=True)
        options = ["-O3", "-march=native", "-DNDEBUG", "-std=c++17", "-o", str(program)]
        if subprocess.run([compiler, *options, str(source), *flags]).returncode:
            harness.skip(name, "it does not compile")
            return None
    return program if compiler else None


def run_peer(
    program: Path | None, network: Network, queries: list[Query], passes: int = 1, *arguments: str
) -> float | None:
    if not program:
        return None
    lines = [
        (network.nodes, len(network.arcs), len(queries), passes, network.metric),
        *network.arcs,
        *(network.points or []),
        *((query.start, query.goal) for query in queries),
    ]
    task = "\n".join(" ".join(map(str, line)) for line in lines)
    ms, *costs = map(
        float, subprocess.check_output([program, *arguments], input=task, text=True).split()
    )
    check(program.name, costs, queries)
    return ms


def boost_on_grid(rows: list[str], queries: list[Query]) -> float | None:
    cells = [(x, y) for y, line in enumerate(rows) for x, cell in enumerate(line) if cell in ".SG"]
    number = {cell: index for index, cell in enumerate(cells)}
    moves = [(dx, dy, math.hypot(dx, dy)) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
    arcs = [
        (node, number[x + dx, y + dy], cost)
        for node, (x, y) in enumerate(cells)
        for dx, dy, cost in moves
        if (x + dx, y + dy) in number and (x + dx, y) in number and (x, y + dy) in number
    ]
    numbered = [
        Query(number[q.start[0], q.start[1]], number[q.goal[0], q.goal[1]], q.length)
        for q in queries
    ]
    return run_peer(
        compile_peer("search_boost"), Network(len(cells), arcs, "octile", cells), numbered, PASSES
    )


def warthog(map_text: str, scenario_lines: list[str]) -> tuple[str, float | None]:
    """The fastest of its algorithms on this map. It returns jump points, not every step."""
    program = harness.built_peer("warthog-jps/build/warthog-jps")
    if not program:
        return "", None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "map").write_text(map_text)

        def run(algorithm: str, lines: list[str]) -> float:
            Path(folder, "scen").write_text("\n".join(["version 1", *lines]) + "\n")
            command = [
                str(program),
                "--alg",
                algorithm,
                "--map",
                "map",
                "--scen",
                "scen",
                "--checkopt",
            ]
            table = subprocess.check_output(
                command, cwd=folder, text=True, stderr=subprocess.DEVNULL
            )
            return fmean(float(line.split("\t")[7]) for line in table.splitlines()[1:]) / 1e6

        best = min(
            ("jps", "jps2", "jps+", "jps2+"),
            key=lambda name: min(run(name, scenario_lines[::20]) for _ in range(PASSES)),
        )
        first = run(best, scenario_lines)
        repeats = [run(best, scenario_lines) for _ in range(PASSES - 1) if first < 0.1 or FULL]
        return f"Warthog {best}", min([first, *repeats])


def grid(server: Daemon, family: str, found: Map) -> None:
    model, queries = found.model(), found.queries
    stored = store(server, family, model)
    row(
        f"{family}: stored, all {len(queries):,} scenarios",
        ask_repeatedly(server, stored, queries),
        "ms",
        *warthog(found.text, found.scenarios),
    )
    few = sample(queries)
    boost, ours = boost_on_grid(model["rows"], few), ask(server, stored, few)
    row(f"{family}: stored, round trip", ours.round_trip_ms, "ms", "Boost A*", boost)
    for case, ms in {
        "stored": ours.solve_ms,
        "inline, compiling included": ask(server, model, few).solve_ms,
        "a detour by `avoid`": ask_for_detours(server, stored, few),
        "by `astar`": ask_repeatedly(server, stored, few, algorithm="astar"),
    }.items():
        row(f"{family}: {case}", ms, "ms", "Boost A*", boost)


def grids() -> None:
    """The four usual maps, and any other of Moving AI's that is put beside them."""
    heading("Routes on grids: solve_ms a query")
    cases = {name: f"512x512 {family} map" for family, name in MAPS.items()}
    present = [path.name.split(".")[0] for path in harness.DATA_SETS.glob("search/*.map.gz")]
    for name in sorted({*cases, *present}):
        if found := read_map(name):
            with harness.daemon() as server:
                grid(server, cases.get(name, name), found)


def routingkit(network: Network, queries: list[Query]) -> float | None:
    library = harness.built_peer("RoutingKit/lib/libroutingkit.a")
    program = library and compile_peer(
        "search_routingkit", f"-I{library.parents[1]}/include", str(library)
    )
    return run_peer(program, network, queries, PASSES)


def pandana(network: Network, queries: list[Query]) -> float | None:
    pairs = [(query.start, query.goal) for query in queries]
    task = {"nodes": network.nodes, "arcs": network.arcs, "queries": pairs}
    answer = harness.run_python_peer("search_pandana.py", task)
    if not answer:
        return None
    check("pandana", answer["costs"], queries)
    return float(answer["ms"])


def road_by_search(server: Daemon, case: str, network: Network, queries: list[Query]) -> None:
    model = network.model()
    stored = server.store(model)
    program, peer = compile_peer("search_boost"), "Boost A*" if network.points else "Boost Dijkstra"
    boost = run_peer(program, network, queries, PASSES)
    for name, ms in {
        "stored with no index": ask_without_index(model, queries),
        "a detour by `avoid`": ask_for_detours(server, stored, queries),
        "by `astar`": ask_repeatedly(server, stored, queries, algorithm="astar"),
    }.items():
        row(f"{case}: {name}", ms, "ms", peer, boost)
    ours, building = ask(server, model, queries), run_peer(
        program, network, queries, PASSES, "build"
    )
    row(f"{case}: inline", ours.solve_ms, "ms", f"{peer}, building its graph", building)
    row(f"{case}: inline", ours.solve_ms, "ms", f"{peer}, graph already built", boost)


def road(server: Daemon, case: str, network: Network, queries: list[Query]) -> None:
    stored = store(server, case, Network(network.nodes, network.arcs).model())
    learn_lengths(server, stored, [query for query in queries if math.isnan(query.length)])
    ours = ask_repeatedly(server, stored, queries)
    row(f"{case}: stored", ours, "ms", "RoutingKit CH", routingkit(network, queries))
    row(f"{case}: stored", ours, "ms", "pandana CH", pandana(network, queries))
    road_by_search(server, case, Network(network.nodes, network.arcs), sample(queries))
    road_by_search(server, f"{case}, with coordinates", network, sample(queries))


def roads() -> None:
    heading("Routes on roads: solve_ms a query")
    generator = harness.seeded(1)
    with harness.daemon() as server:
        if found := read_campo_grande():
            road(server, "Campo Grande's roads", *found)
        network = make_streets(200, 120_000, generator)
        road(
            server, "a street grid of 40,000 nodes", network, draw_queries(network, 500, generator)
        )


def large_model(case: str, model: Json, ends: list[tuple[Any, Any]]) -> None:
    with harness.daemon() as server:
        stored = store(server, case, json.dumps(model, separators=(",", ":")).encode())
        queries = [Query(start, goal, math.nan) for start, goal in ends]
        learn_lengths(server, stored, queries)
        row(f"{case}: a query", ask(server, stored, queries).solve_ms, "ms")
        row(f"{case}: peak memory", server.peak_megabytes(), "MB")


def large() -> None:
    heading("Large models")
    generator = harness.seeded(2)
    network = make_streets(1000, 2_500_000, generator)
    ends = [(query.start, query.goal) for query in draw_queries(network, 5, generator)]
    large_model(
        "a million nodes, 2.5 million edges", {"type": "graph", "edges": network.arcs}, ends
    )
    cells = bytes(ord("#" if byte < 51 else ".") for byte in range(256))
    rows = ["." + generator.randbytes(4094).translate(cells).decode() + "." for _ in range(4096)]
    model = {"type": "grid", "rows": rows, "moves": 8}
    large_model(
        "4096x4096 grid, 20% walls", model, [([0, 0], [4095, 4095]), ([0, 2000], [4095, 1000])]
    )


PARTS = {"grids": grids, "roads": roads, "named": search_named.main, "large": large}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()

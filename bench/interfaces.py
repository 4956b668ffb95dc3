"""Every kind and model type: by each interface, at three sizes, and by each named algorithm.

    interfaces.py [routes|growth|algorithms|bulk|threads]
"""

import base64
import json
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

from harness import (
    BUILD,
    ROOT,
    Daemon,
    Json,
    best_of,
    daemon,
    figure,
    heading,
    row,
    run_python_peer,
)
from workloads import WORKLOADS

SMALL, LARGE = 25, 10_000
NAMED_TIME_MS = 200
BATCH_LINES = {SMALL: 200, LARGE: 3}


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def line(*cells: str | float) -> None:
    print(f"| {' | '.join(c if isinstance(c, str) else figure(c) for c in cells)} |", flush=True)


def call(server: Daemon, method: str, path: str, body: bytes = b"", **headers: str) -> bytes:
    server.connection.request(
        method, path, body, {k.replace("_", "-"): v for k, v in headers.items()}
    )
    return server.connection.getresponse().read()


def milliseconds(action: Callable[[], object]) -> float:
    def once() -> float:
        started = time.perf_counter()
        action()
        return (time.perf_counter() - started) * 1000

    return best_of(3, once)


def as_job(server: Daemon, kind: str, body: bytes) -> None:
    job = json.loads(call(server, "POST", f"/v1/{kind}", body, Prefer="respond-async"))
    assert b'"state":"done"' in call(server, "GET", f"/v1/jobs/{job['id']}", Prefer="wait=60")


def by_command(kind: str, body: bytes) -> None:
    subprocess.run(
        [BUILD / "solverd", "solve", kind, "-"], input=body, capture_output=True, check=True
    )


def routes(server: Daemon) -> None:
    table(
        "Milliseconds a request",
        "model",
        "size",
        "inline",
        "stored",
        "batch line",
        "job",
        "command",
    )
    for (kind, model), make in WORKLOADS.items():
        for size, lines in BATCH_LINES.items():
            request = make(size)
            body = json.dumps(request).encode()
            stored = json.dumps(request | {"model": server.store(request["model"])}).encode()
            assert server.post(kind, stored).json["stopped"] == "finished", (kind, model, size)
            post = partial(call, server, "POST", f"/v1/{kind}")
            batch = partial(post, b"\n".join([body] * lines), Content_Type="application/x-ndjson")
            line(
                f"{kind}, {model}",
                size,
                milliseconds(partial(post, body)),
                milliseconds(partial(post, stored)),
                milliseconds(batch) / lines,
                milliseconds(partial(as_job, server, kind, body)),
                milliseconds(partial(by_command, kind, body)),
            )


def growth(server: Daemon) -> None:
    phases = ("read", "compile", "solve", "write and send", "MB")
    table(
        f"Milliseconds at size {10 * LARGE:,}", "model", *phases, "time at a tenth", "MB at a tenth"
    )
    for (kind, model), make in WORKLOADS.items():
        tenth, whole = (
            min((server.post(kind, body) for _ in range(2)), key=lambda reply: reply.round_trip_ms)
            for body in (json.dumps(make(size)).encode() for size in (LARGE, 10 * LARGE))
        )
        stats = whole.json["stats"]
        line(
            f"{kind}, {model}",
            stats["read_ms"],
            stats["compile_ms"],
            stats["solve_ms"] - stats["compile_ms"],
            whole.round_trip_ms - stats["read_ms"] - stats["solve_ms"],
            stats["memory_mb"],
            f"1/{figure(whole.round_trip_ms / tenth.round_trip_ms)}",
            f"1/{figure(stats['memory_mb'] / tenth.json['stats']['memory_mb'])}",
        )


def with_inputs(server: Daemon, kind: str, name: str, request: Json) -> Json:
    """Adds what an algorithm needs beyond the model."""
    needed = {"policy_evaluation": "policy", "policy_extraction": "values"}.get(name)
    if needed:
        solved = server.post(kind, request).json
        request = request | {"states": solved["states"], needed: solved[needed]}
    return request | {"algorithm": name, "limits": {"time_ms": NAMED_TIME_MS}}


def algorithms(server: Daemon) -> None:
    title = (
        f"Named algorithms: `solve_ms` at size {SMALL} / {LARGE:,}; * is cut at {NAMED_TIME_MS} ms"
    )
    table(title, "model", "algorithms", "latest reply, ms past the limit")
    catalog = json.loads(call(server, "GET", "/v1/algorithms"))["algorithms"]
    for (kind, model), make in WORKLOADS.items():
        cells, latest = [], 0.0
        for entry in (a for a in catalog if a["kind"] == kind and model in a["models"]):
            times = []
            for size in (SMALL, LARGE):
                body = json.dumps(with_inputs(server, kind, entry["name"], make(size))).encode()
                started = time.perf_counter()
                text = call(server, "POST", f"/v1/{kind}", body)
                latest = max(latest, (time.perf_counter() - started) * 1000 - NAMED_TIME_MS)
                reply = json.loads(text)
                if "detail" in reply:
                    times.append("refused")
                else:
                    times.append(
                        "*" if reply["stopped"] == "time" else figure(reply["stats"]["solve_ms"])
                    )
            cells.append(f"{entry['name']} {' / '.join(times)}")
        line(f"{kind}, {model}", "; ".join(cells), latest)


def packed(rows: list[list[float]], types: str, layout: str) -> str:
    data = b"".join(struct.pack(layout, *one) for one in rows)
    return f"packed:{types}:{base64.b64encode(data).decode()}"


def bulk(server: Daemon) -> None:
    heading("Large inline requests, the whole round trip")
    size = 250_000
    named = WORKLOADS["search", "graph"](size)["model"]["edges"]
    edges = [[int(a[1:]), int(b[1:]), cost] for a, b, cost in named]
    edges += [[b, a, cost] for a, b, cost in edges]
    request = {"model": {"type": "graph", "edges": edges}, "start": 0, "goal": size - 1}
    peer = run_python_peer("search_scipy.py", request)
    for form, rows in (("plain", edges), ("packed", packed(edges, "i32,i32,u8", "<iiB"))):
        body = json.dumps(request | {"model": {"type": "graph", "edges": rows}}).encode()
        assert not peer or server.post("search", body).json["cost"] == peer["cost"]
        ours = milliseconds(partial(server.post, "search", body))
        row(f"a million edges, {form}", ours, "ms", "json + SciPy", peer["ms"] if peer else None)


def threads(server: Daemon) -> None:
    heading("Two threads")
    four = {"model": {"type": "mnk", "width": 7, "height": 6, "k": 4, "gravity": True}}
    mdp = WORKLOADS["mdp", "table"](200_000)
    mdp |= {"model": server.store(mdp["model"]), "omit": ["states", "values", "policy"]}
    cartpole = json.loads((ROOT / "api" / "examples" / "rl" / "cartpole.json").read_text())
    cases: list[tuple[str, str, Json]] = [
        ("a long Connect Four proof", "game", four | {"moves": [0, 2, 6, 0, 1]}),
        ("MCTS", "game", four | {"algorithm": "mcts", "limits": {"nodes": 1_000_000}}),
        ("value iteration", "mdp", mdp | {"algorithm": "value_iteration"}),
        ("CartPole by `genetic`", "rl", cartpole | {"algorithm": "genetic", "params": None}),
    ]
    for case, kind, request in cases:
        one, two = (
            min(server.post(kind, request | {"threads": count}).solve_ms for _ in range(2))
            for count in (1, 2)
        )
        row(case, two, "ms", "one thread", one)


def main() -> None:
    with daemon() as server:
        for part in (routes, growth, algorithms, bulk, threads):
            if sys.argv[1:] in ([], [part.__name__]):
                part(server)


if __name__ == "__main__":
    main()

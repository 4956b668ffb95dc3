"""Every kind, model type and algorithm through every interface; growth; large inline requests.

    interfaces.py [routes|growth|bulk] [KIND...]
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from harness import (
    BUILD,
    ROUND_TRIP,
    Daemon,
    Json,
    compare,
    daemon,
    figure,
    heading,
    line,
    packed,
    row,
    run_python_peer,
    table,
)
from workloads import FEATURES, UNSCALED, WORKLOADS

SMALL, LARGE = 25, 10_000
TIME_MS, LATEST_MS = 100, 50
QUICK_MS = 5  # a quicker request is timed three times, and sent as many lines of a batch
BATCH_LINES = 50
INTERFACES = ("inline", "stored", "batch line", "job", "command")
TAKE_FEATURES = ("approximate_td", "approximate_q", "least_squares", "policy_search", "genetic")


@dataclass
class Timing:
    ms: float
    result: Json


def call(server: Daemon, method: str, path: str, body: bytes = b"", **headers: str) -> bytes:
    server.connection.request(
        method, path, body, {k.replace("_", "-"): v for k, v in headers.items()}
    )
    return server.connection.getresponse().read()


def as_job(server: Daemon, kind: str, body: bytes) -> bytes:
    job = json.loads(call(server, "POST", f"/v1/{kind}", body, Prefer="respond-async"))
    return call(server, "GET", f"/v1/jobs/{job['id']}", Prefer="wait=60")


def by_command(kind: str, body: bytes) -> bytes:
    return subprocess.check_output([BUILD / "solverd", "solve", kind, "-"], input=body)


def timed(send: Callable[[], bytes], lines: int = 1) -> Timing:
    times: list[float] = []
    while not times or (len(times) < 3 and times[0] < QUICK_MS):
        started = time.perf_counter()
        text = send()
        times.append((time.perf_counter() - started) * 1000 / lines)
    reply = json.loads(text.splitlines()[0])
    assert "detail" not in reply, reply
    return Timing(min(times), reply.get("result", reply))


def by_each_interface(server: Daemon, kind: str, request: Json, model_id: str) -> list[Timing]:
    body = json.dumps(request).encode()
    post = partial(call, server, "POST", f"/v1/{kind}")
    inline = timed(partial(post, body))
    lines = BATCH_LINES if inline.ms < QUICK_MS else 1
    batch = partial(post, b"\n".join([body] * lines), Content_Type="application/x-ndjson")
    stored = timed(partial(post, json.dumps(request | {"model": model_id}).encode()))
    others = [
        timed(batch, lines),
        timed(partial(as_job, server, kind, body)),
        timed(partial(by_command, kind, body)),
    ]
    finished = [
        one.result | {"stats": None}
        for one in (inline, *others)
        if one.result["stopped"] == "finished"
    ]
    assert all(result == finished[0] for result in finished), (kind, request["algorithm"])
    return [inline, stored, *others]


def with_inputs(server: Daemon, kind: str, algorithm: str, request: Json) -> Json:
    """Adds what an algorithm needs beyond the model."""
    needed = {"policy_evaluation": "policy", "policy_extraction": "values"}.get(algorithm)
    if needed:
        solved = server.post(kind, request).json
        request = request | {"states": solved["states"], needed: solved[needed]}
    if kind == "rl" and algorithm in TAKE_FEATURES:
        request = request | {"features": FEATURES[request["model"]["type"]]}
    return request | {"algorithm": algorithm, "limits": {"time_ms": TIME_MS}}


def cell(timing: Timing) -> str:
    return figure(timing.ms) + ("*" if timing.result["stopped"] == "time" else "")


def routes(server: Daemon, kinds: list[str]) -> None:
    title = f"Milliseconds a request at size {SMALL} / {LARGE:,}; * was cut at {TIME_MS} ms"
    table(title, "model", "algorithm", "`solve_ms`", *INTERFACES)
    catalog = json.loads(call(server, "GET", "/v1/algorithms"))["algorithms"]
    latest = (0.0, "")
    for (kind, model), make in WORKLOADS.items():
        if kind not in kinds:
            continue
        requests = [make(SMALL), make(LARGE)]
        ids = [server.store(request["model"]) for request in requests]
        for name in (a["name"] for a in catalog if a["kind"] == kind and model in a["models"]):
            sizes = [
                by_each_interface(server, kind, with_inputs(server, kind, name, request), model_id)
                for request, model_id in zip(requests, ids)
            ]
            solving = " / ".join(figure(size[0].result["stats"]["solve_ms"]) for size in sizes)
            cells = (" / ".join(map(cell, pair)) for pair in zip(*sizes))
            line(f"{kind}, {model}", name, solving, *cells)
            latest = max(latest, *((size[0].ms, f"{name} on {model}") for size in sizes))
    heading("Punctuality")
    case = f"the latest reply to a limit of {TIME_MS} ms: {latest[1]}"
    row(case, latest[0], "ms", "what is promised", TIME_MS + LATEST_MS, aim=1)


def growth(server: Daemon, kinds: list[str]) -> None:
    """The aim is at most twenty times the time and the memory: caches take their toll."""
    phases = ("read", "compile", "solve", "write and send", "MB")
    title = (
        f"Milliseconds at size {10 * LARGE:,}; ratios are linear growth from {LARGE:,} over ours"
    )
    table(title, "model", *phases, "time", "memory")
    for (kind, model), make in WORKLOADS.items():
        if kind not in kinds:
            continue
        tenth, whole = (
            min((server.post(kind, body) for _ in range(3)), key=lambda reply: reply.round_trip_ms)
            for body in (json.dumps(make(size)).encode() for size in (LARGE, 10 * LARGE))
        )
        stats = whole.json["stats"]
        ratios = {
            "time": 10 * tenth.round_trip_ms / whole.round_trip_ms,
            "memory": 10 * tenth.json["stats"]["memory_mb"] / stats["memory_mb"],
        }
        line(
            f"{kind}, {model}",
            stats["read_ms"],
            stats["compile_ms"],
            stats["solve_ms"] - stats["compile_ms"],
            whole.round_trip_ms - stats["read_ms"] - stats["solve_ms"],
            stats["memory_mb"],
            *(
                ""
                if model in UNSCALED
                else compare(f"{kind}, {model}: {what} at ten times the size", "linear", ratio, 0.5)
                for what, ratio in ratios.items()
            ),
        )


def bulk(server: Daemon, kinds: list[str]) -> None:
    if "search" not in kinds:
        return
    heading("Large inline requests, the whole round trip")
    size = 250_000
    named = WORKLOADS["search", "graph"](size)["model"]["edges"]
    edges = [[int(a[1:]), int(b[1:]), cost] for a, b, cost in named]
    edges += [[b, a, cost] for a, b, cost in edges]
    request = {"model": {"type": "graph", "edges": edges}, "start": 0, "goal": size - 1}
    peer = run_python_peer("search_scipy.py", request)
    for form, rows in (("plain", edges), ("packed", packed(edges, "i32,i32,u8"))):
        body = json.dumps(request | {"model": {"type": "graph", "edges": rows}}).encode()
        replies = [server.post("search", body) for _ in range(3)]
        assert not peer or replies[0].json["cost"] == peer["cost"]
        ours, theirs = min(reply.round_trip_ms for reply in replies), peer["ms"] if peer else None
        row(f"a million edges, {form}", ours, "ms", "json + SciPy", theirs, aim=ROUND_TRIP)


def main() -> None:
    parts = [part for part in (routes, growth, bulk) if part.__name__ in sys.argv]
    every_kind = [kind for kind, _ in WORKLOADS]
    with daemon() as server:
        for part in parts or (routes, growth, bulk):
            part(server, [kind for kind in every_kind if kind in sys.argv] or every_kind)


if __name__ == "__main__":
    main()

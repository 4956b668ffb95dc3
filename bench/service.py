"""The daemon under load: small requests beside FastAPI and networkx, many connections, latency
with every worker busy, and two nodes beside one. It needs two cores to itself.

usage: service.py [throughput | connections | busy | scaling]
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time

from harness import THREADS, ROOT, Json, free_port, heading, packaged_peer, peer_python, row, skip
from nodes import ROMANIA, Server, endless, node, pinned, redis, require, running

WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = [==[%s]==]
local threads = {}
wrong = 0
function setup(thread) table.insert(threads, thread) end
%s
function done(summary, latency)
  local e = summary.errors
  print(string.format(
    '{"requests":%%d,"seconds":%%f,"broken":%%d,"refused":%%d,"wrong":%%d,"slowest_ms":%%f}',
    summary.requests, summary.duration / 1e6, e.connect + e.read + e.write + e.timeout, e.status,
    threads[1]:get("wrong"), latency.max / 1e3))
end
"""
CHECK_EACH_REPLY = """
function response(status, headers, body)
  if status ~= 503 and not body:find('"cost":418') then wrong = wrong + 1 end
end
"""


def load(server: Server, connections: int, seconds: int, check: str = "") -> Json:
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(WRK_SCRIPT % (json.dumps(ROMANIA), check))
        script.flush()
        command = f"wrk -t1 -c{connections} -d{seconds}s -s {script.name}".split()
        url = f"http://127.0.0.1:{server.port}/v1/search"
        before = server.cpu_seconds()
        output = subprocess.check_output(pinned([*command, url], 1))
    report: Json = json.loads(output.splitlines()[-1])
    require(not report["broken"] and not report["wrong"], f"wrk saw errors: {report}")
    report["rate"] = (report["requests"] - report["refused"]) / report["seconds"]
    report["cpu_us"] = (server.cpu_seconds() - before) * 1e6 / report["requests"]
    return report


def best_load(server: Server) -> Json:
    require(server.call("POST", "/v1/search", ROMANIA)[1]["cost"] == 418, "a wrong route")
    return max((load(server, 32, 2) for _ in range(3)), key=lambda report: float(report["rate"]))


def throughput() -> None:
    python = peer_python("FastAPI")
    if not packaged_peer("wrk") or not python:
        return
    with node(core=0) as server:
        ours = best_load(server)
    port = free_port()
    command = [str(python), str(ROOT / "bench" / "peers" / "service_fastapi.py"), str(port)]
    with running(pinned(command, 0), port) as server:
        theirs = best_load(server)
    heading("Small requests: a route among 20 cities, 32 connections, one core for the server")
    row("small requests", ours["rate"], "/s", "FastAPI + networkx", theirs["rate"])
    row("CPU for a request", ours["cpu_us"], "µs", "FastAPI + networkx", theirs["cpu_us"])


def connections() -> None:
    if not packaged_peer("wrk"):
        return
    heading("Many connections: every reply is the right route or a 503")
    with node() as server:
        for count in (128, 256, 2000):
            report = load(server, count, 3, CHECK_EACH_REPLY)
            row(f"{count:,} connections, {report['refused']:,} refused", report["rate"], "/s")
            row(f"{count:,} connections, the slowest reply", report["slowest_ms"], "ms")


def busy() -> None:
    heading("Two workers, two long jobs and six long requests: the slowest of many replies")
    with node("--workers", "2") as server, contextlib.ExitStack() as callers:
        for _ in range(2):
            server.submit(endless(time_ms=60000))
        for _ in range(6):
            caller = callers.enter_context(contextlib.closing(server.connect()))
            caller.request("POST", "/v1/search", json.dumps(endless(time_ms=60000)))
        time.sleep(0.5)
        for case, count, method, path, request in (
            ("/healthz", 200, "GET", "/healthz", None),
            ("a small request", 200, "POST", "/v1/search", ROMANIA),
            ("a 200 ms limit", 10, "POST", "/v1/search", endless(time_ms=200)),
        ):
            row(case, max(server.timed_call(method, path, request)[0] for _ in range(count)), "ms")


def seconds_for_queue(node_count: int, work: int) -> float:
    with redis() as address, contextlib.ExitStack() as stack:
        flags = ("--workers", "1", "--redis", address)
        first, *_ = [stack.enter_context(node(*flags)) for _ in range(node_count)]
        started = time.perf_counter()
        jobs = [first.submit(endless(nodes=work, time_ms=60000)) for _ in range(40)]
        for job in jobs:
            require(first.await_job(job)["result"]["stopped"] == "nodes", "a job was cut short")
        seconds = time.perf_counter() - started
    return seconds


def scaling() -> None:
    if len(os.sched_getaffinity(0)) < 2:
        skip("scaling", "it takes two cores")
        return
    if not packaged_peer("redis-server"):
        return
    with node() as server:
        work = server.call("POST", "/v1/search", endless(time_ms=200))[1]["stats"]["expanded"]
    heading("40 CPU-bound jobs through Redis, on nodes of one worker")
    two, one = seconds_for_queue(2, work), seconds_for_queue(1, work)
    row("a queue of jobs on two nodes", two, "s", "one node", one, aim=THREADS)


PARTS = {part.__name__: part for part in (throughput, connections, busy, scaling)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()

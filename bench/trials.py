"""Trials of endurance, each of which ends in a failure or a table: rounds of kill -9, a cap on
memory, and a mixed load. With --full they take their whole length, about a quarter of an hour.

usage: trials.py [crashes | takeover | memory | soak] [--full]
"""

import collections
import contextlib
import http.client
import json
import random
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from harness import FULL, ROOT, Json, heading, packaged_peer, row
from nodes import AS_JOB, ROMANIA, Server, endless, node, redis, require


@contextlib.contextmanager
def repeating(*callers: Callable[[], object]) -> Iterator[None]:
    """Calls each again and again, on a thread of its own, and raises what any of them raised."""
    over = threading.Event()

    def repeat(caller: Callable[[], object]) -> None:
        while not over.is_set():
            caller()

    with ThreadPoolExecutor(len(callers)) as threads:
        running = [threads.submit(repeat, caller) for caller in callers]
        try:
            yield
        finally:
            over.set()
        for each in running:
            each.result()


def path_graph(cost: int) -> Json:
    edges = [[i, i + 1, 0] for i in range(1, 3000)]
    return {"type": "graph", "edges": [[0, 1, cost], *edges]}


def crash_rounds(name: str, servers: list[Server], rounds: int) -> None:
    """Each model and job has its own cost, so that no result can pass for another's."""
    models: dict[str, int] = {}
    jobs: dict[str, int] = {}
    ends = {"start": 0, "goal": 3000}

    def submit() -> None:
        server, cost = random.choice(servers), random.randrange(10**9)
        with contextlib.suppress(OSError, http.client.HTTPException):
            if random.random() < 0.1:
                models[server.call("POST", "/v1/models", path_graph(cost))[1]["id"]] = cost
            for _ in range(4):
                jobs[server.submit({"model": path_graph(cost), "omit": ["states"], **ends})] = cost
        time.sleep(0.03)

    with repeating(submit, submit, submit):
        for _ in range(rounds):
            time.sleep(random.uniform(0.05, 0.3))
            victim = random.choice(servers)
            victim.stop()
            victim.start()

    rerun = 0
    for path, cost in jobs.items():
        job = random.choice(servers).await_job(path)
        require(job.get("result", {}).get("cost") == cost, f"{path} ended as {str(job)[:300]}")
        rerun += job["tries"] > 1
    for model, cost in models.items():
        result = random.choice(servers).call("POST", "/v1/search", {"model": model, **ends})[1]
        require(result.get("cost") == cost, f"model {model} gave {str(result)[:300]}")
    row(f"{name}: accepted, and ended with the right result", len(jobs), "jobs")
    row(f"{name}: of those, run again after a crash", rerun, "jobs")
    row(f"{name}: stored, and opened", len(models), "models")


def crashes() -> None:
    rounds = 50 if FULL else 10
    heading(f"{rounds} rounds of kill -9 under a stream of jobs")
    with node() as server:
        crash_rounds("SQLite", [server], rounds)
    if packaged_peer("redis-server"):
        with redis() as address, node("--redis", address) as one, node("--redis", address) as two:
            crash_rounds("two nodes on Redis", [one, two], rounds)


def takeover() -> None:
    if not packaged_peer("redis-server"):
        return
    with redis() as address, node("--redis", address) as dying:
        path = dying.submit(endless(time_ms=60000))
        while dying.call("GET", path)[1]["state"] != "running":
            time.sleep(0.01)
        with node("--redis", address) as heir:
            dying.stop()
            died = time.perf_counter()
            while heir.call("GET", path)[1]["tries"] < 2:
                require(time.perf_counter() - died < 15, "no takeover within 15 s")
                time.sleep(0.05)
            heading("A node dies")
            row("its job runs on another after", time.perf_counter() - died, "s")


def hungry_requests() -> list[tuple[str, Json]]:
    counters: Json = {
        "type": "rules",
        "state": {"x": {"shape": 40, "min": 0, "max": 10**9, "init": 0}},
        "actions": [{"name": "add", "for": ["i in range(40)"], "set": {"x[i]": "x[i] + 1"}}],
    }
    wide = {"x": {"shape": 20000, "min": 0, "max": 10**9, "init": 0}}
    game = {**counters, "state": wide, "player": "x[0] % 2", "utility": "x[0] - x[1]"}
    pairs = {
        "type": "csp",
        "variables": {"q": {"shape": 4000, "min": 0, "max": 3999}},
        "constraints": [
            {"for": ["i in range(4000)", "j in range(i)"], "require": "q[i] * i != q[j] + j"}
        ],
    }
    return [
        ("search", {"model": counters, "goal": "x[0] < 0", "algorithm": "bfs"}),
        ("csp", {"model": pairs}),
        ("game", {"model": game, "algorithm": "minimax"}),
        ("mdp", {"model": counters, "discount": 0.9}),
        (
            "rl",
            {"model": counters, "discount": 0.9, "episodes": 10**8, "algorithm": "q_learning"},
        ),
    ]


def memory() -> None:
    heading("Hungry requests of every kind, sent together to a daemon with 512 MB")
    limits = [{"time_ms": 60000}, {"time_ms": 60000, "memory_mb": 4096}]
    calls = [
        (kind, {**request, "limits": limit})
        for kind, request in hungry_requests()
        for limit in limits * 2
    ]
    with node("--memory-mb", "512") as server, ThreadPoolExecutor(len(calls)) as threads:

        def small() -> None:
            require(server.call("POST", "/v1/search", ROMANIA)[1].get("cost") == 418, "crowded out")
            time.sleep(0.01)

        with repeating(small):
            replies = list(threads.map(lambda c: server.call("POST", f"/v1/{c[0]}", c[1]), calls))
        ends = collections.Counter(
            (kind, reply.get("stopped", status))
            for (kind, _), (status, reply) in zip(calls, replies)
        )
        for (kind, end), count in ends.items():
            row(f"{kind}, ended with {end}", count, "requests")
        row("the most that the process held", server.megabytes("VmHWM"), "MB")
        require(all(end in ("memory", 413, 503) for _, end in ends), "another end than memory")
        require(server.megabytes("VmHWM") < 512, "the process passed its cap")
        small()


class MixedLoad:
    def __init__(self, server: Server):
        self.server = server
        files = sorted((ROOT / "api" / "examples").glob("*/*.json"))
        self.examples = [(f"/v1/{file.parent.name}", file.read_bytes()) for file in files]
        self.statuses: collections.Counter[int] = collections.Counter()
        self.small_ms: list[float] = []

    def post(self, path: str, body: Json | bytes, headers: dict[str, str]) -> tuple[int, bytes]:
        with contextlib.closing(self.server.connect()) as connection:
            text = body if isinstance(body, bytes) else json.dumps(body).encode()
            connection.request("POST", path, text, headers)
            response = connection.getresponse()
            status, reply = response.status, response.read()
        self.statuses[status] += 1
        require(status < 500 or status == 503, f"{path} answered {reply[:300]!r} to {text[:300]!r}")
        return status, reply

    def small(self) -> None:
        self.small_ms.append(self.server.timed_call("POST", "/v1/search", ROMANIA)[0])
        time.sleep(0.01)

    def example(self) -> None:
        forms: list[dict[str, str]] = [
            {},
            AS_JOB,
            {"Accept": "text/event-stream"},
            {"Accept-Encoding": "gzip"},
        ]
        status, reply = self.post(*random.choice(self.examples), random.choice(forms))
        require(status < 300, f"an example was refused: {reply[:300]!r}")
        time.sleep(0.1)

    def bad(self) -> None:
        path, body = random.choice(self.examples)
        at = random.randrange(len(body))
        self.post(path, random.choice([body[:at], body.replace(b'"model"', b'"modle"')]), {})
        time.sleep(0.05)

    def disconnect(self) -> None:
        path, body = random.choice([*self.examples, ("/v1/search", json.dumps(endless()).encode())])
        accept = random.choice(["*/*", "text/event-stream"])
        head = f"POST {path} HTTP/1.1\r\nAccept: {accept}\r\nContent-Length: {len(body)}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", self.server.port)) as link:
            link.sendall(head.encode() + body[: random.choice([len(body), len(body) // 2])])
            time.sleep(random.uniform(0, 0.03))
        time.sleep(0.1)

    def model(self) -> None:
        stored = json.loads(self.post("/v1/models", path_graph(random.randrange(999)), {})[1])
        self.post("/v1/search", {"model": stored["id"], "start": 0, "goal": 9}, {})
        self.server.call("DELETE", f"/v1/models/{stored['id']}")
        time.sleep(0.5)

    def long_job(self) -> None:
        path = self.server.submit(endless(time_ms=60000))
        time.sleep(random.uniform(1, 5))
        self.post(f"{path}/cancel", b"", {})
        job = self.server.await_job(path)
        require(job["result"]["stopped"] == "cancelled", f"a cancel left {job}")


def soak() -> None:
    """The daemon has one worker, which a long job always holds."""
    seconds = 600 if FULL else 30
    with node("--workers", "1", "--job-ttl-s", "30") as server:
        load = MixedLoad(server)
        resident = []
        with repeating(
            load.small, load.example, load.bad, load.disconnect, load.model, load.long_job
        ):
            for _ in range(seconds):
                time.sleep(1)
                resident.append(server.megabytes("VmRSS"))
        require(server.stop(signal.SIGTERM) == 0, "no clean exit")

    heading(f"{seconds} s of every example, with long jobs, cancels, hang-ups and bad requests")
    for status, count in sorted(load.statuses.items()):
        row(f"answered {status}", count, "requests")
    ranked = sorted(load.small_ms)
    for name, share in (("p50", 0.5), ("p99", 0.99)):
        row(f"{len(ranked):,} small requests, {name}", ranked[int(share * len(ranked))], "ms")
    for third in range(3):
        samples = sorted(resident[third * seconds // 3 :][: seconds // 3])
        row(f"median resident memory, third {third + 1}", samples[len(samples) // 2], "MB")


PARTS = {part.__name__: part for part in (crashes, takeover, memory, soak)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()

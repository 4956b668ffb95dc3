"""Daemons that can be killed and started again, Redis, and requests, for the service's trials."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, Json, await_port, free_port

AS_JOB = {"Prefer": "respond-async"}
ROADS = """Arad Zerind 75, Arad Sibiu 140, Arad Timisoara 118, Zerind Oradea 71, Oradea Sibiu 151,
    Timisoara Lugoj 111, Lugoj Mehadia 70, Mehadia Drobeta 75, Drobeta Craiova 120,
    Craiova Rimnicu 146, Craiova Pitesti 138, Sibiu Fagaras 99, Sibiu Rimnicu 80,
    Rimnicu Pitesti 97, Fagaras Bucharest 211, Pitesti Bucharest 101, Bucharest Giurgiu 90,
    Bucharest Urziceni 85, Urziceni Hirsova 98, Hirsova Eforie 86, Urziceni Vaslui 142,
    Vaslui Iasi 92, Iasi Neamt 87"""
ROMANIA: Json = {
    "model": {
        "type": "graph",
        "directed": False,
        "edges": [[a, b, int(cost)] for a, b, cost in map(str.split, ROADS.split(","))],
    },
    "start": "Arad",
    "goal": "Bucharest",
}


def endless(**limits: int) -> Json:
    """A search that takes next to no memory, and ends only at a limit."""
    return {
        "model": {"type": "tiles", "width": 5, "height": 5},
        "start": [0, *range(24, 0, -1)],
        "algorithm": "idastar",
        "params": {"mode": "tree"},
        "heuristic": "zero",
        "limits": limits,
    }


def require(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {failure}")


def pinned(command: list[str], core: int | None) -> list[str]:
    """`core` counts among those that this process may use, and wraps around."""
    cores = sorted(os.sched_getaffinity(0))
    return command if core is None else ["taskset", "-c", str(cores[core % len(cores)]), *command]


class Server:
    """A process that listens on a loopback port."""

    def __init__(self, command: list[str], port: int):
        self.command, self.port = command, port
        self.start()

    def start(self) -> None:
        quiet = subprocess.DEVNULL
        self.process = subprocess.Popen(self.command, stdout=quiet, stderr=quiet)
        await_port(self.port, self.process)

    def stop(self, how: int = signal.SIGKILL) -> int:
        self.process.send_signal(how)
        return self.process.wait()

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def call(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        headers: dict[str, str] | None = None,
    ) -> tuple[int, Json]:
        text = json.dumps(body).encode() if isinstance(body, dict) else body
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, path, text, headers or {})
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "{}")

    def timed_call(self, method: str, path: str, body: Json | None = None) -> tuple[float, Json]:
        started = time.perf_counter()
        status, reply = self.call(method, path, body)
        require(status == 200, f"{path} answered {reply}")
        return (time.perf_counter() - started) * 1000, reply

    def submit(self, request: Json, kind: str = "search") -> str:
        status, job = self.call("POST", f"/v1/{kind}", request, AS_JOB)
        require(status == 202, f"a job was refused: {job}")
        return f"/v1/jobs/{job['id']}"

    def await_job(self, path: str) -> Json:
        return self.call("GET", path, headers={"Prefer": "wait=100"})[1]

    def megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")")[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def running(command: list[str], port: int) -> Iterator[Server]:
    server = Server(command, port)
    try:
        yield server
    finally:
        server.stop()


@contextlib.contextmanager
def node(*flags: str, core: int | None = None) -> Iterator[Server]:
    port = free_port()
    with tempfile.TemporaryDirectory() as data:
        command = [str(BUILD / "solverd"), "serve", "--port", str(port), "--data", data, *flags]
        with running(pinned(command, core), port) as server:
            yield server


@contextlib.contextmanager
def redis() -> Iterator[str]:
    """Yields its address."""
    port = free_port()
    with tempfile.TemporaryDirectory() as data:
        settings = f"--bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always --dir"
        with running(["redis-server", *settings.split(), data], port):
            yield f"redis://127.0.0.1:{port}"

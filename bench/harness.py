"""What every benchmark needs: a daemon on loopback, the peers, the data sets, and a table."""

import argparse
import base64
import contextlib
import http.client
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SOLVERD_BUILD", ROOT / "build"))
DATA_SETS = Path(os.environ.get("SOLVERD_DATA_SETS", ROOT.parent / "shared" / "data"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "solverd"
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

# The options that every area shares. What is left of the command line is the area's own.
_parser = argparse.ArgumentParser(add_help=False)
_parser.add_argument("--full", action="store_true")
_parser.add_argument("--seed", type=int, default=0)
_options, sys.argv[1:] = _parser.parse_known_args()
FULL: bool = _options.full
SEED: int = _options.seed

# The ratios aimed at: beside a specialised tool, C written for the one problem, one thread, and
# Python's `json` plus a tool.
PEER, HAND_WRITTEN, THREADS, ROUND_TRIP = 2.0, 1 / 3, 1.6, 1.0


def skip(what: str, why: str) -> None:
    print(f"skipped {what}: {why}", flush=True)


def data_set(name: str) -> Path | None:
    if (DATA_SETS / name).exists():
        return DATA_SETS / name
    skip(name, f"not under {DATA_SETS}; set SOLVERD_DATA_SETS")
    return None


def example(kind: str, name: str) -> Json:
    request: Json = json.loads((ROOT / "api" / "examples" / kind / f"{name}.json").read_text())
    return request


def seeded(case: int = 0) -> Random:
    """The source of a generated input: another for each `case` and each `--seed`."""
    return Random(SEED + case)


def built_peer(name: str) -> Path | None:
    """A peer that has no package: a file under $SOLVERD_PEERS."""
    folder = os.environ.get("SOLVERD_PEERS")
    if folder and (Path(folder) / name).exists():
        return Path(folder) / name
    skip(name, "not under $SOLVERD_PEERS")
    return None


def packaged_peer(program: str) -> str | None:
    path = shutil.which(program)
    if not path:
        skip(program, "not installed")
    return path


def peer_python(what: str) -> Path | None:
    """The interpreter that has the Python peers."""
    python = CACHE / "python" / "bin" / "python"
    if python.exists():
        return python
    skip(what, "the Python peers are not installed, which takes micromamba")
    return None


def run_python_peer(script: str, task: Json) -> Json | None:
    """Runs bench/peers/<script> on one thread, with JSON on its standard input and output."""
    python = peer_python(script)
    if not python:
        return None
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    output = subprocess.check_output(
        [python, ROOT / "bench" / "peers" / script],
        input=json.dumps(task).encode(),
        env=environment | ONE_THREAD,
    )
    answer: Json = json.loads(output)
    return answer


def run_baseline(area: str, *arguments: object, text: str = "") -> Json:
    """Runs bench/baselines/<area>.c with `text` as its input. It prints JSON."""
    command = [str(ROOT / "build" / "bench" / f"baseline-{area}"), *map(str, arguments)]
    answer: Json = json.loads(subprocess.check_output(command, input=text, text=True))
    return answer


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def await_port(port: int, process: "subprocess.Popen[bytes]") -> None:
    for _ in range(3000):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        if process.poll() is not None:
            break
        time.sleep(0.01)
    sys.exit(f"{process.args!r} did not start")


@dataclass
class Reply:
    json: Json
    round_trip_ms: float  # from the first byte sent to the last byte received

    @property
    def solve_ms(self) -> float:
        return float(self.json["stats"]["solve_ms"])


@dataclass
class Daemon:
    port: int
    pid: int
    connection: http.client.HTTPConnection

    def post(self, route: str, request: Json | bytes) -> Reply:
        body = request if isinstance(request, bytes) else json.dumps(request).encode()
        started = time.perf_counter()
        self.connection.request("POST", f"/v1/{route}", body)
        response = self.connection.getresponse()
        text = response.read()
        elapsed = time.perf_counter() - started
        if response.status >= 300:
            sys.exit(f"/v1/{route} answered {response.status}: {text[:500]!r}")
        return Reply(json.loads(text), elapsed * 1000)

    def store(self, model: Json | bytes) -> str:
        return str(self.post("models", model).json["id"])

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


@contextlib.contextmanager
def daemon(*flags: str) -> Iterator[Daemon]:
    port = free_port()
    with tempfile.TemporaryDirectory() as data:
        command = [str(BUILD / "solverd"), "serve", "--port", str(port), "--data", data, *flags]
        command += ["--client-timeout-s", "600"]  # the connection is idle while a peer runs
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            await_port(port, process)
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                yield Daemon(port, process.pid, connection)
        finally:
            process.terminate()
            process.wait()


def packed(rows: Iterable[Sequence[float]], types: str) -> str:
    """Rows in the packed form, given the types of their columns: "i32,i32,f64"."""
    codes = {"bool": "?", "u8": "B", "i32": "i", "i64": "q", "f32": "f", "f64": "d"}
    layout = struct.Struct("<" + "".join(codes[name] for name in types.split(",")))
    data = b"".join(layout.pack(*one) for one in rows)
    return f"packed:{types}:{base64.b64encode(data).decode()}"


def best_of(runs: int, measure: Callable[[], float]) -> float:
    return min(measure() for _ in range(runs))


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def line(*cells: str | float) -> None:
    print(f"| {' | '.join(c if isinstance(c, str) else figure(c) for c in cells)} |", flush=True)


@dataclass
class Comparison:
    area: str
    case: str
    peer: str
    ratio: float
    aim: float


@dataclass
class Comparisons:
    area: str = ""
    made: list[Comparison] = field(default_factory=list)


comparisons = Comparisons()


def compare(case: str, peer: str, ratio: float, aim: float = PEER) -> str:
    """Notes a ratio for the ranking of gaps, and returns it as a cell: bold if short of its aim."""
    comparisons.made.append(Comparison(comparisons.area, case, peer, ratio, aim))
    return f"**{figure(ratio)}x**" if ratio < aim else f"{figure(ratio)}x"


def heading(title: str) -> None:
    table(title, "case", "solverd", "peer", "peer's figure", "ratio")


def row(
    case: str,
    ours: float,
    unit: str,
    peer: str = "",
    theirs: float | None = None,
    aim: float = PEER,
) -> None:
    """One line under a heading. A ratio above 1 is a win; units that end in /s are rates."""
    compared = ["", ""]
    if theirs is not None:
        ratio = ours / theirs if unit.endswith("/s") else theirs / ours
        compared = [f"{figure(theirs)} {unit}", compare(case, peer, ratio, aim)]
    line(case, f"{figure(ours)} {unit}", peer, *compared)

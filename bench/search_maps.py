"""The maps and road networks of the search benchmarks, with their queries."""

import gzip
import math
import random
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
from harness import Json

MAPS = {
    "game": "Aftershock",
    "maze": "maze512-8-0",
    "rooms": "16room_000",
    "random": "random512-20-0",
}
PASSES = 3  # of which the best counts, on both sides


@dataclass
class Query:
    start: Any
    goal: Any
    length: float  # -1 is no route, and NaN is not yet known


@dataclass
class Network:
    """A graph as the peers take it, with nodes numbered from 0."""

    nodes: int
    arcs: list[tuple[int, int, float]]
    metric: str = "none"
    points: list[tuple[int, int]] | None = None

    def model(self) -> Json:
        model: Json = {"type": "graph", "nodes": list(range(self.nodes)), "edges": self.arcs}
        return model | ({"coordinates": list(enumerate(self.points))} if self.points else {})


@dataclass
class Map:
    """One of Moving AI's, with the text of its file and the lines of its scenarios."""

    text: str
    scenarios: list[str]
    rows: list[str]
    queries: list[Query]

    def model(self) -> Json:
        return {"type": "grid", "rows": self.rows, "moves": 8}


def unpack(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode()


def read_map(name: str) -> Map | None:
    path = harness.data_set(f"search/{name}.map.gz")
    if not path:
        return None
    text, lines = unpack(path), unpack(path.with_suffix(".scen.gz")).strip().splitlines()[1:]
    fields = [line.split() for line in lines]
    queries = [Query([int(f[4]), int(f[5])], [int(f[6]), int(f[7])], float(f[8])) for f in fields]
    return Map(text, lines, text.splitlines()[4:], queries)


def read_campo_grande() -> tuple[Network, list[Query]] | None:
    path = harness.data_set("search/campo-grande.gr.gz")
    if not path:
        return None
    arcs = re.findall(r"^a (\d+) (\d+) (\d+)", unpack(path), re.M)
    places = re.findall(r"^v \d+ (\S+) (\S+)", unpack(path.with_name("campo-grande.co.gz")), re.M)
    lines = path.with_name("campo-grande.queries").read_text().splitlines()
    network = Network(
        len(places),
        [(int(a) - 1, int(b) - 1, int(c)) for a, b, c in arcs],
        "euclidean",
        [(int(x), int(y)) for x, y in places],
    )
    return network, [Query(int(a) - 1, int(b) - 1, int(c)) for a, b, c in map(str.split, lines)]


def make_streets(side: int, edges: int, generator: random.Random) -> Network:
    """A lattice with some two-way streets missing, and each tenth street a fast one."""
    streets = [(n, n + 1, n // side) for n in range(side * side) if (n + 1) % side]
    streets += [(n, n + side, n % side) for n in range(side * (side - 1))]
    arcs: list[tuple[int, int, float]] = []
    for tail, head, line in sorted(generator.sample(streets, edges // 2)):
        cost = generator.randint(10, 20) * (3 if line % 10 else 1)
        arcs += [(tail, head, cost), (head, tail, cost)]
    points = [(n % side * 10, n // side * 10) for n in range(side * side)]
    return Network(side * side, arcs, "euclidean", points)


def draw_queries(network: Network, count: int, generator: random.Random) -> list[Query]:
    ends = [generator.choice(network.arcs)[0] for _ in range(2 * count)]
    return [Query(start, goal, math.nan) for start, goal in zip(ends[::2], ends[1::2])]

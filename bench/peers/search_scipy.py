"""Answers a graph request as a Python service would: json, then SciPy's Dijkstra."""

import gc
import json
import sys
import time

import numpy
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra


def answer(text: str) -> dict[str, float]:
    started = time.perf_counter()
    request = json.loads(text)
    edges = numpy.array(request["model"]["edges"])
    matrix = csr_matrix((edges[:, 2], (edges[:, 0], edges[:, 1])))
    costs, _ = dijkstra(matrix, indices=request["start"], return_predecessors=True)
    return {"cost": costs[request["goal"]], "ms": (time.perf_counter() - started) * 1000}


gc.disable()
body = sys.stdin.read()
print(json.dumps(min((answer(body) for _ in range(3)), key=lambda one: one["ms"])))

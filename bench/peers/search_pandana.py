"""pandana's contraction hierarchy: all the paths in one vectorised call, its fastest way."""

import json
import os
import sys
import time

import numpy
import pandana
import pandas

task = json.load(sys.stdin)
answer = os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # pandana reports its progress on standard output

edges = pandas.DataFrame(task["arcs"], columns=["tail", "head", "cost"])
edges["cost"] /= 8  # it holds thousandths in 32 bits
places = pandas.Series(range(task["nodes"]), dtype=float)
network = pandana.Network(places, places, edges["tail"], edges["head"], edges[["cost"]], False)
starts, goals = numpy.array(task["queries"]).T.copy()
seconds = []
for _ in range(3):
    began = time.perf_counter()
    network.net.shortest_paths(starts, goals, 0)
    seconds.append(time.perf_counter() - began)
lengths = network.net.shortest_path_distances(starts, goals, 0)
costs = [8 * length if length < 4e6 else -1 for length in lengths]
json.dump({"ms": min(seconds) * 1000 / len(starts), "costs": costs}, answer)
answer.close()

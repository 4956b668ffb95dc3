"""The route service that one would write with FastAPI and networkx, in its fastest form: the body
is read with no pydantic model, on the event loop, under uvloop and httptools, with no log."""

import json
import sys

import networkx
import uvicorn
from fastapi import FastAPI, Request, Response

app = FastAPI()


async def search(request: Request) -> Response:
    problem = json.loads(await request.body())
    graph = networkx.Graph()
    graph.add_weighted_edges_from(problem["model"]["edges"])
    cost, states = networkx.bidirectional_dijkstra(graph, problem["start"], problem["goal"])
    result = {"status": "optimal", "cost": cost, "actions": states[1:], "states": states}
    return Response(json.dumps(result), media_type="application/json")


app.post("/v1/search")(search)
uvicorn.run(app, port=int(sys.argv[1]), loop="uvloop", http="httptools", log_level="critical")

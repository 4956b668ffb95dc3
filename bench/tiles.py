"""Korf's 15-puzzles: on a stored model, inline, and towards other goals."""

import statistics

from harness import Daemon, Json, daemon, data_set, heading, row, seeded

MODEL = {"type": "tiles", "width": 4, "height": 4}


def solve(server: Daemon, request: Json, length: int | None = None) -> float:
    reply = server.post("search", request | {"limits": {"time_ms": 60000}})
    assert reply.json["status"] in ("optimal", "infeasible"), reply.json
    assert length in (None, reply.json.get("cost")), reply.json
    return reply.solve_ms if reply.json["status"] == "optimal" else 0


def main() -> None:
    path = data_set("search/korf50.txt")
    if not path:
        return
    lines = [[int(word) for word in line.split()] for line in path.read_text().splitlines()]
    heading("Sliding tiles, 4x4")
    with daemon() as server:
        stored = server.post("models", MODEL)
        row("storing the model", stored.round_trip_ms, "ms")
        times = [
            solve(server, {"model": stored.json["id"], "start": b[1:17]}, b[17]) for b in lines
        ]
        row("Korf's 50, stored, mean", statistics.mean(times), "ms")
    with daemon() as server:
        times = [solve(server, {"model": MODEL, "start": b[1:17]}, b[17]) for b in lines]
        row("Korf's 50, inline on a new daemon, mean", statistics.mean(times), "ms")
        row("the slowest of those", max(times), "ms")
        pick = seeded().sample
        times = [
            solve(
                server, {"model": MODEL, "start": pick(range(16), 16), "goal": pick(range(16), 16)}
            )
            for _ in range(60)
        ]
        row("random starts and goals, inline, mean", statistics.mean(filter(None, times)), "ms")


if __name__ == "__main__":
    main()

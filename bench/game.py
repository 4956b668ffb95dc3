"""Games: exact Connect Four beside c4, MCTS beside OpenSpiel, gomoku play, and threads.

Usage: game.py [--full] [solve | boards | mcts | gomoku | threads]

The peers are the drivers in bench/peers, built against their projects and found under
$SOLVERD_PEERS as c4/c4_driver_WxH and open_spiel/open_spiel_driver. c4 is set to one thread, no
book and a 64 MB table on huge pages. It finds only the score, and clears its table outside its
timing; solverd's time includes its table, the move and the whole line.
"""

import json
import os
import random
import subprocess
import sys

import harness
from harness import Daemon, Json

FULL = "--full" in sys.argv
NO_HURRY = {"time_ms": 600_000}


def drop_model(width: int, height: int) -> Json:
    return {"type": "mnk", "width": width, "height": height, "k": 4, "gravity": True}


def solve_columns(daemon: Daemon, model: Json, columns: str, threads: int = 1) -> tuple[int, float]:
    """The score for the player to move, as the data sets give it, and the time taken."""
    moves = [int(column) - 1 for column in columns]
    request = {"model": model, "moves": moves, "limits": NO_HURRY, "threads": threads}
    reply = daemon.post("game", request)
    assert reply.json["status"] == "optimal", reply.json
    value, end = reply.json["value"], len(moves) + reply.json["plies"]
    cells = model["width"] * model["height"]
    assert (end % 2 == (value == 1)) if value else end == cells, reply.json
    return value * (-1) ** len(moves) * ((cells + 2 - end) // 2), reply.solve_ms


def run_c4(model: Json, positions: list[str]) -> list[tuple[int, float]] | None:
    driver = harness.built_peer(f"c4/c4_driver_{model['width']}x{model['height']}")
    if not driver:
        return None
    output = subprocess.check_output([driver], input="\n".join(positions) + "\n", text=True)
    return [(int(line.split()[0]), float(line.split()[1])) for line in output.splitlines()]


def compare(
    daemon: Daemon, case: str, model: Json, positions: list[str], known: list[int] | None
) -> tuple[float, float | None]:
    """Prints the mean times, and returns the totals."""
    ours = [solve_columns(daemon, model, columns) for columns in positions]
    theirs = run_c4(model, positions)
    scores = [score for score, _ in ours]
    assert known is None or scores == known, f"{case}: a wrong score"
    assert theirs is None or scores == [score for score, _ in theirs], f"{case}: c4 disagrees"
    total, count = sum(ms for _, ms in ours), len(positions)
    peer_total = sum(ms for _, ms in theirs) if theirs else None
    harness.row(f"{case} ({count})", total / count, "ms", "c4", peer_total and peer_total / count)
    return total, peer_total


def read_set(name: str, count: int) -> tuple[list[str], list[int]]:
    path = harness.data_set(f"game/connect4/{name}.txt")
    rows = [line.split() for line in path.read_text().splitlines()] if path else []
    rows = [row for row in rows if name != "begin-hard" or len(row[0]) >= 9][:count]
    return [row[0] for row in rows], [int(row[1]) for row in rows]


def solve(daemon: Daemon) -> None:
    harness.heading("Connect Four solved exactly: mean time a position, on one thread")
    counts = {"end-easy": 500, "middle-easy": 500, "middle-medium": 500, "begin-easy": 500}
    counts |= {"begin-medium": 500 if FULL else 120, "begin-hard": 500 if FULL else 30}
    totals = []
    for name, count in counts.items():
        positions, known = read_set(name, count)
        case = "begin-hard, 9 discs or more" if name == "begin-hard" else name
        if positions:
            totals.append(compare(daemon, case, drop_model(7, 6), positions, known))
    if totals:
        theirs = sum(total or 0 for _, total in totals) or None
        harness.row("total", sum(total for total, _ in totals), "ms", "c4", theirs)


def random_position(daemon: Daemon, model: Json, discs: int, dice: random.Random) -> str:
    moves: list[int] = []
    while len(moves) < discs:
        open_columns = [x for x in range(model["width"]) if moves.count(x) < model["height"]]
        moves.append(dice.choice(open_columns))
        request = {"model": model, "moves": moves, "limits": {"nodes": 0}}
        if "action" not in daemon.post("game", request).json:
            moves = []
    return "".join(str(move + 1) for move in moves)


def boards(daemon: Daemon) -> None:
    harness.heading("Four in a row on other boards: mean time a position, on one thread")
    for width, height in (6, 7), (8, 5):
        model, dice = drop_model(width, height), random.Random(0)
        positions = [random_position(daemon, model, 10, dice) for _ in range(200 if FULL else 50)]
        compare(daemon, f"{width}x{height}, 10 random discs", model, positions, None)


def mcts(daemon: Daemon) -> None:
    simulations = 200_000
    harness.heading(f"MCTS on the empty Connect Four board: {simulations:,} simulations")
    driver = harness.built_peer("open_spiel/open_spiel_driver")
    theirs = None
    if driver:
        theirs = max(float(subprocess.check_output([driver, str(simulations)])) for _ in range(3))
    rules = json.loads((harness.ROOT / "api/examples/game/connect-four-rules.json").read_text())
    for model, centre in (drop_model(7, 6), 3), (rules["model"], "drop(3)"):
        request = {"model": model, "algorithm": "mcts", "params": {"simulations": simulations}}
        replies = [daemon.post("game", request | {"limits": NO_HURRY}) for _ in range(3)]
        assert all(reply.json["action"] == centre for reply in replies), replies[0].json
        rate = simulations * 1000 / min(reply.solve_ms for reply in replies)
        harness.row(model["type"], rate, "simulations/s", "OpenSpiel", theirs)


def play_gomoku(daemon: Daemon, seed: int) -> tuple[int, float]:
    """One game from two random stones: the result for `auto`, and its slowest reply."""
    model = {"type": "mnk", "width": 15, "height": 15, "k": 5}
    players: list[Json] = [
        {"limits": {"time_ms": 100}},
        {"algorithm": "alphabeta", "params": {"depth": 2}},
    ]
    moves = random.Random(seed).sample([[x, y] for x in range(4, 11) for y in range(4, 11)], 2)
    slowest = 0.0
    while True:
        turn = (len(moves) + seed) % 2
        reply = daemon.post("game", {"model": model, "moves": moves, **players[turn]})
        if "action" not in reply.json:
            return reply.json["value"] * (-1) ** seed, slowest
        slowest = max(slowest, 0 if turn else reply.round_trip_ms)
        moves.append(reply.json["action"])


def gomoku(daemon: Daemon) -> None:
    games = [play_gomoku(daemon, seed) for seed in range(100 if FULL else 10)]
    harness.heading("15x15 gomoku: `auto` at 100 ms against depth 2, taking turns to begin")
    harness.row(f"won, of {len(games)}", sum(result > 0 for result, _ in games), "games")
    harness.row("slowest reply", max(slowest for _, slowest in games), "ms")


def threads(daemon: Daemon) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        harness.skip("threads", "only one core is available")
        return
    positions, known = read_set("begin-hard", 500 if FULL else 30)
    times = []
    for count in 2, 1:
        results = [solve_columns(daemon, drop_model(7, 6), columns, count) for columns in positions]
        assert [score for score, _ in results] == known
        times.append(sum(ms for _, ms in results))
    if positions:
        harness.heading("One Connect Four proof on two threads")
        harness.row(f"begin-hard ({len(positions)})", times[0], "ms", "one thread", times[1])


def main() -> None:
    parts = {part.__name__: part for part in (solve, boards, mcts, gomoku, threads)}
    chosen = [name for name in sys.argv[1:] if name != "--full"] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    with harness.daemon("--workers", "2") as daemon:
        for name in chosen:
            parts[name](daemon)


if __name__ == "__main__":
    main()

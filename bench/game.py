"""Games: exact Connect Four beside c4, the named searches beside hand-written C, MCTS beside
OpenSpiel, gomoku play, Nim, and threads.

Usage: game.py [--full] [solve | boards | named | mcts | gomoku | nim | threads]

The peers are the drivers in bench/peers, built against their projects and found under
$SOLVERD_PEERS as c4/c4_driver_WxH and open_spiel/open_spiel_driver. c4 is set to one thread, no
book and a 64 MB table on huge pages. It finds only the score, and clears its table outside its
timing; solverd's time includes its table, the move and the whole line.
"""

import os
import random
import subprocess
import sys

import harness
from harness import FULL, Daemon, Json

NO_HURRY = {"time_ms": 600_000}


def mnk_model(width: int, height: int, k: int, gravity: bool = False) -> Json:
    return {"type": "mnk", "width": width, "height": height, "k": k, "gravity": gravity}


def drop_model(width: int, height: int) -> Json:
    return mnk_model(width, height, 4, gravity=True)


def nim_model(heaps: list[int], players: int = 2) -> Json:
    take = {"name": "take", "for": ["h in range(3)", "n in range(1, heap[h] + 1)"]}
    payoffs = [f"({player + 4} - turn) % 3" for player in range(3)]
    return {
        "type": "rules",
        "state": {
            "heap": {"shape": 3, "min": 0, "max": max(heaps), "init": heaps},
            "turn": {"min": 0, "max": players - 1, "init": 0},
        },
        "actions": [take | {"set": {"heap[h]": "heap[h] - n", "turn": f"(turn + 1) % {players}"}}],
        "player": "turn",
        "utility": "2 * turn - 1" if players == 2 else payoffs,
    }


def pig_request(goal: int) -> Json:
    passes = {"stake": "0", "turn": "1 - turn"}
    faces = [{"p": "1 / 6", "set": {"stake": f"stake + {face}"}} for face in range(2, 7)]
    roll = {"name": "roll", "if": f"bank[turn] + stake < {goal}"}
    model = {
        "type": "rules",
        "state": {
            "bank": {"shape": 2, "min": 0, "max": goal + 5, "init": 0},
            "stake": {"min": 0, "max": goal + 5, "init": 0},
            "turn": {"min": 0, "max": 1, "init": 0},
        },
        "actions": [
            {
                "name": "hold",
                "if": "stake > 0",
                "set": passes | {"bank[turn]": "bank[turn] + stake"},
            },
            roll | {"outcomes": [{"p": "1 / 6", "set": passes}, *faces]},
        ],
        "player": "turn",
        "terminal": f"bank[1 - turn] >= {goal}",
        "utility": "2 * turn - 1",
    }
    lead = f"(bank[0] - bank[1] + (1 - 2 * turn) * stake) / {2 * goal}"
    return {"model": model, "evaluation": lead}


def moves_of(columns: str) -> list[int]:
    """Columns are written from "1", and go on past "9" in ASCII."""
    return [ord(column) - ord("1") for column in columns]


def solve_columns(daemon: Daemon, model: Json, columns: str) -> tuple[int, float]:
    """The score for the player to move, as the data sets give it, and the time taken."""
    moves = moves_of(columns)
    request = {"model": model, "moves": moves, "limits": NO_HURRY}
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
        case = f"Connect Four, {case}"
        if positions:
            totals.append(compare(daemon, case, drop_model(7, 6), positions, known))
    if totals:
        theirs = sum(total or 0 for _, total in totals) or None
        harness.row(
            "Connect Four, all of those sets", sum(total for total, _ in totals), "ms", "c4", theirs
        )


def random_position(daemon: Daemon, model: Json, discs: int, dice: random.Random) -> str:
    moves: list[int] = []
    while len(moves) < discs:
        open_columns = [x for x in range(model["width"]) if moves.count(x) < model["height"]]
        moves.append(dice.choice(open_columns))
        request = {"model": model, "moves": moves, "limits": {"nodes": 0}}
        if "action" not in daemon.post("game", request).json:
            moves = []
    return "".join(chr(ord("1") + move) for move in moves)


def boards(daemon: Daemon) -> None:
    harness.heading("Four in a row on other boards: mean time a position, on one thread")
    for width, height, discs in (6, 7, 10), (8, 5, 10), (6, 10, 24), (11, 5, 22):
        model, dice = drop_model(width, height), harness.seeded()
        positions = [
            random_position(daemon, model, discs, dice) for _ in range(200 if FULL else 50)
        ]
        compare(
            daemon,
            f"four in a row on {width}x{height}, {discs} random discs",
            model,
            positions,
            None,
        )


def named(daemon: Daemon) -> None:
    harness.heading("Named searches beside hand-written C, which visits the same nodes")

    def race(case: str, algorithm: str, request: Json, *arguments: object) -> None:
        replies = [daemon.post("game", request | {"algorithm": algorithm}) for _ in range(3)]
        theirs = [harness.run_baseline("game", *arguments) for _ in range(3)]
        ours = replies[0].json
        assert ours["stats"]["nodes"] == theirs[0]["nodes"], (ours, theirs[0])
        assert abs(ours["value"] - theirs[0]["value"]) < 1e-9, (ours, theirs[0])
        times = min(reply.solve_ms for reply in replies), min(one["ms"] for one in theirs)
        case = f"`{algorithm}`, {case}"
        harness.row(case, times[0], "ms", "hand-written C", times[1], aim=harness.HAND_WRITTEN)

    for case, algorithm, shape, depth in [
        ("tic-tac-toe as `mnk`", "minimax", (3, 3, 3, False), 9),
        ("tic-tac-toe as `mnk`", "expectimax", (3, 3, 3, False), 9),
        ("three in a row on 4x4 as `mnk`", "alphabeta", (4, 4, 3, False), 16),
        ("Connect Four as `mnk`, depth 7", "minimax", (7, 6, 4, True), 7),
        ("Connect Four as `mnk`, depth 9", "alphabeta", (7, 6, 4, True), 9),
    ]:
        request = {"model": mnk_model(*shape), "params": {"depth": depth}}
        race(case, algorithm, request, algorithm, *map(int, shape), depth)
    race("Nim for three as `rules`", "maxn", {"model": nim_model([4, 5, 5], 3)}, "nim", 4, 5, 5)
    pig = pig_request(20) | {"params": {"depth": 8}}
    race("Pig as `rules`, depth 8", "minimax", pig, "pig", 20, 8)


def mcts(daemon: Daemon) -> None:
    simulations = 200_000
    harness.heading(f"MCTS on the empty Connect Four board: {simulations:,} simulations")
    driver = harness.built_peer("open_spiel/open_spiel_driver")
    theirs = None
    if driver:
        theirs = max(float(subprocess.check_output([driver, str(simulations)])) for _ in range(3))
    for model, centre in (drop_model(7, 6), 3), (
        harness.example("game", "connect-four-rules")["model"],
        "drop(3)",
    ):
        request = {"model": model, "algorithm": "mcts", "params": {"simulations": simulations}}
        replies = [daemon.post("game", request | {"limits": NO_HURRY}) for _ in range(3)]
        assert all(reply.json["action"] == centre for reply in replies), replies[0].json
        rate = simulations * 1000 / min(reply.solve_ms for reply in replies)
        case = f"`mcts`, Connect Four as `{model['type']}`"
        harness.row(case, rate, "simulations/s", "OpenSpiel", theirs)


def play_gomoku(daemon: Daemon, seed: int) -> tuple[int, float]:
    """One game from two random stones: the result for `auto`, and its slowest reply."""
    model = mnk_model(15, 15, 5)
    players: list[Json] = [
        {"limits": {"time_ms": 100}},
        {"algorithm": "alphabeta", "params": {"depth": 2}},
    ]
    moves = harness.seeded(seed).sample([[x, y] for x in range(4, 11) for y in range(4, 11)], 2)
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
    harness.row(f"gomoku won, of {len(games)}", sum(result > 0 for result, _ in games), "games")
    harness.row("gomoku, the slowest reply", max(slowest for _, slowest in games), "ms")


def nim(daemon: Daemon) -> None:
    harness.heading("Nim as `rules`, proved by `auto`")
    for heaps in [20, 19, 18], [60, 59, 58], [63, 42, 21]:
        reply = daemon.post("game", {"model": nim_model(heaps), "limits": NO_HURRY})
        value = 1 if heaps[0] ^ heaps[1] ^ heaps[2] else -1
        assert (reply.json["status"], reply.json["value"]) == ("optimal", value), reply.json
        harness.row(f"Nim with heaps of {heaps}", reply.solve_ms, "ms")


def threads(daemon: Daemon) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        harness.skip("threads", "only one core is available")
        return
    four, hard = {"model": drop_model(7, 6)}, read_set("begin-hard", 500 if FULL else 30)[0]
    rules = {"model": harness.example("game", "connect-four-rules")["model"]}
    rules["evaluation"] = "(disc[3][0] + disc[3][1] + 2 * disc[2][0] + 3 * disc[4][2]) / 16"
    openings = [0, 2, 6, 0, 1], [3, 3, 3, 3], [2, 3, 4, 1, 1]
    cases: dict[str, list[Json]] = {
        f"{len(hard)} Connect Four proofs of begin-hard": [
            four | {"moves": moves_of(columns)} for columns in hard
        ],
        "3 long Connect Four proofs": [four | {"moves": moves} for moves in openings],
        "a proof of four in a row on 7x4, no gravity": [{"model": mnk_model(7, 4, 4)}],
        "Connect Four as `rules`, depth 17": [rules | {"params": {"depth": 17}}],
    }
    harness.heading("Games on two threads")
    for case, requests in cases.items():
        totals = [0.0, 0.0]
        for request in requests:
            replies = [daemon.post("game", request | {"threads": 1 + i % 2}) for i in range(4)]
            proofs = {(r.json["status"], r.json["value"], r.json.get("plies")) for r in replies}
            assert len(proofs) == 1, proofs
            for i in range(2):
                totals[i] += min(reply.solve_ms for reply in replies[i::2])
        if requests:
            case = f"two threads: {case}"
            harness.row(case, totals[1], "ms", "one thread", totals[0], aim=harness.THREADS)


def main() -> None:
    parts = {part.__name__: part for part in (solve, boards, named, mcts, gomoku, nim, threads)}
    chosen = sys.argv[1:] or list(parts)
    if not set(chosen) <= set(parts):
        sys.exit(__doc__)
    with harness.daemon("--workers", "2") as daemon:
        for name in chosen:
            parts[name](daemon)


if __name__ == "__main__":
    main()

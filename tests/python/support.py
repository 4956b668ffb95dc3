"""The program under test, and comparisons of its replies."""

import json
import math
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOLVERD = Path(os.environ.get("SOLVERD", ROOT / "build" / "solverd"))


def solve(kind, text):
    """The result or the problem document of `solverd solve`."""
    done = subprocess.run([SOLVERD, "solve", kind, "-"], input=text.encode(), capture_output=True)
    assert done.returncode in (0, 2), done
    return json.loads(done.stdout or done.stderr)


def differences(actual, expected, at=""):
    """Where `expected` is not a part of `actual`. Numbers match to 1e-6."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, part in expected.items():
            yield from differences(actual.get(key), part, f"{at}/{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        for index, pair in enumerate(zip(actual, expected)):
            yield from differences(*pair, f"{at}/{index}")
    elif {type(actual), type(expected)} <= {int, float}:
        if not math.isclose(actual, expected, rel_tol=1e-6, abs_tol=1e-6):
            yield f"{at} is {actual}, not {expected}"
    elif actual != expected or type(actual) is not type(expected):
        yield f"{at} is {json.dumps(actual)[:200]}, not {json.dumps(expected)[:200]}"

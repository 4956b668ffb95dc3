"""Adds up the tests that check, unittest and node report in meson's JSON logs."""

import json
import re
import sys
from pathlib import Path

total = failed = 0
for log in sys.argv[1:]:
    for line in Path(log).read_text().splitlines():
        program = json.loads(line)
        output = program["stdout"] + program.get("stderr", "")
        total += sum(map(int, re.findall(r"(?:Checks:|^Ran|^# tests) (\d+)", output, re.MULTILINE)))
        failed += program["result"] != "OK"
print(f"{total - failed} passed, {failed} failed")
sys.exit(failed > 0 or total == 0)

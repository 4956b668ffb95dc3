"""Includes point one way, and a type has one home."""

import re
import unittest

from support import ROOT

LAYERS = [
    {"core"},
    {"expr"},
    {"model"},
    {"search", "csp", "game", "mdp"},
    {"rl"},
    {"protocol"},
    {"store"},
    {"server"},
    {"cli"},
    {"main.c"},
]
LEVEL = {folder: level for level, layer in enumerate(LAYERS) for folder in layer}
FIRST_USER = {"jansson": "protocol", "sqlite3": "store", "hiredis": "store", "microhttpd": "server"}


class Layers(unittest.TestCase):
    def test_a_folder_includes_only_those_below_it(self):
        for path in (ROOT / "src").rglob("*.[ch]"):
            own = path.relative_to(ROOT / "src").parts[0]
            for bracket, name in re.findall(r'#include ([<"])(\w+)', path.read_text()):
                if bracket == '"' and name != own:
                    self.assertLess(LEVEL[name], LEVEL[own], f"{path} includes {name}")
                if bracket == "<" and name in FIRST_USER:
                    self.assertGreaterEqual(LEVEL[own], LEVEL[FIRST_USER[name]], f"{path}: {name}")

    def test_no_two_headers_define_the_same_type(self):
        pattern = re.compile(r"^typedef (?:struct|enum|union) .*?(sd_\w+) \{", re.MULTILINE)
        homes = {}
        for path in (ROOT / "src").rglob("*.h"):
            for name in pattern.findall(path.read_text()):
                self.assertEqual(homes.setdefault(name, path), path, f"{name} has two meanings")
        self.assertIn("sd_run", homes)

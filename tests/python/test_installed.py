"""The installed program needs nothing from the checkout."""

import json
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

from support import ROOT, SOLVERD


class Installed(unittest.TestCase):
    def test_it_serves_its_page_and_solves_each_kind(self):
        with tempfile.TemporaryDirectory() as folder:
            install = [
                "meson",
                "install",
                "-C",
                SOLVERD.parent,
                "--no-rebuild",
                "--destdir",
                folder,
            ]
            subprocess.run(install, check=True, capture_output=True)
            command = [next(Path(folder).rglob("bin/solverd")), "serve", "--port=0", "--data=data"]
            with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE) as daemon:
                try:
                    self.check_daemon(json.loads(daemon.stderr.readline())["url"])
                finally:
                    daemon.terminate()
            self.assertEqual(daemon.returncode, 0)

    def check_daemon(self, url):
        with urllib.request.urlopen(url) as page:
            self.assertIn(b"solverd", page.read())
        for kind in ("search", "csp", "game", "mdp", "rl"):
            example = min((ROOT / "api" / "examples" / kind).iterdir())
            with urllib.request.urlopen(
                f"{url.rstrip('/')}/v1/{kind}", example.read_bytes()
            ) as reply:
                self.assertNotEqual(json.load(reply)["status"], "unknown")

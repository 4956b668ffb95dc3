"""What is published holds: the examples, the requests in the manual, and the schemas."""

import functools
import json
import re
import sys
import unittest

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from support import ROOT, SOLVERD, differences, solve

sys.path.append(str(ROOT / "tools"))
from generate import generated  # noqa: E402

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@functools.cache
def validator(name):
    return Draft202012Validator(json.loads((ROOT / "schemas" / f"{name}.json").read_text()))


def printed_requests(page):
    """Each request of a page, as a JSON fence or a curl call, and the reply shown after it."""
    fences = re.findall(r"^```([^\n]*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    for (label, text), (next_label, next_text) in zip(fences, fences[1:] + [("", "")]):
        reply = json.loads(next_text) if next_label == "json reply" else None
        if kind := re.fullmatch(r"json (search|csp|game|mdp|rl)", label):
            yield kind[1], text, reply
        elif call := re.fullmatch(r"curl -?\w* ?\S*/v1/(\w+) -d '(.*)'\n", text, re.DOTALL):
            if call[1] != "models":
                yield call[1], call[2], reply


class Published(unittest.TestCase):
    def expect_valid(self, document, schema):
        fault = best_match(validator(schema).iter_errors(document))
        self.assertIsNone(fault and f"{list(fault.absolute_path)}: {fault.message[:300]}")

    def expect_answer(self, kind, text, expected):
        reply = solve(kind, text)
        self.assertEqual(list(differences(reply, expected or {"detail": None})), [])
        if "detail" in reply:
            self.expect_valid(reply, "problem")
        else:
            self.expect_valid(json.loads(text), f"{kind}_request")
            self.expect_valid(reply, f"{kind}_result")

    def test_examples_fit_the_schemas_and_give_their_answers(self):
        examples = sorted((ROOT / "api" / "examples").glob("*/*.json"))
        self.assertGreater(len(examples), 20)
        for path in examples:
            with self.subTest(path.name):
                known = ROOT / "tests" / "examples" / path.parent.name / path.name
                self.expect_answer(
                    path.parent.name, path.read_text(), json.loads(known.read_text())
                )

    def test_the_manual_shows_real_answers(self):
        for page in PAGES:
            for number, request in enumerate(printed_requests(page), 1):
                with self.subTest(page=page.name, request=number):
                    self.expect_answer(*request)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target in re.findall(
                r"\]\((?!https?:|#)([\w./-]+)(?:#[\w-]+)?\)", page.read_text()
            ):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

    def test_generated_files_are_current(self):
        for path, text in generated(SOLVERD.parent).items():
            self.assertTrue((ROOT / path).read_text() == text, f"{path}: run ./dev generate")

    def test_schemas_are_valid_and_refuse_a_misspelt_field(self):
        for path in (ROOT / "schemas").glob("*.json"):
            Draft202012Validator.check_schema(json.loads(path.read_text()))
        request = {"model": {"type": "tiles", "width": 2, "height": 2}, "algorithm": "astar"}
        self.assertTrue(validator("search_request").is_valid(request | {"params": {"weight": 2}}))
        self.assertFalse(validator("search_request").is_valid(request | {"params": {"wieght": 2}}))

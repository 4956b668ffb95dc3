/** The playground's handling of text: pointers, edits and expressions. */
import assert from "node:assert/strict";
import { test } from "node:test";
import { type Json, tidy } from "../../playground/src/json.js";
import { attempt, evaluate } from "../../playground/src/pictures/expression.js";
import { locate, withMember } from "../../playground/src/source.js";
import { example } from "./support.js";

test("a pointer and a column lead to the culprit, or to the nearest place", () => {
  const text = String.raw`{"a/b": [1, {"~": "\"\u00e9\" + oops"}], "model": {"n": 2}}`;
  const found = (pointer: string, column?: number) => {
    const { from, to } = locate(text, pointer, column);
    return text.slice(from, to);
  };
  assert.equal(found("/a~1b/0"), "1");
  assert.equal(found("/a~1b/1/~0", 7), "oops");
  assert.equal(found("/model/n"), '"n": 2');
  assert.equal(found("/model/type"), '"model"');
  assert.equal(found(""), "{");
});

test("an edit changes one member, and leaves the rest as it was typed", () => {
  const text = '{"seed":  9007199254740993, "limits": {"nodes": 5}}';
  const cases: [string[], Json | undefined, string][] = [
    [["limits", "nodes"], 6, '{"seed":  9007199254740993, "limits": {"nodes": 6}}'],
    [["limits", "nodes"], undefined, '{"seed":  9007199254740993, "limits": {}}'],
    [["limits"], undefined, '{"seed":  9007199254740993}'],
    [["seed"], undefined, '{"limits": {"nodes": 5}}'],
    [["params", "k"], undefined, text],
    [["params", "k"], [1], `${text.slice(0, -1)}, "params": {"k": [1]}}`],
  ];
  for (const [path, value, edited] of cases) assert.equal(withMember(text, path, value), edited);
  assert.equal(withMember("{}", ["a"], 1), '{"a": 1}');
});

test("tidy JSON means the same", () => {
  const request = example("csp/sudoku") as Json;
  assert.deepEqual(JSON.parse(tidy(request)), request);
});

test("expressions mean what they do in Python, or else are not read", () => {
  const scope = (name: string) => ({ n: 3, d: [[1, 2], [3, 4]], price: { a: 7 } })[name]; // prettier-ignore
  const cases: [string, Json | undefined][] = [
    ["n - 1 - 1 + 2 * n", 7],
    ["-7 // 2 + -7 % n", -2],
    ["[a * b for a, b in d if not a > n or b == 0]", [2, 12]],
    ["sum(d[i][j] for i in range(2) for j in range(i, len(d)))", 7],
    ["price['a'] if n in [1, 3] and n != 2 else 0", 7],
    ["max(n, (1 + 1) * 2)", 4],
    ["2 ** n", undefined],
    ["1 < n < 2", undefined],
    ["d[5]", undefined],
    ["range(1000000000)", undefined],
  ];
  for (const [source, value] of cases)
    assert.deepEqual(
      attempt(() => evaluate(source, scope)),
      value,
      source,
    );
});

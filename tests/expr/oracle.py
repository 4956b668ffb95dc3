"""Evaluates expressions as Python does, but for the errors that solverd adds.

The first line of the file holds a model, and each other line `[expression, state, value]`, where a
null value stands for an error. Prints each line on which Python disagrees.
"""

import ast
import functools
import json
import math
import sys


def checked(value):
    if isinstance(value, complex) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        raise OverflowError
    return value


def finite(value):
    if isinstance(value, float) and not math.isfinite(value):
        raise OverflowError
    return checked(value)


def power(base, exponent):
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1 and exponent > 64:
        raise OverflowError
    return finite(base**exponent)


def index(position):
    if isinstance(position, int) and position < 0:
        raise IndexError
    return position


def span(*arguments):
    made = range(*arguments)
    checked(made.stop - made.start)
    if made.step != 1:
        checked(made.start - made.stop)
        checked(-checked((made.start - made.stop) // made.step))
    return made


def call(name, *arguments):
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


class AddChecks(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow):
            return call("power", node.left, node.right)
        return call("checked", node)

    def visit_UnaryOp(self, node):
        return call("checked", self.generic_visit(node))

    def visit_Subscript(self, node):
        self.generic_visit(node)
        if not isinstance(node.slice, ast.Slice):
            node.slice = call("index", node.slice)
        return node


@functools.cache
def compiled(source):
    tree = AddChecks().visit(ast.parse(source, mode="eval"))
    return compile(ast.fix_missing_locations(tree), "expression", "eval")


def guarded(function):
    return lambda *arguments: finite(function(*arguments))


FUNCTIONS = {"checked": checked, "power": power, "index": index, "range": span}
FUNCTIONS["sum"] = lambda items: functools.reduce(lambda a, b: checked(a + b), items, 0)
FUNCTIONS["abs"] = lambda value: checked(abs(value))
for function in (math.floor, math.ceil, math.sqrt, math.exp, math.log, math.sin, math.cos):
    FUNCTIONS[function.__name__] = guarded(function)
FUNCTIONS |= {"int": guarded(int), "round": guarded(round)}


def evaluate(model, source, state):
    names = FUNCTIONS | model["constants"] | state
    names |= {name: float(state[name]) for name in ["r"]} | {"w": [float(x) for x in state["w"]]}
    names |= {"total": sum(state["v"]), "squares": [i * i for i in range(6)]}
    names["at"] = lambda i, j: state["g"][index(i)][index(j)] + names["total"]
    if state["b"] != 0:
        names["ratio"] = 12 // state["b"]
    try:
        return finite(eval(compiled(source), names))
    except (ArithmeticError, LookupError, NameError, TypeError, ValueError):
        return None


def agrees(ours, python):
    sort, value = ours or (None, None)
    if isinstance(python, float):
        return sort == "float" and math.isclose(value, python, rel_tol=1e-15)
    return value == python and (python is None or sort == type(python).__name__)


def main():
    with open(sys.argv[1]) as lines:
        model = json.loads(next(lines))
        for line in lines:
            source, state, ours = json.loads(line)
            python = evaluate(model, source, state)
            if not agrees(ours, python):
                print(f"Python gives {python!r} for {line}", end="")
    print("checked")


if __name__ == "__main__":
    main()

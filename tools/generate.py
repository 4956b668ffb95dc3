"""Lays out the daemon's declarations as schemas/, api/openapi.json and docs/reference.md."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
WIDTH = 110


def layout(value: Any, indent: str = "") -> str:
    """JSON in which whatever fits on a line stays on it."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(indent + flat) <= WIDTH or not isinstance(value, (dict, list)):
        return flat
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + layout(item, inner) for item in value) + "]"
    members = (f"{inner}{json.dumps(key)}: {layout(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(members) + "}"


def options(schema: Json) -> list[Json]:
    """The alternatives of a schema, leaving out null and the object form of a row."""
    if "anyOf" not in schema:
        return [] if schema.get("type") == "null" else [schema]
    if "prefixItems" in schema["anyOf"][0]:
        return [schema["anyOf"][0] | {"columns": schema["anyOf"][1]["properties"]}]
    return [option for part in schema["anyOf"] for option in options(part)]


def bounds(schema: Json) -> str:
    low, high = schema.get("minimum"), schema.get("maximum")
    if low is not None and high is not None:
        return f" {low} to {high}"
    return f" ≥ {low}" if low is not None else f" ≤ {high}" if high is not None else ""


def phrase(schema: Json) -> str:
    if "$ref" in schema:
        name = schema["$ref"].split("/")[-1]
        return f"[{name}](#{name})"
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{name}`" for name in schema.get("enum") or [schema["const"]] if name)
    if "columns" in schema:
        return f"`[{', '.join(schema['columns'])}]`"
    form = schema.get("type", "any")
    form = form[0] if isinstance(form, list) else form
    inside = schema.get("items") or schema.get("additionalProperties")
    if not inside:
        return f"{form}{bounds(schema)}"
    return f"{form} of " + (f"({describe(inside)})" if options(inside)[1:] else describe(inside))


def describe(schema: Json) -> str:
    return " or ".join(dict.fromkeys(phrase(option) for option in options(schema)))


def rows(schema: Json, prefix: str = "") -> Iterator[str]:
    """A table row for each field, and for the fields within it."""
    for option in options(schema):
        fields = option.get("properties") or option.get("columns") or {}
        for name, field in fields.items():
            default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
            default = "required" if name in option.get("required", []) else default
            meaning = field.get("description", "").replace("|", "\\|")
            if meaning or "columns" not in option and "const" not in field:
                yield f"| `{prefix}{name}` | {describe(field)} | {default} | {meaning} |"
            yield from rows(field, f"{prefix}{name}.")
        for key, step in (("items", "[]."), ("additionalProperties", ".*.")):
            if isinstance(option.get(key), dict):
                yield from rows(option[key], (prefix[:-1] + step).lstrip("."))


def table(schema: Json, names: Any = None) -> str:
    if names is not None:
        schema = schema | {
            "properties": {n: f for n, f in schema["properties"].items() if n in names}
        }
    lines = list(dict.fromkeys(rows(schema)))
    head = "| field | type | default | meaning |\n|---|---|---|---|\n"
    return head + "\n".join(lines) if lines else ""


def shared_fields(schemas: list[Json]) -> set[str]:
    def meanings(schema: Json) -> set[tuple[str, str]]:
        return {(name, f.get("description", "")) for name, f in schema["properties"].items()}

    return {name for name, _ in set.intersection(*map(meanings, schemas))}


def algorithm_tables(algorithms: list[Json]) -> Iterator[str]:
    yield "| algorithm | models | what it does | guarantee |\n|---|---|---|---|\n" + "\n".join(
        f"| `{a['name']}` | {', '.join(a['models'])} | {a['description']} | {a['guarantee']} |"
        for a in algorithms
    )
    users: dict[str, list[str]] = {}
    for algorithm in algorithms:
        for line in dict.fromkeys(rows({"properties": algorithm["params"]})):
            users.setdefault(line, []).append(algorithm["name"])
    if users:
        yield "| param | type | default | meaning | of |\n|---|---|---|---|---|\n" + "\n".join(
            f"{line} {', '.join(names)} |" for line, names in users.items()
        )


def reference(schemas: Json, catalog: Json) -> Iterator[str]:
    kinds = catalog["kinds"]
    requests = [schemas[f"{kind['name']}_request"] for kind in kinds]
    results = [schemas[f"{kind['name']}_result"] for kind in kinds]
    stats = [result["properties"]["stats"] for result in results]
    in_request, in_result, in_stats = map(shared_fields, (requests, results, stats))
    varying = {"model": "", "algorithm": "string", "include": "array", "omit": "array"}
    common = requests[0]["properties"] | {
        name: {key: requests[0]["properties"][name].get(key) for key in ("description",)}
        | {"type": form or "object or string"}
        for name, form in varying.items()
    }
    yield "# Reference"
    yield "Every field, model and algorithm, as `./dev generate` finds them declared."
    yield from ("## Every request", table({"properties": common}, in_request))
    yield from ("## Every result", table(results[0], in_result - {"stats"}))
    yield from ("In `stats`:", table(stats[0], in_stats))
    yield from ("## Errors", table(schemas["problem"]))
    for kind, request, result, counters in zip(kinds, requests, results, stats):
        yield from (f"## {kind['name']}", kind["description"])
        yield "Models: " + ", ".join(f"[{m}](#{m}_model)" for m in kind["models"]) + "."
        yield from ("Request:", table(request, request["properties"].keys() - in_request))
        own = result["properties"].keys() - in_result
        yield from ("Result:", table(result, own - set(kind["extras"])))
        yield from ("Extras, for `include`:", table(result, own & set(kind["extras"])))
        yield from ("In `stats`:", table(counters, counters["properties"].keys() - in_stats))
        yield from algorithm_tables([a for a in catalog["algorithms"] if a["kind"] == kind["name"]])
    named = {name: part for whole in requests + results for name, part in whole["$defs"].items()}
    for title, wanted in (("Models", True), ("Other types", False)):
        yield f"## {title}"
        for name, schema in named.items():
            if name.endswith("_model") == wanted:
                form = "" if "properties" in schema else f"Form: {describe(schema)}."
                yield from (f"### {name}", schema.get("description", ""), form, table(schema))


def generated(build: Path) -> dict[str, str]:
    """The text of each generated file, by its path."""
    declared = json.loads(subprocess.check_output([build / "tools" / "describe"]))
    documents = {f"schemas/{name}.json": schema for name, schema in declared["schemas"].items()}
    documents["api/openapi.json"] = json.loads(
        subprocess.check_output([build / "solverd", "openapi"])
    )
    parts = filter(None, reference(declared["schemas"], declared["catalog"]))
    texts = {path: layout(document) + "\n" for path, document in documents.items()}
    return texts | {"docs/reference.md": "\n\n".join(parts) + "\n"}


if __name__ == "__main__":
    for path, text in generated(Path(sys.argv[1]).resolve()).items():
        (ROOT / path).parent.mkdir(exist_ok=True)
        (ROOT / path).write_text(text, encoding="utf-8")

/** The API reference, made from the server's own /openapi.json and /v1/algorithms. */
import type { Catalog } from "../../client/src/index.js";
import { type Child, fill, html, prose } from "./dom.js";
import { identity, type Json, type JsonObject, label, list, object } from "./json.js";

const text = (value: Json | undefined) => prose(label(value ?? ""));
const lastPart = (reference: Json) => label(reference).split("/").at(-1) ?? "";
const joined = (parts: Child[], separator: string) =>
  parts.map((part, index) => [index > 0 && separator, part]);

function typeOf(schema: JsonObject): Child {
  if (schema.$ref) {
    const name = lastPart(schema.$ref);
    return html("a", { href: `#reference/${name}` }, name);
  }
  if (schema.const !== undefined) return identity(schema.const);
  if (schema.enum) return list(schema.enum).filter(Boolean).map(identity).join(" | ");
  const choices = list(schema.anyOf ?? schema.oneOf).map(object);
  if (choices.length)
    return joined(choices.filter(({ type }) => type !== "null").map(typeOf), " | ");
  if (schema.prefixItems)
    return ["[", joined(list(schema.prefixItems).map(object).map(typeOf), ", "), "]"];
  const item = object(schema.items);
  if (schema.items)
    return item.anyOf ? ["array of (", typeOf(item), ")"] : ["array of ", typeOf(item)];
  if (Object.keys(object(schema.additionalProperties)).length)
    return ["map of ", typeOf(object(schema.additionalProperties))];
  return [schema.type ?? "any"]
    .flat()
    .filter((type) => type !== "null")
    .map(label)
    .join(" | ");
}

/** The fields of an object, also where it is an array's item or one of several forms. */
function fields(schema: JsonObject): Child {
  const rows = Object.entries(object(schema.properties)).map(([name, value]) => {
    const member = object(value);
    const isRequired = list(schema.required).includes(name);
    return [
      html("dt", {}, html("code", {}, name), isRequired && html("small", {}, "required")),
      html(
        "dd",
        {},
        html("span", { class: "type" }, typeOf(member)),
        member.default !== undefined && html("small", {}, `default ${identity(member.default)}`),
        html("p", {}, text(member.description)),
        fields(member),
      ),
    ];
  });
  if (rows.length) return html("dl", {}, rows);
  return list(schema.anyOf ?? (schema.items && [schema.items]))
    .map(object)
    .map(fields);
}

function entry(id: string, name: Child, brief: Child, ...body: Child[]): HTMLElement {
  const heading = html("summary", {}, html("code", {}, name), html("span", {}, brief));
  return html("details", { id: `reference/${id}` }, heading, body);
}

function route(path: string, method: string, operation: JsonObject, shared: JsonObject) {
  const content = (holder: JsonObject) =>
    Object.entries(object(holder.content)).map(([mediaType, media]) =>
      html("p", { class: "type" }, `${mediaType}: `, typeOf(object(object(media).schema))),
    );
  const row = (name: string, holder: JsonObject) => [
    html("dt", {}, html("code", {}, name)),
    html("dd", {}, html("p", {}, text(holder.description)), content(holder)),
  ];
  const parameters = list(operation.parameters).map(object);
  const responses = Object.entries(object(operation.responses)).map(([status, value]) => {
    const { $ref } = object(value);
    return row(status, object($ref ? shared[lastPart($ref)] : value));
  });
  return entry(
    label(operation.operationId),
    [html("b", {}, method.toUpperCase()), " ", path],
    text(operation.summary),
    html("p", {}, text(operation.description)),
    html(
      "dl",
      {},
      parameters.map((parameter) => row(label(parameter.name), parameter)),
      operation.requestBody !== undefined && row("body", object(operation.requestBody)),
      responses,
    ),
  );
}

function sections(openapi: JsonObject, catalog?: Catalog): [string, HTMLElement[]][] {
  const { schemas, responses } = object(openapi.components);
  const routes = Object.entries(object(openapi.paths)).flatMap(([path, methods]) =>
    Object.entries(object(methods))
      .filter(([, operation]) => object(operation).operationId)
      .map(([method, operation]) => route(path, method, object(operation), object(responses))),
  );
  const types = (pattern: RegExp) =>
    Object.entries(object(schemas))
      .filter(([name]) => pattern.test(name))
      .map(([name, value]) => {
        const schema = object(value);
        const form = !schema.properties && html("p", { class: "type" }, typeOf(schema));
        return entry(name, name, text(schema.description), form, fields(schema));
      });
  const algorithms = (catalog?.algorithms ?? []).map((algorithm) =>
    entry(
      `${algorithm.kind}/${algorithm.name}`,
      [html("b", {}, algorithm.kind), " ", algorithm.name],
      prose(algorithm.description),
      html("p", {}, prose(algorithm.guarantee), ` Takes: ${algorithm.models.join(", ")}.`),
      fields({ properties: object(algorithm.params) }),
    ),
  );
  return [
    ["Routes", routes],
    ["Requests and results", types(/_(request|result)$/)],
    ["Models", types(/(?<!stored)_model$/)],
    ["Algorithms", algorithms],
    ["Other types", types(/^stored_model$|(?<!_request|_result|_model)$/)],
  ];
}

export function showReference(page: HTMLElement, openapi: JsonObject, catalog?: Catalog): void {
  const parts = sections(openapi, catalog);
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });
  filter.addEventListener("input", () => {
    for (const element of parts.flatMap(([, entries]) => entries))
      element.hidden = !element.textContent.toLowerCase().includes(filter.value.toLowerCase());
  });
  const { version, description } = object(openapi.info);
  const source = html("a", { href: "openapi.json" }, "openapi.json");
  fill(
    page,
    html("h2", {}, `The API of solverd ${label(version)}`),
    html("p", {}, text(description), " This page is made from ", source, "."),
    filter,
    parts.map(([title, entries]) => html("section", {}, html("h3", {}, title), entries)),
  );
}

/** A menu of algorithms and a form for the params of the chosen one, made from /v1/algorithms. */
import type { Catalog } from "../../client/src/index.js";
import { type Child, html, prose } from "./dom.js";
import { identity, type Json, type JsonObject, label, list, object } from "./json.js";

export type Algorithm = Catalog["algorithms"][number];
export interface Choice {
  algorithm: string;
  params: JsonObject;
}

/** What was typed, as JSON if it is JSON. The server says what is wrong with anything else. */
export function typedValue(text: string): Json | undefined {
  try {
    return text.trim() ? (JSON.parse(text) as Json) : undefined;
  } catch {
    return text;
  }
}

/** A labelled control for one JSON Schema. Left empty, it gives `undefined`. */
export function field(
  focusKey: string,
  name: string,
  schema: JsonObject,
  value: Json | undefined,
  onChange: (value: Json | undefined) => void,
): Child {
  const options = schema.type === "boolean" ? [true, false] : list(schema.enum);
  const fallback = schema.default === undefined ? "default" : label(schema.default);
  const control = options.length
    ? html(
        "select",
        {},
        html("option", { value: "" }, `(${fallback})`),
        options.map((option) => html("option", { value: identity(option) }, label(option))),
      )
    : html("input", { placeholder: fallback, spellcheck: "false", autocomplete: "off" });
  control.value = value === undefined || value === null ? "" : identity(value);
  control.dataset.focus = `${focusKey}/${name}`;
  control.addEventListener("change", () => onChange(typedValue(control.value)));
  const title = label(schema.description ?? "").replaceAll("`", "");
  return html("label", { class: "field", title }, html("span", {}, name), control);
}

export function algorithmForm(
  title: string,
  algorithms: Algorithm[],
  { algorithm, params }: Choice,
  onChange: (choice: Choice) => void,
): Child {
  const chosen = algorithms.find(({ name }) => name === algorithm);
  const names = new Set([...algorithms.map(({ name }) => name), algorithm]);
  const menu = html(
    "select",
    { "data-focus": title, onchange: () => onChange({ algorithm: menu.value, params: {} }) },
    [...names].map((name) => html("option", { selected: name === algorithm }, name)),
  );
  const fields = Object.entries(chosen?.params ?? {}).map(([name, schema]) =>
    field(title, name, object(schema), params[name], (value) => {
      const members = Object.entries({ ...params, [name]: value });
      const given = members.filter(([, member]) => member !== undefined);
      onChange({ algorithm, params: Object.fromEntries(given) });
    }),
  );
  return [
    html(
      "div",
      { class: "fields" },
      html("label", { class: "field algorithm" }, html("span", {}, title), menu),
      fields,
    ),
    chosen && html("p", { class: "help" }, prose(`${chosen.description} ${chosen.guarantee}`)),
  ];
}

// Writes src/schema.ts from the OpenAPI document.
import { readFileSync, writeFileSync } from "node:fs";
import generate, { astToString } from "openapi-typescript";

/**
 * A row's last columns are optional, but the generator requires every column of a tuple.
 * So a row becomes a choice of tuples, one for each length.
 * @param {string} _
 * @param {{ prefixItems?: unknown[], minItems?: number } | null} schema
 */
function spellOutRows(_, schema) {
  const { prefixItems, minItems = 0 } = schema ?? {};
  if (!prefixItems || minItems === prefixItems.length) return schema;
  const rows = prefixItems.map((_, last) => prefixItems.slice(0, last + 1));
  const allowed = rows.filter(({ length }) => length >= minItems);
  return { anyOf: allowed.map((row) => ({ type: "array", prefixItems: row })) };
}

const text = readFileSync(new URL("../api/openapi.json", import.meta.url), "utf8");
const document = JSON.stringify(JSON.parse(text, spellOutRows));
const types = await generate(document, { defaultNonNullable: false, silent: true });
writeFileSync(new URL("src/schema.ts", import.meta.url), astToString(types));

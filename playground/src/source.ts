/** Finding and changing places in a request's text, so that the rest stays as it was typed. */
import { jsonLanguage } from "@codemirror/lang-json";
import type { SyntaxNode } from "@lezer/common";
import { type Json, tidy } from "./json.js";

export interface Span {
  from: number;
  to: number;
}

const PUNCTUATION = new Set(["{", "}", "[", "]", ",", ":"]);
const rootOf = (text: string) => jsonLanguage.parser.parse(text).topNode.firstChild;

function children(node: SyntaxNode): SyntaxNode[] {
  const found = [];
  for (let child = node.firstChild; child; child = child.nextSibling)
    if (!PUNCTUATION.has(child.name)) found.push(child);
  return found;
}

function property(text: string, parent: SyntaxNode, key: string): SyntaxNode | undefined {
  return parent.getChildren("Property").find(({ firstChild: name }) => {
    return name && JSON.parse(text.slice(name.from, name.to)) === key;
  });
}

/** The place of the character at `column` (from 1) of a string, which may have escapes. */
function spanInString(text: string, { from, to }: Span, column: number): Span {
  const characters = text.slice(from + 1, to - 1).match(/\\u.{4}|\\.|./gu) ?? [];
  const start = from + 1 + characters.slice(0, column - 1).join("").length;
  const word = /^\w+|^./u.exec(text.slice(start, to))?.[0] ?? "";
  return { from: start, to: start + word.length };
}

/** Where a JSON Pointer leads in valid JSON, or the nearest place that exists. */
export function locate(text: string, pointer: string, column?: number): Span {
  let node = rootOf(text);
  let name: Span | undefined;
  for (const token of pointer.split("/").slice(1)) {
    if (!node) break;
    const key = token.replaceAll("~1", "/").replaceAll("~0", "~");
    const member = property(text, node, key);
    const next = node.name === "Array" ? children(node)[Number(key)] : member?.lastChild;
    if (!next) return name ?? { from: node.from, to: node.from + 1 };
    name = member?.firstChild ?? undefined;
    node = next;
  }
  if (!node || !pointer) return { from: 0, to: Math.min(1, text.length) };
  if (column && node.name === "String") return spanInString(text, node, column);
  const isLong = text.slice(node.from, node.to).includes("\n");
  return { from: (name ?? node).from, to: isLong && name ? name.to : node.to };
}

function indentAt(text: string, position: number): string {
  return /^ */.exec(text.slice(text.lastIndexOf("\n", position) + 1))?.[0] ?? "";
}

/** Sets the member at `path` of a valid JSON object; `undefined` removes it. */
export function withMember(text: string, path: string[], value: Json | undefined): string {
  const splice = (from: number, to: number, insert = "") =>
    text.slice(0, from) + insert + text.slice(to);

  function change(parent: SyntaxNode, [key = "", ...rest]: string[]): string {
    const members = children(parent);
    const member = property(text, parent, key);
    const old = member?.lastChild;
    if (old?.name === "Object" && rest.length) return change(old, rest);
    if (value === undefined) {
      if (!member || rest.length) return text;
      const index = members.findIndex(({ from }) => from === member.from);
      const before = members[index - 1];
      return splice(
        before?.to ?? member.from,
        before ? member.to : (members[1]?.from ?? member.to),
      );
    }
    const nested = rest.reduceRight<Json>((inner, name) => ({ [name]: inner }), value);
    if (old) return splice(old.from, old.to, tidy(nested, indentAt(text, member.from)));
    const last = members.at(-1);
    const indent = indentAt(text, (last ?? parent).from);
    const gap = last && text.slice(parent.from, last.from).includes("\n") ? `\n${indent}` : " ";
    const at = last?.to ?? parent.from + 1;
    return splice(
      at,
      at,
      `${last ? `,${gap}` : ""}${JSON.stringify(key)}: ${tidy(nested, indent)}`,
    );
  }

  const root = rootOf(text);
  return root ? change(root, path) : text;
}

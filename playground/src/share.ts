/** A request packed into a link's fragment, which no server sees. The key is never part of it. */
import type { Kind } from "../../client/src/index.js";
import type { Choice } from "./algorithm-form.js";
import { isKind } from "./gallery.js";
import { isObject, object, parseObject } from "./json.js";

export interface Draft {
  kind: Kind;
  text: string;
  /** The algorithm to compare with. */
  rival?: Choice;
}

export async function pack(draft: Draft): Promise<string> {
  const packed = new Blob([JSON.stringify(draft)])
    .stream()
    .pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Throws if the link is damaged. */
export async function unpack(fragment: string): Promise<Draft> {
  const binary = atob(fragment.replaceAll("-", "+").replaceAll("_", "/"));
  const unpacked = new Blob([Uint8Array.from(binary, (byte) => byte.charCodeAt(0))])
    .stream()
    .pipeThrough(new DecompressionStream("deflate"));
  const { kind, text, rival } = object(parseObject(await new Response(unpacked).text()));
  if (typeof kind !== "string" || !isKind(kind) || typeof text !== "string")
    throw new Error("not a request");
  if (!isObject(rival) || typeof rival.algorithm !== "string") return { kind, text };
  return { kind, text, rival: { algorithm: rival.algorithm, params: object(rival.params) } };
}

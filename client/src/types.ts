/** The API's documents. `schema.ts` is generated from api/openapi.json. */
import type { components } from "./schema.js";

export type Schemas = components["schemas"];
export type Kind = "search" | "csp" | "game" | "mdp" | "rl";
export type SolveRequest<K extends Kind> = Schemas[`${K}_request`];
export type SolveResult<K extends Kind> = Schemas[`${K}_result`];
export type Model = Schemas["model"];
export type StoredModel = Schemas["stored_model"] & { id: string };
export type Catalog = Schemas["algorithms"];
export type Problem = Schemas["problem"];

/** Counters, the bound and the best answer so far, named as in the result. */
export type Progress<K extends Kind> = Partial<SolveResult<K>> & {
  elapsed_ms: number;
  nodes: number;
  [counter: string]: unknown;
};

export type Job<K extends Kind = Kind> = Omit<Schemas["job"], "progress" | "result"> & {
  progress?: Progress<K>;
  result?: SolveResult<K>;
};

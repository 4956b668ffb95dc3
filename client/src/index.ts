/** A client of solverd for browsers and Node. It needs only `fetch`. */
import { readEvents, readLines } from "./streams.js";
import type {
  Catalog,
  Job,
  Kind,
  Model,
  Problem,
  Progress,
  Schemas,
  SolveRequest,
  SolveResult,
  StoredModel,
} from "./types.js";

export type * from "./types.js";

export interface CallOptions {
  /** Aborting rejects the call and hangs up, which cancels a solve but not a job. */
  signal?: AbortSignal;
}

export interface SolveOptions<K extends Kind> extends CallOptions {
  /** Called several times a second until the result comes. */
  onProgress?: (progress: Progress<K>) => void;
}

export interface SubmitOptions extends CallOptions {
  /** The same key and request give the same job, so a submission is safe to repeat. */
  idempotencyKey?: string;
}

/** The server refused a call. Reaching a limit is no error: see the result's `stopped`. */
export class SolverdError extends Error {
  override name = "SolverdError";

  constructor(
    readonly problem: Problem,
    /** Seconds to wait before trying again, with a 429 or a 503. */
    readonly retryAfter?: number,
  ) {
    super(problem.pointer ? `${problem.detail} (at ${problem.pointer})` : problem.detail);
  }
}

interface Call extends CallOptions {
  /** A string is sent as it is. */
  body?: unknown;
  headers?: Record<string, string>;
}

const EVENTS = { Accept: "text/event-stream" };
const jobPath = (id: string) => `v1/jobs/${encodeURIComponent(id)}`;
const modelPath = (id: string) => `v1/models/${encodeURIComponent(id)}`;

/** A proxy's error page is no problem document, so one is made for it. */
async function refusal(response: Response): Promise<SolverdError> {
  const { status, statusText, headers } = response;
  const text = await response.text();
  const problem = headers.get("Content-Type")?.startsWith("application/problem+json")
    ? (JSON.parse(text) as Problem)
    : { status, title: statusText, detail: `HTTP ${status} ${statusText}`.trim() };
  return new SolverdError(problem, Number(headers.get("Retry-After")) || undefined);
}

async function follow<K extends Kind>(response: Response, { onProgress }: SolveOptions<K>) {
  for await (const { name, data } of readEvents(response)) {
    if (name === "progress") onProgress?.(data as Progress<K>);
    else if (name === "result") return data as SolveResult<K>;
    else if (name === "error") throw new SolverdError(data as Problem);
  }
  throw new Error("the stream ended before its result");
}

export class Solverd {
  readonly #url: string;
  readonly #authorization: Record<string, string>;

  constructor(url: string | URL, { key }: { key?: string } = {}) {
    this.#url = String(url).replace(/\/?$/, "/");
    this.#authorization = key ? { Authorization: `Bearer ${key}` } : {};
  }

  /** `request` may also be JSON text, which keeps integers past 2^53 exact. */
  async solve<K extends Kind>(
    kind: K,
    request: SolveRequest<K> | string,
    options: SolveOptions<K> = {},
  ): Promise<SolveResult<K>> {
    const call = { body: request, signal: options.signal };
    if (!options.onProgress) return this.#json("POST", `v1/${kind}`, call);
    return follow(await this.#send("POST", `v1/${kind}`, { ...call, headers: EVENTS }), options);
  }

  /** Yields each request's result or error, in order, as it is ready. */
  async *batch<K extends Kind>(
    kind: K,
    requests: Iterable<SolveRequest<K>>,
    { signal }: CallOptions = {},
  ): AsyncGenerator<SolveResult<K> | SolverdError> {
    const body = Array.from(requests, (request) => JSON.stringify(request)).join("\n");
    if (!body) return;
    const headers = { "Content-Type": "application/x-ndjson" };
    const response = await this.#send("POST", `v1/${kind}`, { body, headers, signal });
    for await (const line of readLines(response)) {
      const reply = JSON.parse(line) as object;
      yield "detail" in reply ? new SolverdError(reply as Problem) : (reply as SolveResult<K>);
    }
  }

  /** Starts a job, which goes on without this caller. */
  submit<K extends Kind>(
    kind: K,
    request: SolveRequest<K> | string,
    { signal, idempotencyKey }: SubmitOptions = {},
  ): Promise<Job<K>> {
    const headers: Record<string, string> = { Prefer: "respond-async" };
    if (idempotencyKey) headers["Idempotency-Key"] = idempotencyKey;
    return this.#json("POST", `v1/${kind}`, { body: request, headers, signal });
  }

  job<K extends Kind = Kind>(id: string, options?: CallOptions): Promise<Job<K>> {
    return this.#json("GET", jobPath(id), options);
  }

  /** Waits for a job's result, and throws if the job fails. */
  async wait<K extends Kind = Kind>(
    id: string,
    options: SolveOptions<K> = {},
  ): Promise<SolveResult<K>> {
    const call = { headers: EVENTS, signal: options.signal };
    return follow(await this.#send("GET", jobPath(id), call), options);
  }

  /** Ends a job with its best answer so far. */
  cancel<K extends Kind = Kind>(id: string, options?: CallOptions): Promise<Job<K>> {
    return this.#json("POST", `${jobPath(id)}/cancel`, options);
  }

  async deleteJob(id: string, options?: CallOptions): Promise<void> {
    await this.#send("DELETE", jobPath(id), options);
  }

  /** All of the caller's jobs, newest first. */
  jobs(options?: CallOptions): AsyncGenerator<Job> {
    return this.#list("jobs", options);
  }

  /** The reply's `id` then stands for the model in requests. */
  storeModel(model: Model | string, options?: CallOptions): Promise<StoredModel> {
    return this.#json("POST", "v1/models", { ...options, body: model });
  }

  model(id: string, options?: CallOptions): Promise<StoredModel> {
    return this.#json("GET", modelPath(id), options);
  }

  async deleteModel(id: string, options?: CallOptions): Promise<void> {
    await this.#send("DELETE", modelPath(id), options);
  }

  /** All of the caller's models, newest first. */
  models(options?: CallOptions): AsyncGenerator<StoredModel> {
    return this.#list("models", options);
  }

  algorithms(options?: CallOptions): Promise<Catalog> {
    return this.#json("GET", "v1/algorithms", options);
  }

  health(options?: CallOptions): Promise<Schemas["health"]> {
    return this.#json("GET", "healthz", options);
  }

  async *#list<Item>(name: "jobs" | "models", options?: CallOptions): AsyncGenerator<Item> {
    type Page = Record<typeof name, Item[]> & { next: string | null };
    for (let query = ""; ;) {
      const page = await this.#json<Page>("GET", `v1/${name}${query}`, options);
      yield* page[name];
      if (page.next === null) return;
      query = `?after=${encodeURIComponent(page.next)}`;
    }
  }

  async #json<Reply>(method: string, path: string, call?: Call): Promise<Reply> {
    return (await (await this.#send(method, path, call)).json()) as Reply;
  }

  async #send(method: string, path: string, { body, headers, signal }: Call = {}) {
    const mediaType = body === undefined ? undefined : { "Content-Type": "application/json" };
    const response = await fetch(this.#url + path, {
      method,
      headers: { ...mediaType, ...this.#authorization, ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
      signal,
    });
    if (!response.ok) throw await refusal(response);
    return response;
  }
}

/** The client as its users get it: packed, unpacked elsewhere, and called from Node and a page. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import type * as Client from "../../client/src/index.js";
import { launchBrowser, listen, run, startDaemon, temporaryFolder } from "./support.js";

const project = temporaryFolder();
const installed = join(project, "node_modules/solverd-client");
const packed = await run("npm", ["pack", "--silent", "--pack-destination", project], {
  cwd: "client",
});
writeFileSync(join(project, "package.json"), '{"type": "module"}');
await run("npm", ["install", "--offline", "--no-audit", packed.stdout.trim()], { cwd: project });

const entry = pathToFileURL(join(installed, "dist/index.js")).href;
const { Solverd, SolverdError } = (await import(entry)) as typeof Client;
const url = await startDaemon("--api-key", "ann:a-long-enough-secret");
const key = "a-long-enough-secret";
const client = new Solverd(url, { key });

const model: Client.Schemas["graph_model"] = { type: "graph", edges: [["a", "ü", 2], ["ü", "c", 3]] }; // prettier-ignore
const route = { model, start: "a", goal: "c" };
const endless: Client.SolveRequest<"game"> = {
  model: { type: "mnk", width: 15, height: 15, k: 5 },
  limits: { time_ms: 60_000 },
};

async function collect<Item>(source: AsyncIterable<Item>): Promise<Item[]> {
  const items = [];
  for await (const item of source) items.push(item);
  return items;
}

test("solves, with or without a stream", async () => {
  assert.deepEqual((await client.solve("search", route)).states, ["a", "ü", "c"]);
  assert.equal((await client.solve("search", route, { onProgress: () => undefined })).cost, 5);
});

test("a refusal is an error with its problem, also in a stream", async () => {
  for (const onProgress of [undefined, () => undefined])
    await assert.rejects(
      client.solve("search", { ...route, goal: "z" }, { onProgress }),
      (error) => {
        assert(error instanceof SolverdError);
        assert.deepEqual([error.problem.status, error.problem.pointer], [422, "/goal"]);
        return true;
      },
    );
  await assert.rejects(new Solverd(url).algorithms(), { name: "SolverdError" });
});

test("a proxy's error page is an error with its status", async (context) => {
  const proxy = createServer((_, reply) =>
    reply.writeHead(502, { "Retry-After": 3, Connection: "close" }).end("<p>"),
  );
  context.after(() => proxy.close());
  await assert.rejects(new Solverd(`http://127.0.0.1:${await listen(proxy)}`).health(), {
    message: "HTTP 502 Bad Gateway",
    retryAfter: 3,
  });
});

test("a signal aborts a solve", async () => {
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(client.solve("game", endless, options), { name: "AbortError" });
});

test("a cancelled job keeps its best answer", async () => {
  const { id } = await client.submit("game", endless, { idempotencyKey: "once" });
  assert.equal((await client.submit("game", endless, { idempotencyKey: "once" })).id, id);
  let cancelled: Promise<Client.Job> | undefined;
  const result = await client.wait<"game">(id, {
    onProgress({ action }) {
      if (action) cancelled ??= client.cancel(id);
    },
  });
  await cancelled;
  assert.equal(result.stopped, "cancelled");
  assert.deepEqual((await client.job<"game">(id)).result?.action, result.action);
  await client.deleteJob(id);
  assert.deepEqual(await collect(client.jobs()), []);
});

test("a batch answers in order, errors among results", async () => {
  const replies = await collect(
    client.batch("search", [route, { model }, { ...route, goal: "ü" }]),
  );
  const outcomes = replies.map((reply) =>
    reply instanceof Error ? reply.problem.status : reply.cost,
  );
  assert.deepEqual(outcomes, [5, 422, 2]);
});

test("models are stored, listed across pages, and deleted", async () => {
  const { id } = await client.storeModel(model);
  assert.equal((await client.solve("search", { ...route, model: id })).cost, 5);
  for (let cost = 0; cost < 100; cost++)
    await client.storeModel({ type: "graph", edges: [["a", "b", cost]] });
  const listed = await collect(client.models());
  assert.deepEqual([listed.length, listed.at(-1)?.id], [101, id]);
  await client.deleteModel(id);
  await assert.rejects(client.model(id), SolverdError);
});

test("the manual's program passes the type checker, and prints what it says", async () => {
  const program = /```ts\n(.*?)```/s.exec(readFileSync("client/README.md", "utf8"))?.[1] ?? "";
  const mistake =
    '// @ts-expect-error\nexport const typo = () => solverd.solve("csp", { modle: "" });';
  const local = program.replace('"http://localhost:8080"', `"${url}", { key: "${key}" }`);
  writeFileSync(join(project, "program.ts"), local + mistake);
  const tsc = join(process.cwd(), "node_modules/.bin/tsc");
  await run(tsc, ["--strict", "--skipLibCheck", "--module", "nodenext", "program.ts"], {
    cwd: project,
  });
  const { stdout } = await run(process.execPath, ["program.js"], { cwd: project });
  assert.equal(stdout.trim(), /\/\/ (.*)\n$/.exec(program)?.[1]);
});

test("a page on another origin solves, streams, runs a job and reads an error", async (context) => {
  const site = createServer((request, reply) => {
    if (!request.url?.endsWith(".js")) return void reply.end("<!doctype html>");
    const script = readFileSync(join(installed, "dist", request.url));
    reply.writeHead(200, { "Content-Type": "text/javascript" }).end(script);
  });
  const browser = await launchBrowser();
  context.after(() => browser.close().finally(() => site.close()));
  const page = await browser.newPage();
  await page.goto(`http://localhost:${await listen(site)}/`);
  const seen = await page.evaluate(
    async ({ script, url, key, request }) => {
      const { Solverd } = (await import(script)) as typeof Client;
      const client = new Solverd(url, { key });
      const job = await client.submit("search", request);
      return [
        (await client.solve("search", request)).cost,
        (await client.solve("search", request, { onProgress: () => undefined })).cost,
        (await client.wait<"search">(job.id)).cost,
        await new Solverd(url)
          .solve("search", request)
          .catch((error: unknown) => (error as Client.SolverdError).problem.status),
      ];
    },
    { script: "/index.js", url, key, request: JSON.stringify(route) },
  );
  assert.deepEqual(seen, [5, 5, 5, 401]);
});

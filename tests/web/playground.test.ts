/** The playground that the daemon serves, as a person uses it. A console error fails any test. */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { example, launchBrowser, run, startDaemon } from "./support.js";

const url = await startDaemon();
const browser = await launchBrowser();
const page = await browser.newPage({
  viewport: { width: 1400, height: 900 },
  permissions: ["clipboard-read", "clipboard-write"],
});
const complaints: string[] = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => {
  if (["error", "warning"].includes(message.type())) complaints.push(message.text());
});
page.on("request", (request) => {
  if (!/^(http:\/\/127\.0\.0\.1:|data:)/.test(request.url())) complaints.push(request.url());
});

/** The tests share one page, and run in order. */
async function scenario(name: string, body: () => Promise<void>) {
  await test(name, async () => {
    await body();
    assert.deepEqual(complaints.splice(0), []);
  });
}

/** Sooner than a locator, which polls ever more slowly. */
const settled = () =>
  page.evaluate(async () => {
    while (!document.querySelector("#results[aria-busy=false]"))
      await new Promise((resolve) => setTimeout(resolve, 10));
  });
const press = (name: string) => page.getByRole("button", { name, exact: true }).first().click();
const count = (selector: string) => page.locator(selector).count();
const texts = (selector: string) => page.locator(selector).allTextContents();
const answers = (name: string) => texts(`.answers dt:text-is("${name}") + dd`);
const seek = (position: number) => page.getByRole("slider").fill(String(position));
const clipboard = () => page.evaluate(() => navigator.clipboard.readText());

/** Runs `action`, and waits for the solve that it starts. */
async function solving(action: () => Promise<unknown>) {
  await Promise.all([page.waitForRequest((request) => request.method() === "POST"), action()]);
  await settled();
}

const go = (fragment: string) => page.evaluate((hash) => (location.hash = hash), fragment);
const open = (path: string) => solving(() => go(`example/${path}`));

async function type(text: string) {
  await page.getByRole("textbox", { name: "The request" }).press("Control+a");
  await page.keyboard.insertText(text);
}

async function submit(kind: string, request: unknown) {
  await page.locator("#kind").selectOption(kind);
  await type(typeof request === "string" ? request : JSON.stringify(request));
  await solving(() => page.keyboard.press("Control+Enter"));
}

await solving(() => page.goto(url));

await scenario("the first screen is a solved example, whose trace can be stepped", async () => {
  assert.deepEqual(await answers("cost"), ["418"]);
  assert.equal(await count(".node.on-route"), 5);
  await seek(1);
  await press("Forward");
  assert.deepEqual(await texts(".node.current text"), ["Sibiu"]);
  assert.equal(await count(".node.frontier"), 5);
  await press("Play the steps");
  await page.locator(".node.current", { hasText: "Rimnicu Vilcea" }).waitFor();
});

await scenario("every example solves to its known status, and replays", async () => {
  const paths = readdirSync("api/examples").flatMap((kind) =>
    readdirSync(`api/examples/${kind}`).map((file) => `${kind}/${file.replace(".json", "")}`),
  );
  assert.equal(await count("#gallery a"), paths.length);
  for (const path of paths) {
    await open(path);
    const [title, status] = await page.evaluate(() => {
      for (const slider of document.querySelectorAll<HTMLInputElement>("[type=range]")) {
        slider.valueAsNumber = Number(slider.max) >> 1;
        slider.dispatchEvent(new Event("input"));
      }
      return [".panel h2", ".status"].map((part) => document.querySelector(part)?.textContent);
    });
    const known = JSON.parse(readFileSync(`tests/examples/${path}.json`, "utf8")) as {
      status?: string;
    };
    assert.equal(title, example(path).id);
    assert.match(status ?? "", RegExp(known.status ?? "optimal|feasible|approximate"), path);
    assert.deepEqual(complaints, [], path);
  }
});

await scenario("pictures follow a request's structure", async () => {
  const cases: [string, string, number][] = [
    ["csp/job-shop", ".task", 12],
    ["csp/queens", ".piece", 8],
    ["csp/sudoku", ".boxed > div", 81],
    ["csp/tour", ".stop", 9],
    ["csp/arc-consistency", ".variable.wiped", 1],
    ["game/tree-pruning", ".position.pruned", 2],
    ["mdp/gridworld-4x3", ".policy", 9],
    ["rl/bandit", ".chart canvas", 2],
    ["search/fifteen-puzzle", ".tiles > div", 16],
  ];
  for (const [path, selector, expected] of cases) {
    await submit(path.split("/")[0] ?? "", { ...example(path), id: null });
    assert.equal(await count(selector), expected, path);
  }
});

await scenario("domains shrink as a trace is played", async () => {
  await open("csp/australia-trace");
  await seek(0);
  assert.equal(await count(".option[style*=opacity]"), 0);
  await seek(4); // a component begins, WA is assigned, and its two neighbours lose that colour
  assert.equal(await count(".option[style*=opacity]"), 2);
});

await scenario(
  "walls are drawn with the pointer and the keyboard, and the goal is dragged",
  async () => {
    await submit("search", { model: { type: "grid", rows: ["S..", "...", "..G"] } });
    const box = await page.getByRole("application").boundingBox();
    assert(box);
    const pointAt = (x: number, y: number) =>
      page.mouse.move(box.x + ((x + 0.5) * box.width) / 3, box.y + ((y + 0.5) * box.height) / 3);
    const drag = (x0: number, y0: number, x: number, y: number) =>
      solving(async () => {
        await pointAt(x0, y0);
        await page.mouse.down();
        await pointAt(x, y);
        await page.mouse.up();
      });
    await drag(1, 0, 1, 2);
    assert.deepEqual(await texts(".status"), ["infeasible"]);
    await page.keyboard.press("ArrowRight");
    await solving(() => page.keyboard.press("Space"));
    assert.deepEqual(await texts(".sequence li"), ["E", "E", "S", "S"]);
    await drag(2, 2, 2, 0);
    assert.deepEqual(await answers("cost"), ["2"]);
  },
);

await scenario("the server wins a game against careless play", async () => {
  await open("game/tic-tac-toe");
  await solving(() => press("New game"));
  const free = page.locator(".mnk button[aria-disabled=false]");
  while (await free.count()) await solving(() => free.first().press("Enter"));
  assert.deepEqual(await texts(".turn"), ["Orange has won."]);
});

await scenario("Stop keeps the best answer so far", async () => {
  const golombRuler = {
    type: "csp",
    variables: { mark: { shape: 16, min: 0, max: 999 } },
    constraints: [
      "all(mark[i] < mark[i + 1] for i in range(15))",
      "all_different(mark[j] - mark[i] for j in range(16) for i in range(j))",
    ],
    minimize: "mark[15]",
  };
  const request = { model: golombRuler, limits: { time_ms: 60_000 } };
  await page.locator("#kind").selectOption("csp");
  await type(JSON.stringify(request));
  await press("Solve");
  await page.locator(".panel:has(.status.running) .chart canvas").waitFor();
  await press("Stop");
  await settled();
  assert.deepEqual(await texts(".status"), ["stopped"]);
  assert.deepEqual((await texts(".board > div")).slice(15), await answers("objective"));
  while (!/^solverd_workers_busy 0$/m.test(await (await fetch(`${url}metrics`)).text()));
});

await scenario("markup in a label or an error is shown as text", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  const model = { type: "graph", edges: [["a", markup]] };
  await submit("search", { id: markup, model, start: "a", goal: markup, algorithm: "bfs" });
  for (const place of [".panel h2", ".node.goal text", ".sequence li"])
    assert.deepEqual(await texts(place), [markup]);
  await submit("search", { model, [markup]: 1 });
  assert((await texts(".problem"))[0]?.includes(markup));
  assert.equal(await count("main img"), 0);
});

await scenario("an error is marked at its pointer and column", async () => {
  const variables = { x: { min: 0, max: 3 } };
  await submit("csp", {
    model: { type: "csp", variables, constraints: ["x > 0", "x < oops + 1"] },
  });
  assert.deepEqual(await texts(".cm-lintRange-error"), ["oops"]);
  await submit("csp", '{"model": ');
  assert.match((await texts(".problem"))[0] ?? "", /^400/);
});

await scenario("forms change the request, and a link carries a comparison", async () => {
  await open("search/romania");
  await page.getByLabel("weight").fill("5");
  await solving(() => page.keyboard.press("Enter"));
  await solving(() => press("Compare two"));
  await solving(() => page.getByLabel("Against").selectOption("ucs"));
  assert.deepEqual(await answers("cost"), ["450", "418"]);
  await press("Share a link");
  await page.getByText("Copied a link").waitFor();
  assert.equal(await clipboard(), page.url());
  await solving(() => page.reload());
  assert.deepEqual(await answers("cost"), ["450", "418"]);
});

await scenario("a damaged link says so", async () => {
  await go("request/AAAA");
  await page.getByText("This link is damaged").waitFor();
});

await scenario("the reference links a route to its fields", async () => {
  await page.getByRole("link", { name: "API reference" }).click();
  await page.locator("summary", { hasText: "POST /v1/mdp" }).click();
  await page.getByRole("link", { name: "mdp_request" }).click();
  await page.locator("details[open] dt", { hasText: "discount" }).waitFor();
});

await scenario("a phone in dark mode needs no sideways scrolling", async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.getByRole("link", { name: "Playground" }).click();
  for (const path of ["csp/nurse-roster", "game/gomoku", "rl/cliff"]) {
    await solving(() => page.locator("#example-menu").selectOption(path));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, path);
  }
});

await scenario("with a key the page solves, and the code that it copies runs", async () => {
  const secret = "a-long-enough-secret";
  await solving(async () => page.goto(await startDaemon("--api-key", `ann:${secret}`)));
  assert.match((await texts(".problem"))[0] ?? "", /^401/);
  assert(complaints.splice(0).every((complaint) => complaint.includes("401")));
  await page.getByLabel("API key").fill(secret);
  await solving(() => page.keyboard.press("Enter"));

  const goal = `it's "$HOME" \\ \``;
  await submit("search", { model: { type: "graph", edges: [["a", goal]] }, start: "a", goal });
  const interpreters = {
    curl: ["sh", "-c"],
    fetch: [process.execPath, "--input-type=module", "-e"],
    Python: ["python3", "-c"],
  };
  for (const [name, [program = "", ...flags]] of Object.entries(interpreters)) {
    await press(`Copy as ${name}`);
    await page.getByText(`Copied the ${name}`).waitFor();
    const code = await clipboard();
    assert(!code.includes(secret));
    const env = { ...process.env, SOLVERD_KEY: secret };
    const { stdout } = await run(program, [...flags, code], { env });
    assert.deepEqual((JSON.parse(stdout) as { states: unknown }).states, ["a", goal], name);
  }
});

await browser.close();

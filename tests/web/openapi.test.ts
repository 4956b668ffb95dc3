import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { run, SOLVERD, temporaryFolder } from "./support.js";

test("the OpenAPI document passes Redocly's lint", async () => {
  const file = join(temporaryFolder(), "openapi.json");
  writeFileSync(file, (await run(SOLVERD, ["openapi"])).stdout);
  const env = { ...process.env, REDOCLY_TELEMETRY: "off", REDOCLY_SUPPRESS_UPDATE_NOTICE: "true" };
  const options = ["lint", "--config=tests/web/redocly.yaml", "--format=json", file];
  const { stdout } = await run("node_modules/.bin/redocly", options, { env });
  assert.deepEqual((JSON.parse(stdout) as { problems: unknown[] }).problems, []);
});

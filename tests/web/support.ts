/** A real daemon and a real browser. The tests run from the top of the checkout. */
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { type AddressInfo, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { type Browser, chromium } from "playwright-core";

export const SOLVERD = process.env.SOLVERD ?? "build/solverd";
export const run = promisify(execFile);

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "solverd-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function example(path: string): Record<string, unknown> {
  return JSON.parse(readFileSync(`api/examples/${path}.json`, "utf8")) as Record<string, unknown>;
}

/** Gives the port. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** The daemon ends with this process. Gives its address. */
export async function startDaemon(...flags: string[]): Promise<string> {
  const placeholder = createServer();
  const port = await listen(placeholder);
  await once(placeholder.close(), "close");
  const settings = ["--port", String(port), "--workers", "2", "--data", temporaryFolder()];
  const daemon = spawn(SOLVERD, ["serve", ...settings, ...flags], { stdio: "ignore" });
  daemon.unref();
  process.prependListener("exit", () => daemon.kill("SIGKILL"));
  const url = `http://127.0.0.1:${port}/`;
  while (!(await fetch(`${url}readyz`).catch(() => undefined))?.ok) {
    if (daemon.exitCode !== null) throw new Error(`solverd exited with ${daemon.exitCode}`);
    await setTimeout(20);
  }
  return url;
}

/** Chromium is $CHROMIUM, or else the one on the PATH. */
export function launchBrowser(): Promise<Browser> {
  const lookUp = ["-c", 'command -v "${CHROMIUM:-chromium}"'];
  return chromium.launch({
    executablePath: execFileSync("sh", lookUp, { encoding: "utf8" }).trim(),
    chromiumSandbox: process.getuid?.() !== 0, // it cannot start as root with one
    args: ["--disable-gpu", "--disable-quic"],
  });
}

// Bundles the playground, and writes it as the C table of server/assets.h.
// usage: node build.js PACKAGES OUTPUT.c, where the folder PACKAGES holds node_modules.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = dirname(fileURLToPath(import.meta.url));
const [packages = ".", output = "assets.c"] = process.argv.slice(2).map((path) => resolve(path));
/** @type {(name: "esbuild") => typeof import("esbuild")} */
const load = createRequire(join(packages, "package.json"));

/** @type {Record<string, string>} */
const MEDIA_TYPES = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

const exampleFolder = join(here, "../api/examples");
const examples = readdirSync(exampleFolder).flatMap((kind) =>
  readdirSync(join(exampleFolder, kind)).map((file) => ({
    kind,
    name: basename(file, ".json"),
    text: readFileSync(join(exampleFolder, kind, file), "utf8"),
  })),
);

const bundle = await load("esbuild").build({
  entryPoints: { app: join(here, "src/main.ts") },
  outdir: here,
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  nodePaths: [join(packages, "node_modules")],
  define: { EXAMPLE_FILES: JSON.stringify(examples) },
});

const files = [
  ...["index.html", "icon.svg"].map((name) => ({ name, bytes: readFileSync(join(here, name)) })),
  ...bundle.outputFiles.map((file) => ({ name: basename(file.path), bytes: file.contents })),
];
const rows = files.map(({ name, bytes }) => {
  const path = name === "index.html" ? "/" : `/${name}`;
  const text = Array.from(bytes, (byte) => `\\${byte.toString(8)}`).join("");
  return `    {"${path}", "${MEDIA_TYPES[extname(name)] ?? ""}", "${text}", ${bytes.length}},\n`;
});
const source = `#include "server/assets.h"
const sd_asset sd_assets[] = {\n${rows.join("")}    {0},\n};\n`;
if (!existsSync(output) || readFileSync(output, "utf8") !== source) writeFileSync(output, source);

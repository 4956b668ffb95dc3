/** The page: its address, its key, and the buttons around the workbench. */
import "../style/index.css";
import { type Catalog, Solverd } from "../../client/src/index.js";
import { fill, find, html } from "./dom.js";
import { examples, KINDS, markExample, showGallery } from "./gallery.js";
import { object, parseObject } from "./json.js";
import { showReference } from "./reference.js";
import { pack, unpack } from "./share.js";
import { SNIPPETS } from "./snippets.js";
import { Workbench } from "./workbench.js";

const FIRST_EXAMPLE = "search/romania";

const server = new URL(".", location.href).href;
const key = find("#key", HTMLInputElement);
const reference = find("#reference", HTMLElement);
const client = () => new Solverd(server, { key: key.value.trim() });
const workbench = new Workbench(client);
let catalog: Catalog | undefined;
/** The fragment that the workbench was opened from. Coming back to it keeps any edits. */
let opened: string | undefined;

/** Without the right key there is no catalog, and the solve's own error says why. */
async function loadCatalog(): Promise<void> {
  catalog = await client()
    .algorithms()
    .catch(() => undefined);
  if (catalog) workbench.catalog = catalog;
  fill(reference);
}

async function openReference(id: string): Promise<void> {
  if (!reference.hasChildNodes()) {
    const openapi: unknown = await (await fetch("openapi.json")).json();
    showReference(reference, object(openapi), catalog);
  }
  const entry = document.getElementById(id);
  if (!(entry instanceof HTMLDetailsElement)) return;
  entry.open = true;
  entry.hidden = false;
  entry.scrollIntoView();
}

/** The fragment is `example/KIND/NAME`, `request/PACKED`, `reference[/ENTRY]` or `playground`. */
async function followAddress(): Promise<void> {
  const fragment = location.hash.slice(1);
  const [, page, rest = ""] = /^(\w*)\/?(.*)/.exec(fragment) ?? [];
  document.body.dataset.page = page === "reference" ? page : "playground";
  if (page === "reference") return openReference(fragment);
  if (fragment === opened) return;
  if (page === "example" || page === "request") opened = fragment;
  if (page === "request") {
    const draft = await unpack(rest).catch(() => undefined);
    if (draft) {
      markExample();
      workbench.open(draft);
      return;
    }
    tell("This link is damaged: some of it may have been cut off.");
  }
  const wanted = examples.find(({ path }) => path === rest);
  const example = wanted ?? examples.find(({ path }) => path === FIRST_EXAMPLE);
  if (!example || (!wanted && workbench.draft.text)) return;
  markExample(example.path);
  workbench.open(example);
}

function tell(message: string): void {
  const toast = html("p", { onanimationend: () => toast.remove() }, message);
  fill(find("#toast", HTMLElement), toast);
}

/** Only a secure page has a clipboard. Any other shows the text, to be copied by hand. */
async function copy(what: string, text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    tell(`Copied ${what}.`);
  } catch {
    const area = find("#copy-dialog textarea", HTMLTextAreaElement);
    area.value = text;
    find("#copy-dialog", HTMLDialogElement).showModal();
    area.select();
  }
}

async function share(): Promise<void> {
  opened = `request/${await pack(workbench.draft)}`;
  history.replaceState(null, "", `#${opened}`);
  markExample();
  await copy("a link to this request", location.href);
}

function showCopyButtons(): void {
  const buttons = Object.entries(SNIPPETS).map(([name, snippet]) => {
    const onclick = () => {
      const { kind, text } = workbench.draft;
      if (!parseObject(text)) tell("The request is not a JSON object yet.");
      else void copy(`the ${name} code`, snippet(`${server}v1/${kind}`, text, key.value !== ""));
    };
    return html("button", { onclick, "aria-label": `Copy as ${name}` }, name);
  });
  const link = html("button", { class: "share", onclick: () => void share() }, "Share a link");
  fill(find("#copy", HTMLElement), html("span", {}, "Copy as"), buttons, link);
}

key.value = sessionStorage.getItem("key") ?? "";
key.addEventListener("change", () => {
  sessionStorage.setItem("key", key.value);
  void loadCatalog().then(async () => {
    if (document.body.dataset.page === "reference") await followAddress();
    if (workbench.draft.text) await workbench.solve();
  });
});
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) void workbench.solve();
});
addEventListener("hashchange", () => void followAddress());
find("#gallery", HTMLElement).addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLAnchorElement)) return;
  opened = undefined; // a click on the present example starts it afresh
  if (target.hash === location.hash) void followAddress();
});
find("#skip", HTMLElement).addEventListener("click", () => find("#solve", HTMLElement).focus());
fill(
  find("#kind", HTMLSelectElement),
  Object.keys(KINDS).map((kind) => html("option", { value: kind }, `POST /v1/${kind}`)),
);
showGallery();
showCopyButtons();
await loadCatalog();
await followAddress();

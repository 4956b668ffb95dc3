/** The examples of api/examples/, as a list for wide screens and a menu for narrow ones. */
import type { Kind } from "../../client/src/index.js";
import { fill, find, html } from "./dom.js";
import { label, object, parseObject } from "./json.js";

/** Defined by build.js. */
declare const EXAMPLE_FILES: { kind: Kind; name: string; text: string }[];

export const KINDS: Record<Kind, { title: string; answer: string }> = {
  search: { title: "Search", answer: "a route or a plan" },
  csp: { title: "Constraints", answer: "an assignment" },
  game: { title: "Games", answer: "the best move" },
  mdp: { title: "Decisions", answer: "a policy" },
  rl: { title: "Learning", answer: "a policy, by trial" },
};
export const isKind = (name: string): name is Kind => Object.hasOwn(KINDS, name);

/** Models that are data come before those that are programs, as they are quicker to read. */
export const examples = EXAMPLE_FILES.map(({ kind, name, text }) => {
  const request = object(parseObject(text));
  const isProgram = object(request.model).type === "rules";
  return { kind, text, isProgram, path: `${kind}/${name}`, title: label(request.id ?? name) };
}).sort((a, b) => Number(a.isProgram) - Number(b.isProgram) || a.title.localeCompare(b.title));

const links = find("#gallery", HTMLElement);
const menu = find("#example-menu", HTMLSelectElement);

export function showGallery(): void {
  menu.append(html("option", { value: "", hidden: true }, "Your own request"));
  for (const [kind, { title, answer }] of Object.entries(KINDS)) {
    const members = examples.filter((example) => example.kind === kind);
    const heading = html("summary", {}, title, html("small", {}, answer));
    const items = members.map(({ path, title }) => html("a", { href: `#example/${path}` }, title));
    links.append(html("details", { class: `kind-${kind}`, name: "kind" }, heading, items));
    const group = menu.appendChild(html("optgroup", { label: title }));
    fill(
      group,
      members.map(({ path, title }) => html("option", { value: path }, title)),
    );
  }
  menu.addEventListener("change", () => (location.hash = `example/${menu.value}`));
}

export function markExample(path = ""): void {
  menu.value = path;
  for (const link of links.querySelectorAll("a")) {
    const isCurrent = link.hash === `#example/${path}`;
    link.ariaCurrent = isCurrent ? "true" : null;
    if (isCurrent) link.closest("details")?.setAttribute("open", "");
  }
}

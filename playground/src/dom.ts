/** Builders of elements. Text only ever becomes a text node, so no label can become markup. */

export type Child = Node | string | number | false | null | undefined | Child[];

/** `onclick` and the like are listeners. `false` and `undefined` leave an attribute out. */
type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => void)>;

function nodes(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined) return [];
  return [typeof child === "number" ? String(child) : child];
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...nodes(children));
}

function build<E extends HTMLElement | SVGElement>(
  element: E,
  attributes: Attributes,
  children: Child[],
): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value as () => void);
    // The Content-Security-Policy forbids the style attribute, but not the style object.
    else if (name === "style") element.style.cssText = String(value);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, children);
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return build(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function find<E extends Element>(selector: string, type: new () => E): E {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** Like `fill`, but the focus passes to the new element that has the same `data-focus`. */
export function refill(element: Element, ...children: Child[]): void {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  const key = focused?.getAttribute("data-focus");
  fill(element, children);
  if (!key) return;
  const heir = element.querySelector<HTMLElement>(`[data-focus="${CSS.escape(key)}"]`);
  heir?.focus({ preventScroll: true });
}

/** The server's help texts mark code with backticks. */
export function prose(text = ""): Child {
  return text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));
}

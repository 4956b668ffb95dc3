/** A `csp` of a few plain variables and constraints on pairs, as a graph whose domains shrink. */
import { svg } from "../dom.js";
import { label } from "../json.js";
import { palette } from "./board.js";
import { constraintsOf, standingAt, variablesOf } from "./csp.js";
import { fit, layOut } from "./layout.js";
import { animated, drawing, type Picture, shorten } from "./scene.js";

const MAX_VARIABLES = 24;
const MAX_VALUES = 6;

export const constraintGraph: Picture = (scene) => {
  const variables = variablesOf(scene);
  const isPlain = variables.every(
    ({ shape, domain }) => !shape.length && domain.length && domain.length <= MAX_VALUES,
  );
  if (!isPlain || variables.length > MAX_VARIABLES || scene.model.define) return undefined;
  const scopes = constraintsOf(scene).map(({ source }) => {
    const words = source.replace(/'[^']*'/g, "").split(/\W+/);
    return variables.flatMap(({ name }, index) => (words.includes(name) ? index : []));
  });
  const links = scopes.flatMap(([from = 0, to]) =>
    to === undefined ? [] : { from, to, length: 1 },
  );
  if (!links.length || scopes.some((scope) => scope.length > 2)) return undefined;
  const { size, at } = fit(layOut(variables.length, links), 330);
  const colourOf = palette(variables.flatMap(({ domain }) => domain));
  const fillOf = (colour?: string) => `fill: ${colour ?? "var(--sunken)"}`;

  const draw: Parameters<typeof animated>[1] = (steps) => {
    const { values, domains, touched } = standingAt(scene, variables, steps);
    const edges = links.map(({ from, to }) => {
      const isRevised = [from, to].every((end) => touched.includes(variables[end]?.name ?? ""));
      const d = `M${at(from).join(" ")}L${at(to).join(" ")}`;
      return svg("path", { class: isRevised ? "edge taken" : "edge", d });
    });
    const nodes = variables.map(({ name, domain }, index) => {
      const value = values.get(name);
      const left = domains.get(name) ?? domain;
      const dots = domain.map((option, place) => {
        const cx = (place - (domain.length - 1) / 2) * Math.min(13, 44 / domain.length);
        const style = left.includes(option) ? fillOf(colourOf(option)) : "opacity: 0.25";
        return svg(
          "circle",
          { class: "option", cx, cy: 11, r: 5, style },
          svg("title", {}, label(option)),
        );
      });
      const state = `${touched[0] === name ? "current" : ""} ${left.length ? "" : "wiped"}`;
      return svg(
        "g",
        { class: `variable ${state}`, transform: `translate(${at(index).join(" ")})` },
        svg("circle", { r: 30, style: value === undefined ? undefined : fillOf(colourOf(value)) }),
        svg("text", { y: -7 }, shorten(name, 7)),
        value === undefined
          ? dots
          : svg("text", { class: "value", y: 10 }, shorten(label(value), 8)),
      );
    });
    return drawing("The variables, joined by their constraints", size, 1.1, edges, nodes);
  };
  return animated("Constraint graph", draw, "An open variable shows the values that it has left");
};

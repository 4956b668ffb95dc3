/** A `circuit`, on a map if some constant gives each stop a place, and otherwise on a ring. */
import { svg } from "../dom.js";
import { isNumber, list } from "../json.js";
import { byCell, constraintsOf, standingAt, variablesOf } from "./csp.js";
import { arrow } from "./graph.js";
import { fit, ring } from "./layout.js";
import { animated, constantsOf, drawing, type Picture, type Point } from "./scene.js";

const MAX_NUMBERED_STOPS = 40;

/** Places on a ring, in the order of the visits. */
function ringInOrder(successors: number[]): Point[] {
  const places = ring(successors.length);
  let stop = 0;
  for (const place of ring(successors.length)) {
    places[stop] = place;
    stop = successors[stop] ?? 0;
  }
  return places;
}

export const tour: Picture = (scene) => {
  const variables = variablesOf(scene);
  const sources = constraintsOf(scene).map(({ source }) => source.replaceAll(" ", ""));
  const stops = variables.find(({ name }) => sources.includes(`circuit(${name})`))?.cells;
  if (!stops || !scene.reply.assignment) return undefined;
  const answer = byCell(variables, scene.reply.assignment);
  const places = Object.values(constantsOf(scene)).find(
    (value): value is Point[] =>
      list(value).length === stops.length &&
      list(value).every((place) => list(place).length === 2 && list(place).every(isNumber)),
  );
  const { size, at } = fit(
    places ?? ringInOrder(stops.map((cell) => Number(answer.get(cell)))),
    380,
  );
  const radius = stops.length <= MAX_NUMBERED_STOPS ? 10 : 3;
  return animated("Tour", (steps) => {
    const { values } = standingAt(scene, variables, steps);
    const legs = stops.map((cell, stop) => {
      const next = values.get(cell);
      return isNumber(next) ? arrow(at(stop), at(next), radius + 2) : "";
    });
    const dots = stops.map((_, stop) =>
      svg(
        "g",
        { class: "stop", transform: `translate(${at(stop).join(" ")})` },
        svg("circle", { r: radius }),
        stops.length <= MAX_NUMBERED_STOPS && svg("text", {}, stop),
      ),
    );
    return drawing(
      "The tour",
      size,
      1.1,
      svg("path", { class: "edge leg", d: legs.join("") }),
      dots,
    );
  });
};

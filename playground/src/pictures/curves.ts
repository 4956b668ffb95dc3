/** Curves over time: an objective and its bound, returns, and regret. */
import { isNumber, type Json, type JsonObject, list, object } from "../json.js";
import { chart } from "./chart.js";
import type { Picture } from "./scene.js";

const column = (rows: JsonObject[], name: string) =>
  rows.map((row) => row[name]).map((value) => (isNumber(value) ? value : null));

/** From the trace of a local search, or else from the progress events. */
export const objectiveCurve: Picture = ({ history, reply, trace, phase }) => {
  const measure = trace.some(({ objective }) => isNumber(objective)) ? "objective" : "conflicts";
  if (trace.filter((step) => isNumber(step[measure])).length > 1) {
    const columns = [trace.map((_, index) => index + 1), column(trace, measure)];
    return chart("Course of the search", "step", [{ label: measure }], columns);
  }
  const reports = history.filter(({ objective }) => isNumber(objective));
  const elapsed = Math.max(
    Number(object(reply.stats).solve_ms),
    Number(reports.at(-1)?.elapsed_ms),
  );
  if (phase === "done" && reports.length) reports.push({ ...reply, elapsed_ms: elapsed });
  if (reports.length < 2) return undefined;
  const names = ["objective", "bound"];
  const series = names.map((label) => ({ label, isStepped: true }));
  const columns = ["elapsed_ms", ...names].map((name) => column(reports, name));
  return chart("The objective and its bound", "ms", series, columns);
};

function movingMean(values: number[], window: number): number[] {
  let sum = 0;
  return values.map((value, index) => {
    sum += value - (values[index - window] ?? 0);
    return sum / Math.min(index + 1, window);
  });
}

const episodes = (points: Json[], reply: JsonObject) =>
  points.map((_, index) => (index + 1) * Number(reply.episodes_per_point ?? 1));

export const learningCurve: Picture = ({ reply, history }) => {
  const returns = list(reply.returns).map(Number);
  if (returns.length > 1) {
    const window = Math.ceil(returns.length / 25);
    if (window === 1)
      return chart(
        "Learning curve",
        "episode",
        [{ label: "return" }],
        [episodes(returns, reply), returns],
      );
    const series = [{ label: "return", isFaint: true }, { label: `mean of the last ${window}` }];
    const columns = [episodes(returns, reply), returns, movingMean(returns, window)];
    return chart("Learning curve", "episode", series, columns);
  }
  const reports = history.filter((report) => isNumber(report.recent_return));
  if (reports.length < 2) return undefined;
  const columns = [column(reports, "episodes"), column(reports, "recent_return")];
  return chart("Learning curve", "episode", [{ label: "recent return" }], columns);
};

export const regretCurve: Picture = ({ reply }) => {
  const regret = list(reply.regret).map(Number);
  if (regret.length < 2) return undefined;
  const columns = [episodes(regret, reply), regret];
  return chart("Regret", "episode", [{ label: "cumulative regret" }], columns);
};

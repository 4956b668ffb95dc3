/** A schedule: the tasks of each `no_overlap` and `cumulative`, along time. */
import { type Child, svg } from "../dom.js";
import { label, list, object, range } from "../json.js";
import { assignmentOf, constraintsOf, scopeOf, variablesOf } from "./csp.js";
import { argumentsOf, attempt, bindings } from "./expression.js";
import { category, drawing, extent, type Picture, type Scene, shorten, tint } from "./scene.js";

const [WIDTH, LEFT, RIGHT, ROW, GAP, AXIS] = [680, 64, 14, 30, 8, 22];
const MAX_TASKS = 2000;

interface Task {
  name: string;
  start: number;
  end: number;
}
interface Resource {
  name: string;
  /** Tasks that overlap are in different rows. */
  rows: Task[][];
}

function stack(tasks: Task[]): Task[][] {
  const rows: Task[][] = [];
  for (const task of tasks.toSorted((a, b) => a.start - b.start)) {
    const row = rows.find((row) => row.every(({ end }) => end <= task.start));
    if (row) row.push(task);
    else rows.push([task]);
  }
  return rows;
}

/** The starts are read twice: with the variables' values, and with their names in their place. */
function resourcesOf(scene: Scene): Resource[] {
  const values = scopeOf(scene, object(scene.reply.assignment));
  const names = scopeOf(
    scene,
    assignmentOf(variablesOf(scene), (cell) => cell),
  );
  return constraintsOf(scene).flatMap(({ source, name, clauses }) => {
    const [startsOf, durationsOf, demandsOf] =
      argumentsOf("no_overlap", source) ?? argumentsOf("cumulative", source) ?? [];
    if (!startsOf || !durationsOf) return [];
    const taskNames = attempt(() => bindings(clauses, names).map(startsOf)) ?? [];
    const counters = clauses.flatMap((clause) => clause.split(" in ")[0]?.match(/\w+/g) ?? []);
    return bindings(clauses, values).map((scope, binding) => {
      const [durations, demands] = [list(durationsOf(scope)), list(demandsOf?.(scope))];
      const tasks = list(startsOf(scope)).map((start, index) => ({
        name: label(list(taskNames[binding])[index] ?? index),
        start: Number(start),
        end: Number(start) + Number(durations[index]),
      }));
      const bound = counters.map((counter) => `${counter} = ${label(scope(counter))}`).join(", ");
      const busy = tasks.filter(({ start, end }, index) => end > start && demands[index] !== 0);
      return { name: bound || label(name ?? ""), rows: stack(busy) };
    });
  });
}

function ticks(from: number, to: number): number[] {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, (to - from) / 14)));
  const step =
    [1, 2, 5].map((factor) => factor * unit).find((size) => (to - from) / size <= 14) ?? 10 * unit;
  const first = Math.ceil(from / step) * step;
  return range(Math.floor((to - first) / step) + 1).map((index) => first + index * step);
}

export const gantt: Picture = (scene) => {
  const resources = (scene.reply.assignment && attempt(() => resourcesOf(scene))) || [];
  const tasks = resources.flatMap(({ rows }) => rows.flat());
  if (!tasks.length || tasks.length > MAX_TASKS) return undefined;
  const [from, to] = extent(tasks.flatMap(({ start, end }) => [start, end]));
  const x = (time: number) => LEFT + ((time - from) / (to - from)) * (WIDTH - LEFT - RIGHT);
  const jobOf = ({ name }: Task) => /^.*?\]/.exec(name)?.[0] ?? name;
  const jobs = [...new Set(tasks.map(jobOf))].sort((a, b) =>
    a.localeCompare(b, "en", { numeric: true }),
  );

  const bar = (task: Task, y: number): Child => {
    const width = x(task.end) - x(task.start);
    const text = task.name
      .replace(/^\w+\[/, "")
      .replaceAll("][", ".")
      .replace("]", "");
    const style = `fill: ${tint(category(jobs.indexOf(jobOf(task))), 0.55)}`;
    return svg(
      "g",
      { class: "task" },
      svg("title", {}, `${task.name}: ${task.start} to ${task.end}`),
      svg("rect", { x: x(task.start), y, width, height: ROW, rx: 5, style }),
      width > 7 * text.length &&
        svg("text", { x: x(task.start) + width / 2, y: y + ROW / 2 }, text),
    );
  };
  let bottom = GAP;
  const lanes = resources.map(({ name, rows }) => {
    const top = bottom;
    bottom += Math.max(1, rows.length) * ROW + GAP;
    return [
      svg("text", { class: "lane", x: LEFT - 8, y: top + ROW / 2 }, shorten(name, 9)),
      rows.map((row, index) => row.map((task) => bar(task, top + index * ROW))),
    ];
  });
  const axis = ticks(from, to).map((time) => [
    svg("path", { class: "rule", d: `M${x(time)} 0V${bottom}` }),
    svg("text", { class: "cost", x: x(time), y: bottom + AXIS / 2 }, label(time)),
  ]);
  const element = drawing("A Gantt chart", [WIDTH, bottom + AXIS], 1.2, axis, lanes);
  return { title: "Schedule", note: "One colour for each job", element };
};

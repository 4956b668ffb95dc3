/** A line chart that follows the width of its place. */
import uPlot from "uplot";
import { html } from "../dom.js";
import { formatNumber } from "../json.js";
import type { Figure } from "./scene.js";

export interface Series {
  label: string;
  isStepped?: boolean;
  isFaint?: boolean;
  /** It has a scale of its own. */
  isOnRight?: boolean;
}

/** The x values, and then those of each series. */
type Columns = (number | null)[][];

// A canvas cannot use the page's variables, so these suit both light and dark.
const COLOURS = ["#6a6df0", "#e8872b"];
const FAINT = "#6a6df040";
const AXIS: uPlot.Axis = {
  stroke: "#858a99",
  grid: { stroke: "#858a9926", width: 1 },
  ticks: { show: false },
  values: (_, ticks) => ticks.map((tick) => formatNumber(tick, 4)),
};
const HEIGHT = 230;

export function chart(
  title: string,
  xLabel: string,
  series: Series[],
  columns: Columns,
): Figure & { update: (columns: Columns) => void } {
  const element = html("div", { class: "chart" });
  const value = (_: uPlot, number: number | null) => (number === null ? "" : formatNumber(number));
  const bold = series.filter(({ isFaint }) => !isFaint);
  const lines = series.map((line) => ({
    label: line.label,
    value,
    stroke: line.isFaint ? FAINT : COLOURS[bold.indexOf(line)],
    width: line.isFaint ? 1 : 2,
    scale: line.isOnRight ? "right" : "y",
    paths: line.isStepped ? uPlot.paths.stepped?.({ align: 1 }) : undefined,
    points: { show: false },
    spanGaps: true,
  }));
  const right = { ...AXIS, scale: "right", side: 1, grid: { show: false } };
  const options: uPlot.Options = {
    width: 300,
    height: HEIGHT,
    scales: { x: { time: false } },
    axes: [
      { ...AXIS, label: xLabel, labelSize: 16, size: 30, labelFont: "12px system-ui" },
      { ...AXIS, size: 56 },
      ...(series.some(({ isOnRight }) => isOnRight) ? [right] : []),
    ],
    series: [{ label: xLabel, value }, ...lines],
  };
  const plot = new uPlot(options, columns as uPlot.AlignedData, element);
  const observer = new ResizeObserver(() => {
    if (element.clientWidth) plot.setSize({ width: element.clientWidth, height: HEIGHT });
  });
  observer.observe(element);
  return {
    title,
    element,
    update: (next) => plot.setData(next as uPlot.AlignedData),
    dispose() {
      observer.disconnect();
      plot.destroy();
    },
  };
}

/** Play, pause and step through numbered positions. */
import { type Child, fill, html, svg } from "./dom.js";

const ICONS = {
  play: "M4 2l10 6-10 6z",
  pause: "M3 2h4v12H3zM9 2h4v12H9z",
  back: "M3 3h2v10H3zM13 3v10L6 8z",
  forward: "M11 3h2v10h-2zM3 3v10l7-5z",
};
const icon = (name: keyof typeof ICONS) =>
  svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/** A whole run takes about this long, but a position is held for no more than the slowest. */
const RUN_MS = 15_000;
const SLOWEST_MS = 600;
const FASTEST_MS = 40;

/** Positions go from 0 to `last`. `show` draws one, and returns its caption. */
export function player(
  subject: string,
  last: number,
  first: number,
  show: (position: number) => Child,
): HTMLElement {
  const interval = Math.min(SLOWEST_MS, Math.max(FASTEST_MS, RUN_MS / last));
  const stride = Math.ceil((last * interval) / RUN_MS / 2);
  const slider = html("input", {
    type: "range",
    max: last,
    "aria-label": `Position in the ${subject}`,
  });
  const counter = html("span", { class: "counter" });
  const caption = html("p", { class: "caption" });
  const toggle = html("button", { class: "play" });
  let timer: number | undefined;

  function seek(position: number) {
    slider.valueAsNumber = position;
    fill(counter, `${slider.value} / ${last}`);
    fill(caption, show(slider.valueAsNumber));
  }

  function setPlaying(isPlaying: boolean) {
    clearInterval(timer);
    timer = isPlaying ? window.setInterval(advance, interval) : undefined;
    toggle.ariaLabel = `${isPlaying ? "Pause" : "Play"} the ${subject}`;
    fill(toggle, icon(isPlaying ? "pause" : "play"));
  }

  function advance() {
    if (slider.isConnected) seek(slider.valueAsNumber + stride);
    if (!slider.isConnected || slider.valueAsNumber === last) setPlaying(false);
  }

  const stepBy = (offset: number) => () => {
    setPlaying(false);
    seek(slider.valueAsNumber + offset);
  };
  slider.addEventListener("input", stepBy(0));
  toggle.addEventListener("click", () => {
    if (!timer && slider.valueAsNumber === last) seek(0);
    setPlaying(!timer);
  });
  setPlaying(false);
  seek(first);
  const back = html("button", { "aria-label": "Back", onclick: stepBy(-1) }, icon("back"));
  const next = html("button", { "aria-label": "Forward", onclick: stepBy(1) }, icon("forward"));
  return html("div", { class: "player" }, toggle, back, next, slider, counter, caption);
}

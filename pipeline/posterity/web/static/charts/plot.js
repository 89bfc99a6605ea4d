// What the charts share. Shapes are drawn in a stretched 100 by 100 box and labels are placed by percentage, so a
// chart fits any width with no measuring, and its text keeps its size.

import { html, svg } from "../dom.js";
import { digitsBetween } from "../format.js";
import { ticks } from "./scale.js";

const within = (position) => Math.max(-1000, Math.min(1000, position)).toFixed(2);
const trace = (points) => points.map(([x, y]) => `${within(x)},${within(100 - y)}`).join(" ");

export const line = (points, kind) => svg("polyline", { class: `line ${kind}`, points: trace(points) });

export const area = (upper, lower, kind) =>
  svg("polygon", { class: `area ${kind}`, points: trace([...upper, ...lower.toReversed()]) });

export const areaUnder = (points, kind) =>
  points.length > 0 && area(points, [[points[0][0], 0], [points.at(-1)[0], 0]], kind);

export const shapes = (...children) =>
  svg("svg", { class: "shapes", viewBox: "0 0 100 100", preserveAspectRatio: "none" }, children);

/** A scale's ticks, as [position, label]. */
export function marks(scale, unit, most) {
  const digits = digitsBetween(scale.low, scale.high) + 1;
  return ticks(scale, most).map((value) => [scale(value), unit(value, digits)]);
}

const anchor = (position) => (position < 6 ? "start" : position > 94 ? "end" : "middle");

export const label = (position, text, placing) =>
  svg("text", { x: `${position}%`, "text-anchor": anchor(position), ...placing }, text);

export const xAxis = (labels, placing = {}) => [
  svg("line", { class: "axis", x1: 0, x2: "100%", y1: "100%", y2: "100%" }),
  labels.map(([position, text]) => label(position, text, { y: "100%", dy: 17, ...placing })),
];

export const xGrid = (labels) =>
  labels.map(([position]) => svg("line", { class: "grid", x1: `${position}%`, x2: `${position}%`, y1: 0, y2: "100%" }));

export const yAxis = (labels) =>
  labels.map(([position, text]) => [
    svg("line", { class: "grid", x1: 0, x2: "100%", y1: `${100 - position}%`, y2: `${100 - position}%` }),
    svg("text", { x: -8, y: `${100 - position}%`, dy: 4, "text-anchor": "end" }, text),
  ]);

export const plot = (description, ...layers) =>
  svg("svg", { class: "plot", role: "img", "aria-label": description }, layers);

export const legend = (entries) =>
  html("ul", { class: "legend" }, entries.map(([kind, text]) => html("li", {}, html("i", { class: `swatch ${kind}` }), text)));

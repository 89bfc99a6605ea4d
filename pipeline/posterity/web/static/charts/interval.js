// An estimate as a dot on its interval, for a table's row.

import { svg } from "../dom.js";
import { label, marks, xGrid } from "./plot.js";
import { scaleOver } from "./scale.js";

/** One axis for all the rows, and a drawing of each on it. */
export function intervals(rows, unit) {
  const scale = scaleOver(rows.flatMap(({ mean, low, high }) => [mean, low, high]), 0.04);
  const labels = marks(scale, unit, 4);
  const at = (value) => `${scale(value)}%`;
  return {
    axis: svg(
      "svg",
      { class: "interval-axis", "aria-hidden": "true" },
      labels.map(([position, text]) => label(position, text, { y: 12, "text-anchor": "middle" })),
    ),
    draw: ({ mean, low, high }, description, kind = "") =>
      svg(
        "svg",
        { class: `interval ${kind}`, role: "img", "aria-label": description },
        svg("title", {}, description),
        xGrid(labels),
        Number.isFinite(low) && Number.isFinite(high) &&
          svg("line", { class: "span", x1: at(low), x2: at(high), y1: "50%", y2: "50%" }),
        Number.isFinite(mean) && svg("circle", { class: "dot", cx: at(mean), cy: "50%", r: 4.5 }),
      ),
  };
}

// Probability densities on one axis.

import { areaUnder, line, marks, plot, shapes, xAxis } from "./plot.js";
import { scaleOver } from "./scale.js";

const POLE_POINTS = 6;

/**
 * Each of `curves` has `x`, `density` and a `kind` for its colour, and may have an `interval` to shade. A prior
 * does not set the scales: it may be far wider than the posteriors, or have a pole. Nor do the ends of a
 * posterior, for the same reason.
 */
export function densityChart(description, curves, unit) {
  const posteriors = curves.filter(({ kind }) => kind !== "prior");
  const x = scaleOver(posteriors.flatMap((curve) => curve.x));
  const y = scaleOver([0, ...posteriors.flatMap((curve) => curve.density.slice(POLE_POINTS, -POLE_POINTS))], 0.04);
  const drawn = curves.map(({ x: values, density, kind, interval }) => {
    const points = values.flatMap((value, index) => (density[index] === null ? [] : [[x(value), y(density[index])]]));
    const inside = interval && points.filter(([at]) => at >= x(interval[0]) - 1e-6 && at <= x(interval[1]) + 1e-6);
    return [
      kind !== "prior" && areaUnder(points, interval ? `faint ${kind}` : kind),
      inside && areaUnder(inside, kind),
      line(points, kind),
    ];
  });
  return plot(description, shapes(drawn), xAxis(marks(x, unit, 6), { "text-anchor": "middle" }));
}

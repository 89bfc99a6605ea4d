// A key's estimate in each bucket, with its interval as a band and its traffic as bars.

import { html, svg } from "../dom.js";
import { count, estimate } from "../format.js";
import { area, line, marks, plot, shapes, xAxis, yAxis } from "./plot.js";
import { scaleOver } from "./scale.js";

const BARS_HEIGHT = 16;

/** Each of `series` has a `kind` for its colour, and `rows` of `bucket`, `n`, `mean`, `low` and `high`, oldest first. */
export function historyChart(description, series, unit, writeBucket) {
  const all = series.flatMap(({ rows }) => rows);
  const time = (row) => Date.parse(row.bucket);
  const times = [...new Set(all.map(time))].sort((a, b) => a - b);
  const step = Math.min(...times.slice(1).map((next, index) => next - times[index]), times.at(-1) - times[0] || 1);
  const x = scaleOver([times[0] - step / 2, times.at(-1) + step / 2]);
  const y = scaleOver(all.flatMap(({ mean, low, high }) => [mean, low, high]), 0.15);
  const width = x(times[0] + step) - x(times[0]);

  function points(rows, column) {
    const known = rows.filter((row) => row[column] !== null).map((row) => [x(time(row)), y(row[column])]);
    return known.length === 1 ? [-width / 4, width / 4].map((offset) => [known[0][0] + offset, known[0][1]]) : known;
  }

  const most = Math.max(...all.map(({ n }) => n), 1);
  const bars = series[0].rows.map((row) => {
    const height = (BARS_HEIGHT * row.n) / most;
    return svg("rect", { class: "volume", x: x(time(row)) - width * 0.35, width: width * 0.7, y: 100 - height, height });
  });
  const tips = (series.length === 1 ? all : []).map((row) => {
    const { mean, interval } = estimate(unit, row);
    const tip = svg("title", {}, `${writeBucket(time(row))}: ${mean} (${interval}) from ${count(row.n)}`);
    return svg("rect", { class: "hover", x: x(time(row)) - width / 2, width, y: 0, height: 100 }, tip);
  });
  const bands = series.map(({ rows, kind }) => [
    area(points(rows, "high"), points(rows, "low"), kind),
    line(points(rows, "mean"), kind),
  ]);
  const middle = times.find((at) => Math.abs(x(at) - 50) <= Math.max(width / 2, 2) && times.length > 4);
  const labelled = new Set([times[0], middle ?? times[0], times.at(-1)]);
  const labels = [...labelled].map((at) => [x(at), writeBucket(at)]);
  return html("div", { class: "ruled" }, plot(description, yAxis(marks(y, unit, 4)), shapes(bars, bands, tips), xAxis(labels)));
}
